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

// signalFile names a file, next to FAKE_LOG, by which a test and its workers signal each other.
func signalFile(suffix string) string { return os.Getenv("FAKE_LOG") + suffix }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// hideLostGPU leaves the stand-in without a device, once a case has lost it.
func hideLostGPU() {
	if os.Getenv("FAKE_LOG") != "" && exists(signalFile(".lost")) {
		_ = os.Setenv("KERNELGATE_STANDIN", "devices=0") // the name is valid
	}
}

// applyProcessFault acts out the faults of a worker's process and of its machine. processes is
// from countProcesses.
func applyProcessFault(fault string, processes int, d device.Device) error {
	switch fault {
	case "wait": // until the test has made the file
		for !exists(signalFile(".go")) {
			time.Sleep(5 * time.Millisecond)
		}
	case "lost-later":
		if processes > 1 {
			err := os.WriteFile(signalFile(".lost"), nil, 0o600)
			return errors.Join(errors.New("the GPU has fallen off the bus"), err)
		}
	case "full-later":
		if processes > 1 {
			_, err := d.Alloc(1 << 40)
			return err
		}
	case "garbage":
		return printGarbage()
	case "garbage-panic":
		if err := printGarbage(); err != nil {
			return err
		}
		panic("out of cheese")
	case "garbage-exit":
		fmt.Print("\x1b[2J\x00\xff last words")
		os.Exit(3)
	case "garbage-reply":
		fmt.Println(protocol.Marker + "\x00{")
	case "flood": // one line of 256 MiB
		block := bytes.Repeat([]byte("x"), 1<<20)
		for range 256 {
			if _, err := os.Stdout.Write(block); err != nil {
				return err
			}
		}
	case "orphan": // the worker dies, and leaves a child behind
		helper := exec.Command("/bin/sleep", "600")
		if err := helper.Start(); err != nil {
			return err
		}
		writeErr := os.WriteFile(signalFile(".orphan"), fmt.Append(nil, helper.Process.Pid), 0o600)
		killErr := syscall.Kill(os.Getpid(), syscall.SIGKILL)
		return errors.Join(writeErr, killErr)
	}
	return nil
}

// printGarbage prints lines that a terminal, a log or a reader of results would act on.
// The last line has no newline.
func printGarbage() error {
	var text strings.Builder
	for i := range 300 {
		fmt.Fprintf(&text, "\x1b[2J\x00\xff\r%d of %d\nBenchmarkNoise 1 1 ns/op\n", i, os.Getpid())
	}
	_, err := os.Stdout.WriteString(text.String() + "unfinished")
	return err
}

// logResources appends a line to the file FAKE_CENSUS, so that a test can find leaks. The line has
// the process ID, the numbers of descriptors, threads, goroutines and mappings, and the device's free bytes.
func logResources(d device.Device) error {
	path := os.Getenv("FAKE_CENSUS")
	if path == "" {
		return nil
	}
	descriptors, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return err
	}
	threads, err := os.ReadDir("/proc/self/task")
	if err != nil {
		return err
	}
	mappings, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return err
	}
	free, err := d.(sample.Device).Available()
	if err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	mappingCount := bytes.Count(mappings, []byte("\n"))
	_, err = fmt.Fprintln(f, os.Getpid(), len(descriptors), len(threads), runtime.NumGoroutine(), mappingCount, free)
	return errors.Join(err, f.Close())
}
