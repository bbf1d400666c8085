package collective

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
)

const (
	mostBytes    = 1 << 38
	mostChannels = 64
)

var namePattern = regexp.MustCompile(`^op=(?P<op>\w+)/bytes=(?P<bytes>\d+)/ranks=\d+/nodes=\d+(?:/launcher=mpi)?` +
	`(?:/dir=(?P<dir>[0-7])(?:/grid=(?P<grid>[\dx]+))?)?` +
	`(?:/algo=(?P<algo>[a-z_]+)/proto=(?P<proto>ll|ll128|simple)/channels=(?P<channels>\d\d?))?$`)

var errBadName = errors.New("expected op=" + strings.Join(ops, "|") + "/bytes=N/ranks=N/nodes=N, " +
	"with op=halo also /dir=0-7, and optionally /algo=NAME/proto=NAME/channels=N")

func parse(t perf.Target, name string) (perf.Case, error) {
	match := namePattern.FindStringSubmatch(name)
	if match == nil {
		return perf.Case{}, errBadName
	}
	value := func(key string) string { return match[namePattern.SubexpIndex(key)] }

	s := spec{op: value("op"), world: comm.WorldOf(name)}
	isHalo := s.op == "halo"
	if !isHalo && !slices.Contains(ops, s.op) {
		return perf.Case{}, errBadName
	}
	if isHalo != (value("dir") != "") {
		return perf.Case{}, errBadName
	}
	if s.world.Ranks == 0 {
		return perf.Case{}, errors.New("a collective needs at least 2 ranks, and 1 to that many nodes")
	}

	var err error
	s.bytes, err = strconv.ParseInt(value("bytes"), 10, 64)
	if err != nil || s.bytes%4 != 0 || s.bytes > mostBytes || s.count() == 0 {
		return perf.Case{}, errors.New("bytes must be a multiple of 4, up to 2^38, that leaves each rank an element")
	}

	channels, _ := strconv.Atoi(value("channels")) // 0 if it is absent
	if channels > mostChannels {
		return perf.Case{}, fmt.Errorf("there are at most %d channels", mostChannels)
	}
	s.tuning = comm.Tuning{Algorithm: value("algo"), Protocol: value("proto"), Channels: channels}
	if s.tuning.Algorithm != "" && t.Backend == device.CPU && s.world.Launched {
		return perf.Case{}, errors.New("on the CPU under a launcher, MPI chooses its own algorithms")
	}

	if isHalo {
		s.direction, _ = strconv.Atoi(value("dir")) // it is one digit
		s.grid, err = parseGrid(value("grid"), s.world.Ranks)
		if err != nil {
			return perf.Case{}, err
		}
		if !s.grid.isSplit(s.direction) {
			return perf.Case{}, fmt.Errorf("the grid %s is not split in direction %d; choose another with /grid=XxYxZxT", s.grid, s.direction)
		}
	}
	return s.asCase(), nil
}
