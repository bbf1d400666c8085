//go:build linux && cgo

package launcher

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

// A desk is rank 0's end of the post.
type desk struct {
	post     *post
	numbers  atomic.Int64
	handlers sync.Map // func(letter), by the number that a letter is about
}

// gather waits for every rank to say where it is, and returns their hosts.
func gather(p *post) []process.Host {
	d := &desk{post: p}
	all := make([]process.Host, p.world.Size())
	all[0] = home{post: p}
	p.receive(func(l letter) bool {
		all[l.from] = remote{d, l.from, l.Text}
		return slices.Contains(all, nil)
	})
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		present := len(all) - 1
		p.receive(func(l letter) bool {
			if handle, ok := d.handlers.Load(l.About); ok {
				handle.(func(letter))(l)
			}
			if l.Kind == bye {
				present--
			}
			return present > 0
		})
	}()
	go func() {
		for range time.Tick(beat) {
			p.sayAlive()
		}
	}()
	p.leave = func() {
		p.leaving.Lock()
		for rank := 1; rank < len(all); rank++ {
			p.send(rank, letter{Kind: bye})
		}
		<-ended
	}
	return all
}

const beat = time.Second

// sayAlive puts off rank 1's alarm.
func (p *post) sayAlive() {
	if p.leaving.TryRLock() {
		defer p.leaving.RUnlock()
		p.send(1, letter{Kind: alive, Text: process.Local{}.Name(), Patience: time.Duration(patience.Load()) + 3*beat})
	}
}

// home is rank 0's own machine. When its worker speaks, so will the others.
type home struct {
	process.Local
	post *post
}

func (h home) Start(p process.Program) (*process.Process, error) {
	process, err := h.Local.Start(p)
	if err == nil {
		process.Output = io.TeeReader(process.Output, h)
	}
	return process, err
}

func (h home) Write(output []byte) (int, error) {
	h.post.expect()
	return len(output), nil
}

// A remote is another rank's machine. It implements process.Host.
type remote struct {
	desk *desk
	rank int
	name string
}

func (r remote) Name() string { return r.name }

// open starts an exchange of letters about one thing.
func (r remote) open(handle func(letter)) (send func(letter)) {
	about := int(r.desk.numbers.Add(1))
	r.desk.handlers.Store(about, func(l letter) {
		if l.Kind == exited || l.Kind == locked {
			r.desk.handlers.Delete(about)
		}
		handle(l)
	})
	return func(l letter) {
		l.About = about
		r.desk.post.send(r.rank, l)
	}
}

func (r remote) Start(p process.Program) (*process.Process, error) {
	printed, sink := io.Pipe()
	send := r.open(func(l letter) {
		if l.Kind == output {
			_, _ = sink.Write(l.Data) // a reader that has gone does not need it
		} else {
			sink.CloseWithError(failure(l))
		}
	})
	send(letter{Kind: start, Program: &p})
	return &process.Process{Input: remoteInput(send), Output: printed, Kill: func() { send(letter{Kind: kill}) }}, nil
}

type remoteInput func(letter)

func (send remoteInput) Write(data []byte) (int, error) {
	send(letter{Kind: input, Data: slices.Clone(data)})
	return len(data), nil
}

func (send remoteInput) Close() error {
	send(letter{Kind: stop})
	return nil
}

func (r remote) Lock(ctx context.Context, name string, wait func(path string)) (release func(), err error) {
	answers := make(chan letter, 2)
	send := r.open(func(l letter) { answers <- l })
	send(letter{Kind: lock, Text: name})
	release = func() { send(letter{Kind: unlock}) }
	for silence := time.After(max(time.Duration(patience.Load()), leastPatience)); ; silence = nil {
		select {
		case l := <-answers:
			if l.Kind == waiting {
				wait(l.Text)
				continue
			}
			err = failure(l)
		case <-silence:
			Abandon()
			err = errors.New("it hung")
		case <-ctx.Done():
			release()
			return nil, ctx.Err()
		}
		if err != nil {
			return nil, fmt.Errorf("rank %d on %s: %w", r.rank, r.name, err)
		}
		return release, nil
	}
}

func failure(l letter) error {
	if l.Text == "" {
		return nil
	}
	return errors.New(l.Text)
}
