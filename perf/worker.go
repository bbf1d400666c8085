package perf

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/backend/connect"
	"github.com/kernelgate/kernelgate/perf/internal/backend/sensors"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/measure/rank"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/sys/builds"
	"github.com/kernelgate/kernelgate/perf/internal/sys/machine"
)

// Worker serves a run and exits, if this process was started as its worker.
// Otherwise it returns at once. Main and cli.Main call it; a TestMain that has
// slow or noisy things to do before Main can call it first.
func Worker(families ...Family) {
	process.Serve = func(in io.Reader, out io.Writer) error { return (&worker{families: families, out: out}).serve(in) }
	version := os.Getenv(protocol.Variable)
	if version == "" {
		return
	}
	err := os.Unsetenv(protocol.Variable) // a kernel's own subprocesses are not workers
	if version != protocol.Version {
		err = fmt.Errorf("the command speaks protocol %s and this program %s; build both from one version of kernelgate", version, protocol.Version)
	}
	if err == nil {
		err = process.Serve(os.Stdin, os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	os.Exit(0)
}

type worker struct {
	families []Family
	catalog  *catalog
	device   sample.Device             // after Open
	team     atomic.Pointer[rank.Team] // after Join
	observer *sensors.Observer         // of the GPU, if it has telemetry
	visits   []visit                   // to the latest case: one for each rank, or one

	writing sync.Mutex
	out     io.Writer
	agreed  chan []int64
}

// serve greets, then answers requests until there are no more.
func (w *worker) serve(in io.Reader) (err error) {
	defer func() {
		if w.device != nil {
			err = errors.Join(err, w.device.Close())
		}
		if team := w.team.Load(); team != nil {
			err = errors.Join(err, team.Close())
		}
	}()
	requests, ended := make(chan protocol.Request, 1), make(chan error, 1)
	w.agreed = make(chan []int64, 1)
	go func() { ended <- w.listen(in, requests) }()
	if err := w.send(protocol.Reply{}); err != nil {
		return err
	}
	for request := range requests {
		if err := w.send(w.answer(request)); err != nil {
			return err
		}
	}
	return <-ended
}

// listen deals at once with what may arrive in the middle of another request.
func (w *worker) listen(in io.Reader, requests chan<- protocol.Request) error {
	defer close(requests)
	defer close(w.agreed)
	for decoder := json.NewDecoder(in); ; {
		var r protocol.Request
		switch err := decoder.Decode(&r); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case r.Op == protocol.Agreed:
			w.agreed <- r.Words
		case r.Op != protocol.RollCall:
			requests <- r
		case w.team.Load() != nil:
			_ = w.send(protocol.Reply{Progress: w.team.Load().Progress()}) // silence is an answer too
		}
	}
}

func (w *worker) send(reply protocol.Reply) error {
	line, err := json.Marshal(reply)
	if err != nil {
		return err
	}
	w.writing.Lock()
	defer w.writing.Unlock()
	_, err = fmt.Fprintf(w.out, "%s%s\n", protocol.Marker, line)
	return err
}

// relay is a transport's Max, by way of the run.
func (w *worker) relay(words []int64) error {
	if err := w.send(protocol.Reply{Words: words}); err != nil {
		return err
	}
	if copy(words, <-w.agreed) != len(words) {
		return errors.New("the run has ended")
	}
	return nil
}

func (w *worker) answer(r protocol.Request) protocol.Reply {
	reply, err := w.do(r)
	switch {
	case err == nil:
		return reply
	case errors.Is(err, rank.ErrElsewhere):
		return protocol.Reply{}
	case errors.As(err, new(skippable)) && rank.Skips(err):
		return protocol.Reply{Skip: err.Error()}
	}
	return protocol.Reply{Error: err.Error(), Rank: reply.Rank, Broken: errors.Is(err, rank.ErrBroken)}
}

func (w *worker) do(r protocol.Request) (reply protocol.Reply, err error) {
	if w.catalog == nil && (r.Op == protocol.List || r.Op == protocol.Measure || r.Op == protocol.Prepare) {
		if w.catalog, err = newCatalog(w.families, Target{Backend: r.Target.Backend, World: r.Target.World, Model: r.Target.Model}); err != nil {
			return reply, err
		}
	}
	if r.Op == protocol.Open || r.Op == protocol.Join {
		if sensor := sensorOf(r.Target); sensor != nil {
			w.observer = sensors.NewObserver(sensor)
		}
	}
	switch r.Op {
	case protocol.Identify:
		reply.Devices, err = connect.Identify(r.Target)
	case protocol.Examine:
		reply.Findings = connect.Examine(r.Target)
	case protocol.Inspect:
		if sensor := sensorOf(r.Target); sensor != nil {
			err = sensors.Fit(sensor)
		}
	case protocol.List:
		reply = w.catalog.list(r.Names)
		reply.Build = connect.Build()
	case protocol.Open:
		w.device, err = connect.Open(r.Target)
	case protocol.Join:
		if reply, err = w.join(r); err != nil {
			err = skippable{err}
		}
	case protocol.Ceilings:
		reply.Ceilings, err = w.device.Ceilings()
	case protocol.Measure:
		reply, err = w.visit(r, (*visit).measure)
	case protocol.Prepare:
		reply, err = w.visit(r, (*visit).hold)
	case protocol.Turn:
		reply, err = w.each(r, (*visit).turn)
	case protocol.Finish:
		reply, err = w.each(r, (*visit).finish)
	default:
		err = fmt.Errorf("this program cannot %s; build it with a newer kernelgate", r.Op)
	}
	if err == nil && (r.Op == protocol.Measure || r.Op == protocol.Finish) {
		describeProcess(r, &reply)
	}
	return reply, err
}

// describeProcess adds what a case on the CPU has left in this process. On a GPU the
// stored samples answer for its libraries, and a host's thread takes nothing from it.
func describeProcess(r protocol.Request, reply *protocol.Reply) {
	if !backend.Named(r.Target.Backend).OnHost || r.Conform {
		return
	}
	looks := 1
	if reply.Verified != "" {
		looks = 6
		libraries := builds.SharedObjects(result.SharedObject)
		maps.Copy(libraries, reply.Libraries)
		reply.Libraries = libraries
	}
	// A process that holds MPI has other work, and cannot be replaced.
	reply.BusyThread = !r.Target.World.Launched && machine.KeepsAThreadBusy(looks)
}

// sensorOf returns nil without telemetry. The configuration says why.
func sensorOf(t protocol.Target) telemetry.Sensor {
	if !backend.Named(t.Backend).HasTelemetry || t.NoTelemetry {
		return nil
	}
	sensor, _ := sensors.Find(t.Device)
	return sensor
}

func (w *worker) join(r protocol.Request) (reply protocol.Reply, err error) {
	carrier, err := connect.Carrier(r, w.relay)
	if reply.Rank = r.Seat.Rank; err == nil {
		w.team.Store(rank.NewTeam(carrier, r.Seat.Rank, r.Seat.Ranks, r.World.Ranks))
		reply.Libraries, reply.Rank, err = w.team.Load().Join()
	}
	return reply, err
}

// visit begins a case.
func (w *worker) visit(r protocol.Request, do func(*visit) (protocol.Reply, error)) (protocol.Reply, error) {
	c, err := w.catalog.find(r.Names[0])
	if err != nil {
		return protocol.Reply{Rank: r.Seat.Rank, Broken: w.team.Load() != nil, Error: err.Error()}, nil
	}
	w.visits = slices.Repeat([]visit{{Case: c, device: w.device, observer: w.observer}}, max(r.Seat.Ranks, 1))
	return w.each(r, do)
}

// each goes on with it, on every rank.
func (w *worker) each(r protocol.Request, do func(*visit) (protocol.Reply, error)) (protocol.Reply, error) {
	team := w.team.Load()
	if team == nil {
		w.visits[0].request = r
		return do(&w.visits[0])
	}
	replies := make([]protocol.Reply, len(w.visits))
	culprit, err := team.Each(func(m *rank.Member) (err error) {
		v := &w.visits[m.Index-r.Seat.Rank]
		v.request, v.device, v.rank = r, m.Device, m.Rank
		replies[m.Index-r.Seat.Rank], err = do(v)
		return err
	})
	if err != nil {
		return protocol.Reply{Rank: culprit}, err
	}
	return protocol.Merge(replies), nil
}
