//go:build linux && cgo

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// withPeer compiles a plain C program, which lasts until use returns.
func withPeer(source string, compiler []string, use func(program string) error) error {
	folder, err := os.MkdirTemp("", "figures")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	program := filepath.Join(folder, "peer")
	cmd := exec.Command(compiler[0], append(compiler[1:], "-O3", "-march=native", "-o", program, "-x", "c", "-")...)
	cmd.Stdin = strings.NewReader(source)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return use(program)
}

// number runs a command that prints one.
func number(name string, args ...string) (float64, error) {
	cmd := exec.Command(name, args...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
}
