package gemm

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/kernelgate/kernelgate/perf"
)

var namePattern = regexp.MustCompile(`^impl=(\w+)/dtype=(\w+)/m=(\d+)/n=(\d+)/k=(\d+)/batch=(\d+)(?:/seconds=([1-9]\d?))?$`)

func parse(t perf.Target, name string) (perf.Case, error) {
	match := namePattern.FindStringSubmatch(name)
	if match == nil {
		return perf.Case{}, errors.New("expected impl=NAME/dtype=NAME/m=N/n=N/k=N/batch=N, and optionally /seconds=N with N up to 99")
	}
	s := spec{impl: match[1], dtype: match[2]}
	terms := 1.0 // an integer could overflow
	for i, size := range []*int64{&s.m, &s.n, &s.k, &s.batch} {
		digits := match[3+i]
		n, err := strconv.ParseInt(digits, 10, 64)
		if err != nil || n < 1 || n > 1<<30 {
			return perf.Case{}, fmt.Errorf("size %s is not between 1 and 2^30", digits)
		}
		*size = n
		terms *= float64(n)
	}
	element, known := dtypes[s.dtype]
	switch {
	case !slices.Contains(impls(t), s.impl):
		return perf.Case{}, fmt.Errorf("the %s backend has impl %v, not %s", t.Backend, impls(t), s.impl)
	case !known:
		return perf.Case{}, errors.New("dtype is one of complex64, complex128, float32, float64, tf32, float16 and bfloat16")
	case element.needsTensorCores() && s.impl != cublas:
		return perf.Case{}, fmt.Errorf("only impl=cublas has dtype=%s", s.dtype)
	case !element.isIn(s.impl):
		return perf.Case{}, fmt.Errorf("impl=%s has only float32 and float64", s.impl)
	case terms > math.MaxInt64/128:
		return perf.Case{}, errors.New("its work does not fit in 64 bits")
	}
	if match[7] == "" {
		return s.asCase(), nil
	}
	seconds, err := strconv.Atoi(match[7])
	return sustained(s.asCase(), seconds), err
}
