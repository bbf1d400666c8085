//go:build linux && cgo

package launcher

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

// An agent does on its machine what rank 0 asks.
type agent struct {
	post      *post
	processes map[int]*process.Process
	unlocks   map[int]func()
	silence   *time.Timer
}

// serve returns when rank 0 says goodbye.
func serve(p *post) {
	a := &agent{post: p, processes: map[int]*process.Process{}, unlocks: map[int]func(){}}
	p.send(0, letter{Kind: hello, Text: process.Local{}.Name()})
	p.receive(a.do)
}

func (a *agent) do(l letter) bool {
	if a.silence != nil && (l.Kind == alive || l.Kind == bye) {
		a.silence.Stop()
	}
	process := a.processes[l.About]
	switch {
	case l.Kind == bye:
		a.post.send(0, letter{Kind: bye})
		return false
	case l.Kind == alive: // rank 0 is the others' watchdog, and rank 1 is its
		a.silence = time.AfterFunc(l.Patience, func() {
			abort(1, fmt.Sprintf("rank 0 on %s hung: it has been silent for %v", l.Text, l.Patience))
		})
	case l.Kind == start:
		a.start(l)
	case l.Kind == lock:
		a.lock(l)
	case l.Kind == unlock:
		a.unlocks[l.About]()
	case process == nil:
	case l.Kind == input:
		_, _ = process.Input.Write(l.Data) // its exit says why
	case l.Kind == stop:
		_ = process.Input.Close()
	case l.Kind == kill:
		process.Kill()
	}
	return true
}

func (a *agent) start(l letter) {
	process, err := process.Local{}.Start(*l.Program)
	a.processes[l.About] = process
	go func() {
		for buffer := make([]byte, 32<<10); err == nil; {
			var n int
			if n, err = process.Output.Read(buffer); n > 0 {
				a.post.send(0, letter{Kind: output, About: l.About, Data: append([]byte(nil), buffer[:n]...)})
			}
		}
		a.post.send(0, letter{Kind: exited, About: l.About, Text: describe(err)})
	}()
}

func (a *agent) lock(l letter) {
	ctx, cancel := context.WithCancel(context.Background())
	a.unlocks[l.About] = cancel
	go func() {
		release, err := process.Local{}.Lock(ctx, l.Text, func(path string) { a.post.send(0, letter{Kind: waiting, About: l.About, Text: path}) })
		if a.post.send(0, letter{Kind: locked, About: l.About, Text: describe(err)}); err == nil {
			context.AfterFunc(ctx, release)
		}
	}()
}

func describe(err error) string {
	if err == nil || errors.Is(err, io.EOF) {
		return ""
	}
	return err.Error()
}
