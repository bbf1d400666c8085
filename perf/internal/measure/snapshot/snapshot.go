// Package snapshot remembers what a case's buffers held, so that a late launch can be
// checked like the first.
//
// A kernel that does nothing from its second launch on leaves the first launch's
// result in place, and that passes any check. So the harness puts back what the output
// held at the start, and sees whether the next launch writes it again.
package snapshot

import (
	"bytes"

	"github.com/kernelgate/kernelgate/perf/device"
)

const (
	// Buffers can fill the device, so only some windows of each are watched.
	windowsInBuffer = 16
	windowBytes     = 256
	// A case up to this size is also copied whole.
	mostCopied = 64 << 20
)

// A Snapshot holds the contents of one case's buffers at several moments. Its methods are
// called in the order in which they appear here.
type Snapshot struct {
	device  device.Device
	buffers []device.Buffer
	windows []device.Buffer // the parts of the buffers that are watched

	whole   [][]byte // each buffer after Setup; nil if they are too large
	initial [][]byte // each window after Setup
	first   [][]byte // each window after the first launch
	cleared [][]byte // each window after ClearOutputs
	outputs int      // the number of windows that ClearOutputs put back
}

// Take is called after Setup, before any launch.
func Take(d device.Device, buffers []device.Buffer) (*Snapshot, error) {
	s := &Snapshot{device: d, buffers: buffers}
	var total int64
	for _, b := range buffers {
		total += b.Size
		s.windows = append(s.windows, windowsOf(b)...)
	}
	var err error
	if total <= mostCopied {
		s.whole, err = s.read(buffers)
		if err != nil {
			return nil, err
		}
	}
	s.initial, err = s.read(s.windows)
	return s, err
}

// windowsOf spreads windows evenly over a buffer, from its start to its end.
func windowsOf(b device.Buffer) []device.Buffer {
	if b.Size <= windowsInBuffer*windowBytes {
		return []device.Buffer{b}
	}
	const alignment = 16 // so that no number is cut in two
	windows := make([]device.Buffer, windowsInBuffer)
	for i := range windows {
		offset := (b.Size - windowBytes) * int64(i) / (windowsInBuffer - 1)
		windows[i] = b.Slice(offset/alignment*alignment, windowBytes)
	}
	return windows
}

func (s *Snapshot) read(parts []device.Buffer) ([][]byte, error) {
	contents := make([][]byte, len(parts))
	for i, part := range parts {
		contents[i] = make([]byte, part.Size)
		if err := s.device.Read(contents[i], part); err != nil {
			return nil, err
		}
	}
	return contents, nil
}

// NoteFirstLaunch is called after the first launch.
func (s *Snapshot) NoteFirstLaunch() (err error) {
	s.first, err = s.read(s.windows)
	return err
}

// ClearOutputs gives the outputs their initial contents again. An output is a window that the
// first launch changed, and that is still as that launch left it. Sums and counters go on
// changing, so they are left alone.
func (s *Snapshot) ClearOutputs() (err error) {
	s.cleared, err = s.read(s.windows)
	if err != nil {
		return err
	}
	for i, window := range s.windows {
		written := !bytes.Equal(s.first[i], s.initial[i])
		stable := bytes.Equal(s.first[i], s.cleared[i])
		if !written || !stable {
			continue
		}
		if err := s.device.Write(window, s.initial[i]); err != nil {
			return err
		}
		s.cleared[i] = s.initial[i]
		s.outputs++
	}
	return nil
}

// StillCleared reports whether ClearOutputs cleared something, and nothing has been written since.
func (s *Snapshot) StillCleared() (bool, error) {
	now, err := s.read(s.windows)
	if err != nil {
		return false, err
	}
	for i := range now {
		if !bytes.Equal(now[i], s.cleared[i]) {
			return false, nil
		}
	}
	return s.HasOutputs(), nil
}

// HasOutputs reports whether ClearOutputs found any outputs. Without them StillCleared can tell nothing.
func (s *Snapshot) HasOutputs() bool { return s.outputs > 0 }

// CanRestore reports whether there are buffers, and they were copied whole.
func (s *Snapshot) CanRestore() bool { return len(s.whole) > 0 }

// Restore puts every buffer back as Setup left it.
func (s *Snapshot) Restore() error {
	for i, contents := range s.whole {
		if err := s.device.Write(s.buffers[i], contents); err != nil {
			return err
		}
	}
	return nil
}
