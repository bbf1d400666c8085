package process

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// sessionAttributes gives a program its own session. Ctrl-C then reaches only the run, and the
// program's children can be found even if they leave its process group. If the run dies, the
// program gets SIGTERM, which a wrapper passes on.
func sessionAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}

// endSession sends SIGTERM to a program and to all processes below it, and kills those that
// are still there after the grace period.
func endSession(leader *os.Process, grace time.Duration) {
	sessions := map[int]bool{leader.Pid: true}
	members := membersOf(sessions)
	if len(members) == 0 {
		return
	}
	for _, pid := range members {
		_ = syscall.Kill(pid, syscall.SIGTERM) // it may have ended by itself
	}
	deadline := time.Now().Add(grace)
	for len(membersOf(sessions)) > 0 && time.Now().Before(deadline) {
		time.Sleep(20 * time.Millisecond)
	}
	for _, pid := range membersOf(sessions) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// membersOf lists the live processes in some sessions. It first adds to those every session
// that one of their processes has started.
func membersOf(sessions map[int]bool) []int {
	processes := liveProcesses()
	for grown := true; grown; {
		grown = false
		for _, p := range processes {
			if !sessions[p.session] && sessions[processes[p.parent].session] {
				sessions[p.session] = true
				grown = true
			}
		}
	}
	var members []int
	for pid, p := range processes {
		if sessions[p.session] {
			members = append(members, pid)
		}
	}
	return members
}

// A lineage is where a process stands among the others.
type lineage struct{ parent, session int }

// liveProcesses returns the processes that have not exited, by their id.
func liveProcesses() map[int]lineage {
	processes := map[int]lineage{}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is valid
	for _, path := range paths {
		// The line is "id (name) state parent group session ...", and a name may hold anything.
		line, _ := os.ReadFile(path) // empty if the process has just gone
		fields := bytes.Fields(line[bytes.LastIndexByte(line, ')')+1:])
		if len(fields) < 4 || string(fields[0]) == "Z" {
			continue
		}
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		parent, _ := strconv.Atoi(string(fields[1]))
		session, _ := strconv.Atoi(string(fields[3]))
		if session != 0 { // 0 is a session outside this container
			processes[pid] = lineage{parent: parent, session: session}
		}
	}
	return processes
}
