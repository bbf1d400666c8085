//go:build linux && cgo

package nccl

// #include "calls.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/dl"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/text/envvar"
)

// Library is NCCL's file name.
const Library = "libnccl.so.2"

// oldestForTuning is the first version, 2.24, that refuses an algorithm which it cannot use.
const oldestForTuning = 22400

// load binds NCCL, after setting the variables that force a tuning on it.
func (t *transport) load(tuning comm.Tuning) error {
	// These are read before configure adds to the environment.
	settings := userSettings()
	fromFiles := confSettings(confFiles())
	if err := configure(tuning); err != nil {
		return err
	}
	library, err := dl.Open(Library)
	if errors.Is(err, dl.ErrNotFound) {
		return fmt.Errorf("%w: %w", device.ErrUnsupported, err)
	}
	if err != nil {
		return err
	}
	if err := dl.Bind(library, &t.state.f, C.KG_NCCL_NAMES); err != nil {
		return err
	}
	var code C.int
	err = t.call("read the version", func(unsafe.Pointer) C.kg_enum { return C.kg_version(t.state, &code) })
	version := fmt.Sprintf("%d.%d.%d", code/10000, code/100%100, code%100)
	t.libraries = map[string]string{
		"nccl":          version,
		"nccl-path":     library.Path,
		envvar.NCCLKey:  cmp.Or(strings.Join(settings, " "), result.None),
		result.NCCLConf: cmp.Or(strings.Join(fromFiles, " "), result.None),
	}
	if err != nil {
		return err
	}
	if t.tuned && code < oldestForTuning {
		return fmt.Errorf("%w: NCCL %s uses a ring, without a word, where it cannot do as forced; that takes 2.24",
			device.ErrUnsupported, version)
	}
	return nil
}

// userSettings lists the environment's NCCL variables, in the form that results record.
func userSettings() []string {
	var settings []string
	for _, variable := range slices.Sorted(slices.Values(os.Environ())) {
		if strings.HasPrefix(variable, "NCCL_") {
			settings = append(settings, envvar.Record(variable))
		}
	}
	return settings
}

// configure sets the environment variables that NCCL reads when it starts.
func configure(tuning comm.Tuning) error {
	variables := map[string]string{
		"NCCL_ALGO":          strings.ReplaceAll(tuning.Algorithm, "_", ""),
		"NCCL_PROTO":         tuning.Protocol,
		"NCCL_COMM_BLOCKING": "1", // with 0 a call returns before its work is on the stream
	}
	if tuning.Channels > 0 {
		// The NVLS algorithm heeds only the last three.
		for _, limit := range []string{"MIN_NCHANNELS", "MAX_NCHANNELS", "MIN_CTAS", "MAX_CTAS", "NVLS_NCHANNELS"} {
			variables["NCCL_"+limit] = strconv.Itoa(tuning.Channels)
		}
	}
	if tuning != (comm.Tuning{}) {
		// An installed tuner would otherwise steer the measurements that review its rules.
		variables["NCCL_TUNER_PLUGIN"] = "none"
	}
	for name, value := range variables {
		if value == "" {
			continue
		}
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}
