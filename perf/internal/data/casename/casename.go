// Package casename takes the name of a case apart.
//
// A name is a family, and then fields that slashes separate:
//
//	GEMM/impl=native/dtype=float32/m=16/n=16/k=16/batch=1
//
// The built-in families write every field as key=value. Other benchmarks need not.
package casename

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/comm"
)

// A Name is a case's, without "Benchmark".
type Name string

// Parts lists the family, then the fields as they are written.
func (n Name) Parts() []string { return strings.Split(string(n), "/") }

// Family is the name up to its first slash.
func (n Name) Family() string {
	family, _, _ := strings.Cut(string(n), "/")
	return family
}

// WithinFamily is the rest: the name of the sub-benchmark, and of the perf.Case.
func (n Name) WithinFamily() string {
	_, rest, _ := strings.Cut(string(n), "/")
	return rest
}

// Parents yields the names of the benchmarks that this is a sub-benchmark of, the family first.
func (n Name) Parents() iter.Seq[Name] {
	return func(yield func(Name) bool) {
		for i := range len(n) {
			if n[i] == '/' && !yield(n[:i]) {
				return
			}
		}
	}
}

// Keys lists the fields' keys in order. A field without "=" is its own key.
func (n Name) Keys() []string {
	keys := n.Parts()[1:]
	for i, field := range keys {
		keys[i], _, _ = strings.Cut(field, "=")
	}
	return keys
}

// Is reports whether the name is of a family, and has just these keys, in this order.
func (n Name) Is(family string, keys ...string) bool {
	return n.Family() == family && slices.Equal(n.Keys(), keys)
}

// Value is that of the first field with a key. It is empty if there is none.
func (n Name) Value(key string) string {
	for field := range strings.SplitSeq(n.WithinFamily(), "/") {
		if k, value, _ := strings.Cut(field, "="); k == key {
			return value
		}
	}
	return ""
}

// Number is a field's value as a whole number. It reports false unless the value is only digits.
func (n Name) Number(key string) (int64, bool) {
	number, err := strconv.ParseUint(n.Value(key), 10, 63)
	if err != nil {
		return 0, false
	}
	return int64(number), true
}

// With returns the name with another value for a key. A name without that key stays as it is.
func (n Name) With(key, value string) Name {
	parts := n.Parts()
	if i := slices.Index(n.Keys(), key); i >= 0 {
		parts[1+i] = key + "=" + value
	}
	return Name(strings.Join(parts, "/"))
}

// Without returns the name without the fields that have these keys.
func (n Name) Without(keys ...string) Name {
	parts := n.Parts()
	kept := parts[:1]
	for i, key := range n.Keys() {
		if !slices.Contains(keys, key) {
			kept = append(kept, parts[1+i])
		}
	}
	return Name(strings.Join(kept, "/"))
}

// World is the ranks that the case runs on. It is the zero value for one device by itself.
func (n Name) World() comm.World { return comm.WorldOf(string(n)) }

// NumericSuffix is an ending such as "-8", or empty. go test adds one, with the value of
// GOMAXPROCS, unless that is 1. A name may also end so by itself.
func (n Name) NumericSuffix() string {
	withoutDigits := strings.TrimRight(string(n), "0123456789")
	if len(withoutDigits) == len(n) || !strings.HasSuffix(withoutDigits, "-") {
		return ""
	}
	return string(n[len(withoutDigits)-1:])
}
