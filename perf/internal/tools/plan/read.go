package plan

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
	"github.com/kernelgate/kernelgate/perf/internal/tools/input"
)

// ReadProfile takes the values of --profile: paths of results or of baselines, or else the
// name of one built-in profile.
func ReadProfile(in input.Reader, paths []string, o workload.Options) (*Profile, error) {
	for _, path := range paths {
		profile := Builtin(path, o.Memory)
		if profile == nil {
			continue
		}
		applicable := workload.Options{Memory: o.Memory, Optimizer: o.Optimizer}
		if len(paths) > 1 || o != applicable {
			return nil, fmt.Errorf("--profile %s has costs of its own, and takes no other --profile, --impl, --dtype or --per-node", path)
		}
		profile.Optimizer = o.Optimizer
		return profile, nil
	}
	all, err := readProfileCases(in, paths)
	if err != nil {
		return nil, err
	}
	return Measured(strings.Join(paths, " + "), all, o)
}

func readProfileCases(in input.Reader, paths []string) ([]*result.Case, error) {
	var all []*result.Case
	for _, path := range paths {
		if path == "" {
			return nil, errors.New("--profile is empty")
		}
		set, err := in.Class(path, "", nil)
		if err != nil {
			return nil, err
		}
		all = append(all, set.Cases...)
	}
	return all, nil
}
