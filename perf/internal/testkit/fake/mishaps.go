//go:build linux && cgo

package fake

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

// beside names a file by which a test and its workers talk.
func beside(suffix string) string { return os.Getenv("FAKE_LOG") + suffix }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// hideLostGPU leaves the stand-in without a device, once a case has lost it.
func hideLostGPU() {
	if os.Getenv("FAKE_LOG") != "" && exists(beside(".lost")) {
		_ = os.Setenv("KERNELGATE_STANDIN", "devices=0") // the name is valid
	}
}

// mishap acts out the faults of a worker's process and of its machine.
func mishap(mode string, visit int, d device.Device) error {
	switch mode {
	case "wait": // until the test has made the file
		for !exists(beside(".go")) {
			time.Sleep(5 * time.Millisecond)
		}
	case "lost-later":
		if visit > 1 {
			return errors.Join(errors.New("the GPU has fallen off the bus"), os.WriteFile(beside(".lost"), nil, 0o600))
		}
	case "full-later":
		if visit > 1 {
			_, err := d.Alloc(1 << 40)
			return err
		}
	case "garbage":
		return garbage()
	case "garbage-panic":
		if err := garbage(); err != nil {
			return err
		}
		panic("out of cheese")
	case "garbage-exit":
		fmt.Print("\x1b[2J\x00\xff last words")
		os.Exit(3)
	case "garbage-reply":
		fmt.Println(protocol.Marker + "\x00{")
	case "flood": // one line of 256 MiB
		for block, i := bytes.Repeat([]byte("x"), 1<<20), 0; i < 256; i++ {
			if _, err := os.Stdout.Write(block); err != nil {
				return err
			}
		}
	case "orphan":
		helper := exec.Command("/bin/sleep", "600")
		if err := helper.Start(); err != nil {
			return err
		}
		return errors.Join(os.WriteFile(beside(".orphan"), fmt.Append(nil, helper.Process.Pid), 0o600), syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}
	return nil
}

// garbage prints lines that a terminal, a log or a reader of results would act on.
// The last has no end.
func garbage() error {
	var text strings.Builder
	for i := range 300 {
		fmt.Fprintf(&text, "\x1b[2J\x00\xff\r%d of %d\nBenchmarkNoise 1 1 ns/op\n", i, os.Getpid())
	}
	_, err := os.Stdout.WriteString(text.String() + "unfinished")
	return err
}

// census adds what the worker holds to the file FAKE_CENSUS: its process's number,
// then descriptors, threads, goroutines, mappings and the device's free bytes.
func census(d device.Device) error {
	path := os.Getenv("FAKE_CENSUS")
	if path == "" {
		return nil
	}
	descriptors, err1 := os.ReadDir("/proc/self/fd")
	threads, err2 := os.ReadDir("/proc/self/task")
	mappings, err3 := os.ReadFile("/proc/self/maps")
	free, err4 := d.(sample.Device).Available()
	f, err5 := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		return err
	}
	_, err := fmt.Fprintln(f, os.Getpid(), len(descriptors), len(threads), runtime.NumGoroutine(), bytes.Count(mappings, []byte("\n")), free)
	return errors.Join(err, f.Close())
}
