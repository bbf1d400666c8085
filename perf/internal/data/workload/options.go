package workload

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Options say how a step is run. Where a field is zero, the planner goes by the results in
// its profile.
type Options struct {
	Impl, Dtype string  // of the GEMMs
	PerNode     int64   // devices on a node; if it stays 0, all are on one node
	Memory      float64 // GiB on a device; if it stays 0, there is no limit
	Optimizer   string  // one of Optimizers, whose state takes memory; default the first
}

var implName = regexp.MustCompile(`^\w+$`)

var elementSizes = map[string]int64{"float64": 8, "float32": 4, "tf32": 4, "float16": 2, "bfloat16": 2}

// set takes the value of one option. It reports false for any other key, for an option that
// is already set, and for an empty name. Parse leaves those to mlp.Parse, which refuses them.
func (o *Options) set(key, value string) (isOption bool, err error) {
	switch {
	case key == "impl" && o.Impl == "" && value != "":
		o.Impl = value
	case key == "dtype" && o.Dtype == "" && value != "":
		o.Dtype = value
	case key == "optimizer" && o.Optimizer == "" && value != "":
		o.Optimizer = value
	case key == "per_node" && o.PerNode == 0:
		o.PerNode, err = strconv.ParseInt(value, 10, 32)
		if err != nil || o.PerNode < 1 {
			return true, fmt.Errorf("per_node is %q; expected a number of devices", value)
		}
	case key == "memory" && o.Memory == 0:
		o.Memory, err = strconv.ParseFloat(value, 64)
		if err != nil || o.Memory <= 0 || math.IsNaN(o.Memory) || math.IsInf(o.Memory, 0) {
			return true, fmt.Errorf("memory is %q; expected a positive number of GiB", value)
		}
	default:
		return false, nil
	}
	return true, nil
}

// Check refuses a Dtype, Impl or Optimizer that no step can have.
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
