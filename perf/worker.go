package perf

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/protocol"
)

// Worker serves a run and exits, if this process was started as its worker.
// Otherwise it returns at once. Main and cli.Main call it; a TestMain that has
// slow or noisy things to do before Main can call it first.
func Worker(families ...Family) {
	version := os.Getenv(protocol.Variable)
	if version == "" {
		return
	}
	err := os.Unsetenv(protocol.Variable) // a kernel's own subprocesses are not workers
	if version != protocol.Version {
		err = fmt.Errorf("the command speaks protocol %s and this program %s; build both from one version of kernelgate", version, protocol.Version)
	}
	if err == nil {
		err = (&worker{families: families}).serve(os.Stdin, os.Stdout)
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
	device   device.Device
}

// serve greets, then answers requests until there are no more.
func (w *worker) serve(in io.Reader, out io.Writer) (err error) {
	defer func() {
		if w.device != nil {
			err = errors.Join(err, w.device.Close())
		}
	}()
	requests := json.NewDecoder(in)
	var reply protocol.Reply
	for {
		line, err := json.Marshal(reply)
		if err == nil {
			_, err = fmt.Fprintf(out, "%s%s\n", protocol.Marker, line)
		}
		var request protocol.Request
		if err == nil {
			err = requests.Decode(&request)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if reply, err = w.answer(request); err != nil {
			reply = protocol.Reply{Error: err.Error()}
		}
	}
}

func (w *worker) answer(r protocol.Request) (reply protocol.Reply, err error) {
	if w.catalog == nil && (r.Op == protocol.List || r.Op == protocol.Measure) {
		if w.catalog, err = newCatalog(w.families, Target{Backend: r.Target.Backend}); err != nil {
			return reply, err
		}
	}
	switch r.Op {
	case protocol.Identify:
		reply.Devices, err = backend.Identify(r.Target)
	case protocol.Examine:
		reply.Findings = backend.Examine(r.Target)
	case protocol.List:
		reply = w.catalog.list(r.Names)
	case protocol.Open:
		w.device, err = backend.Open(r.Target)
	case protocol.Ceilings:
		reply.Ceilings, err = w.device.Ceilings()
	case protocol.Measure:
		var c Case
		if c, err = w.catalog.find(r.Names[0]); err == nil {
			reply, err = measure(w.device, c, r.Verify)
		}
	default:
		err = fmt.Errorf("this program cannot %s; build it with a newer kernelgate", r.Op)
	}
	return reply, err
}
