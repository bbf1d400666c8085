//go:build linux && cgo

package cuda

// #include "calls.h"
import "C"

import (
	"path/filepath"
	"strconv"
	"strings"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/dl"
)

// settings reads the driver's version and a GPU's power limit in watts, which
// only NVML knows. What cannot be read is "unknown", never zero.
func (d *driver) settings(uuid string) (version, watts string) {
	version, watts = "unknown", "unknown"
	// The driver's file usually bears its version: libcuda.so.580.65.06.
	if suffix, ok := strings.CutPrefix(filepath.Base(d.path), "libcuda.so."); ok && strings.Contains(suffix, ".") {
		version = suffix
	}
	var nvml C.kg_nvml_table
	library, err := dl.Open("libnvidia-ml.so.1")
	if err != nil || dl.Bind(library, &nvml, C.KG_NVML_NAMES) != nil || C.kg_nvmlInitWithFlags(&nvml, 0) != 0 {
		return version, watts
	}
	var text [80]C.char
	if C.kg_nvmlSystemGetDriverVersion(&nvml, &text[0], C.uint(len(text))) == 0 {
		version = C.GoString(&text[0])
	}
	id := C.CString(uuid)
	defer C.free(unsafe.Pointer(id))
	var handle C.kg_nvml_device
	var milliwatts C.uint
	if C.kg_nvmlDeviceGetHandleByUUID(&nvml, id, &handle) == 0 && C.kg_nvmlDeviceGetEnforcedPowerLimit(&nvml, handle, &milliwatts) == 0 {
		watts = strconv.FormatFloat(float64(milliwatts)/1000, 'f', -1, 64)
	}
	return version, watts
}
