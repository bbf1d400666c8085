//go:build linux && cgo

package cudadevice

// #include "calls.h"
import "C"

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/device"
)

// A card is what the driver tells of a device without making a context on it.
type card struct {
	handle       C.int
	name, uuid   string
	sms, cache   int
	major, minor int
	memory       int64
}

func (d *driver) gpus() ([]card, error) {
	var count C.int
	if err := d.check("count GPUs", C.kg_cuDeviceGetCount(&d.link, &count)); err != nil {
		return nil, err
	}
	if count == 0 {
		return nil, fmt.Errorf("%w: the driver sees none", ErrNoGPU)
	}
	gpus := make([]card, count)
	for i := range gpus {
		if err := d.check(fmt.Sprintf("identify GPU %d", i), d.identify(&gpus[i], i)); err != nil {
			return nil, err
		}
	}
	return gpus, nil
}

func (d *driver) identify(g *card, ordinal int) C.kg_enum {
	var (
		handle, sms, cache, major, minor C.int
		name                             [256]C.char
		id                               [16]C.uchar
		memory                           C.size_t
	)
	if status := C.kg_cuDeviceGet(&d.link, &handle, C.int(ordinal)); status != 0 {
		return status
	}
	status := cmp.Or(
		C.kg_cuDeviceGetName(&d.link, &name[0], C.int(len(name)-1), handle),
		C.kg_device_uuid(&d.link, &id[0], handle),
		C.kg_cuDeviceTotalMem_v2(&d.link, &memory, handle),
		C.kg_cuDeviceGetAttribute(&d.link, &sms, C.KG_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, handle),
		C.kg_cuDeviceGetAttribute(&d.link, &cache, C.KG_CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, handle),
		C.kg_cuDeviceGetAttribute(&d.link, &major, C.KG_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle),
		C.kg_cuDeviceGetAttribute(&d.link, &minor, C.KG_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, handle),
	)
	*g = card{
		handle: handle, name: C.GoString(&name[0]), sms: int(sms), cache: int(cache),
		major: int(major), minor: int(minor), memory: int64(memory),
	}
	prefix := "GPU"
	if strings.Contains(g.name, " MIG ") {
		prefix = "MIG"
	}
	g.uuid = fmt.Sprintf("%s-%x-%x-%x-%x-%x", prefix, id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	return status
}

// choose finds the GPU that an index, or the start of a UUID, names.
func choose(gpus []card, selector string) (int, error) {
	index, err := strconv.Atoi(cmp.Or(selector, "0"))
	isIndex := err == nil
	var matches []int
	var all []string
	for i, g := range gpus {
		if isIndex && i == index || !isIndex && strings.HasPrefix(strings.ToLower(g.uuid), strings.ToLower(selector)) {
			matches = append(matches, i)
		}
		all = append(all, fmt.Sprintf("%d (%s, %s)", i, g.name, g.uuid))
	}
	if len(matches) != 1 {
		return 0, fmt.Errorf("device %q names %d GPUs; choose one of %s", selector, len(matches), strings.Join(all, ", "))
	}
	return matches[0], nil
}

var notInClass = regexp.MustCompile(`[^a-z0-9.]+`)

// class names the model, whose name includes any MIG profile, the SM count and
// the memory. Drivers keep different amounts for themselves, so the memory is
// rounded up to a size that cards are sold in.
func (g card) class() string {
	step := int64(8)
	switch {
	case g.memory <= 12<<30:
		step = 2
	case g.memory <= 24<<30:
		step = 4
	}
	gib := (g.memory + step<<30 - 1) / (step << 30) * step
	model := strings.Trim(notInClass.ReplaceAllString(strings.ToLower(g.name), "-"), "-.")
	return fmt.Sprintf("%s-%dsm-%dgib", model, g.sms, gib)
}

func (g card) info(d *driver) device.Info {
	// Only NVML knows the driver's version, but its file usually bears it: libcuda.so.580.65.06.
	version, ok := strings.CutPrefix(filepath.Base(d.path), "libcuda.so.")
	if !ok || !strings.Contains(version, ".") {
		version = "unknown"
	}
	return device.Info{
		Backend: device.CUDA, Name: g.name, ID: g.uuid, Class: g.class(), Cache: int64(g.cache),
		Config: map[string]string{"cuda": d.version, "cuda-path": d.path, "driver": version},
	}
}

// Identify describes the GPU that Open(selector) would use, followed by the
// others, of which the first is its Peer. It leaves them undisturbed.
func Identify(selector string) ([]device.Info, error) {
	d, gpus, err := find(selector)
	if err != nil {
		return nil, err
	}
	infos := make([]device.Info, len(gpus))
	for i, g := range gpus {
		infos[i] = g.info(d)
	}
	return infos, nil
}

// find returns the selected GPU, followed by the others from the next one on.
func find(selector string) (*driver, []card, error) {
	d, err := loadDriver()
	if err != nil {
		return nil, nil, err
	}
	gpus, err := d.gpus()
	if err != nil {
		return nil, nil, err
	}
	i, err := choose(gpus, selector)
	if err != nil {
		return nil, nil, err
	}
	if g := gpus[i]; 10*g.major+g.minor < 75 {
		return nil, nil, fmt.Errorf("%s has compute capability %d.%d, and the kernels need 7.5; pass --backend cpu to use the processor",
			g.name, g.major, g.minor)
	}
	return d, slices.Concat(gpus[i:], gpus[:i]), nil
}
