package workload

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Options are what a profile's results may not say. A zero value leaves it to them.
type Options struct {
	Impl, Dtype string  // of the GEMMs
	PerNode     int64   // devices; if it stays 0, all are on one node
	Memory      float64 // GiB a device; if it stays 0, there is no limit
	Optimizer   string  // one of Optimizers, whose state takes memory; default the first
}

var implName = regexp.MustCompile(`^\w+$`)

var elementSizes = map[string]int64{"float64": 8, "float32": 4, "tf32": 4, "float16": 2, "bfloat16": 2}

// Check refuses a type that no step has.
func (o Options) Check() error {
	if o.Dtype != "" && elementSizes[o.Dtype] == 0 {
		return fmt.Errorf("dtype is %q; expected one of %s", o.Dtype, strings.Join(slices.Sorted(maps.Keys(elementSizes)), ", "))
	}
	if o.Impl != "" && !implName.MatchString(o.Impl) {
		return fmt.Errorf("impl is %q; expected a name such as native or cublas", o.Impl)
	}
	if o.Optimizer != "" && !slices.Contains(Optimizers, o.Optimizer) {
		return fmt.Errorf("optimizer is %q; expected one of %s", o.Optimizer, strings.Join(Optimizers, ", "))
	}
	return nil
}

// ElementSize is the bytes of one element of Dtype, or 0 for a type that no step has.
func (o Options) ElementSize() int64 { return elementSizes[o.Dtype] }

// Optimizers are the kinds of state that a step may keep. The first is the default.
var Optimizers = []string{Adam, ShardedAdam, NoOptimizer}

// The optimizers.
const (
	Adam        = "adam"
	ShardedAdam = "sharded-adam" // each of the dp replicas holds its share, as in ZeRO's first stage
	NoOptimizer = "none"
)
