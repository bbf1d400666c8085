//go:build linux && cgo

// Ptx writes NAME.ptx beside each NAME.cu that it is given. It needs NVRTC
// 12.0, whose output loads on every driver since CUDA 12.0; make ptx runs it.
package main

// #include "compile.h"
import "C"

import (
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/dl"
)

func main() {
	log.SetFlags(0)
	for _, path := range os.Args[1:] {
		ptx, err := compile(path)
		if err == nil {
			err = os.WriteFile(ptxPath(path), []byte(ptx), 0o644)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

func ptxPath(source string) string { return strings.TrimSuffix(source, ".cu") + ".ptx" }

func compile(path string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	library, err := dl.Open("libnvrtc.so.12")
	if err != nil {
		return "", err
	}
	var nvrtc C.kg_nvrtc
	if err := dl.Bind(library, &nvrtc, C.KG_NVRTC_NAMES); err != nil {
		return "", err
	}
	source := C.CString(string(text))
	name := C.CString(filepath.Base(path))
	defer C.free(unsafe.Pointer(source))
	defer C.free(unsafe.Pointer(name))
	var output *C.char
	status := C.kg_compile(&nvrtc, source, name, &output)
	defer C.free(unsafe.Pointer(output))
	result := C.GoString(output)
	if status != 0 {
		return "", fmt.Errorf("compile %s: NVRTC status %d\n%s", path, status, result)
	}
	if !strings.Contains(result, "V12.0.76") {
		return "", fmt.Errorf("compile %s: %s is not NVRTC 12.0.76; run ci/install-tools.sh", path, library.Path)
	}
	return result + stamp(string(text), result), nil
}

// stamp ties PTX to its source, so that perftest and the gate can refuse a stale one.
func stamp(source, ptx string) string {
	digest := sha256.Sum256([]byte(strings.ReplaceAll(source+ptx, "\r", "")))
	return fmt.Sprintf("// kernelgate-sha256: %x\n", digest)
}
