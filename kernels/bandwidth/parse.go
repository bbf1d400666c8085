package bandwidth

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

var namePattern = regexp.MustCompile(`^op=(axpy|copy|triad|dot|d2d|p2p|h2d|d2h)/bytes=(\d+)(?:/host=(pinned|pageable))?$`)

var errBadName = errors.New("expected op=axpy|copy|triad|dot|d2d|p2p/bytes=N, or op=h2d|d2h/bytes=N/host=pinned|pageable")

func parse(t perf.Target, name string) (perf.Case, error) {
	match := namePattern.FindStringSubmatch(name)
	if match == nil {
		return perf.Case{}, errBadName
	}
	s := spec{op: match[1], host: match[3]}
	needsHost := s.op == "h2d" || s.op == "d2h"
	if needsHost != (s.host != "") {
		return perf.Case{}, errBadName
	}
	bytes, err := strconv.ParseInt(match[2], 10, 64)
	if err != nil || bytes == 0 || bytes%s.elementBytes() != 0 {
		return perf.Case{}, fmt.Errorf("bytes must be a positive multiple of %d, below 2^63", s.elementBytes())
	}
	s.bytes = bytes
	if !s.isStream() && t.Backend != device.CUDA {
		return perf.Case{}, fmt.Errorf("op=%s needs a GPU", s.op)
	}
	return s.asCase(), nil
}
