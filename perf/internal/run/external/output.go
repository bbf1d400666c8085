package external

import (
	"bytes"
	"strings"
)

// A head keeps the start of what a program prints, which may be any amount.
type head struct {
	text       []byte
	limit      int
	overflowed bool
}

func (h *head) Write(p []byte) (int, error) {
	room := h.limit - len(h.text)
	h.overflowed = h.overflowed || len(p) > room
	h.text = append(h.text, p[:min(len(p), room)]...)
	return len(p), nil
}

// A tail keeps the end of it.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	const kept = 16 << 10
	t.text = append(t.text, p...)
	if len(t.text) > 2*kept {
		t.text = bytes.Clone(t.text[len(t.text)-kept:])
	}
	return len(p), nil
}

// lastLines returns the last lines of a text that are not blank.
func lastLines(text []byte, most int) []string {
	var lines []string
	for line := range strings.Lines(string(text)) {
		if strings.TrimSpace(line) != "" {
			lines = append(lines, strings.TrimRight(line, "\r\n"))
		}
	}
	return lines[max(len(lines)-most, 0):]
}
