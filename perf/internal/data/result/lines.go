package result

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on a text file. Tables have lower ones.
const (
	MaxFile = 1 << 30
	maxLine = 16 << 20
)

var (
	// ErrConflict is wrapped for a file in the middle of a merge.
	ErrConflict = errors.New("merge-conflict marker; resolve the conflict or record again")
	// ErrEmpty is wrapped for a file of nothing but white space.
	ErrEmpty = errors.New("the file is empty")

	errLarge = errors.New("the file is larger than 1 GiB")
)

// CheckSize refuses a file past the limit without reading it, if r knows its size.
func CheckSize(r io.Reader, name string) error {
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > MaxFile {
			return fmt.Errorf("%s: %w", name, errLarge)
		}
	}
	return nil
}

// Decode reads a text file as UTF-8, whatever its byte-order mark says it is.
// It refuses one that is empty, binary or in the middle of a merge.
func Decode(r io.Reader, name string) ([]byte, error) {
	if err := CheckSize(r, name); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(decoded(r), MaxFile+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s:%d: %w", name, bytes.Count(data, []byte("\n"))+1, err)
	case len(data) > MaxFile:
		return nil, fmt.Errorf("%s: %w", name, errLarge)
	case len(bytes.TrimSpace(data)) == 0:
		return nil, fmt.Errorf("%s: %w", name, ErrEmpty)
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if isConflictMarker(line) {
			return nil, fmt.Errorf("%s:%d: %w", name, number, ErrConflict)
		}
	}
	return data, nil
}

func isConflictMarker(line []byte) bool {
	line = bytes.TrimPrefix(line, []byte(`"`)) // as a spreadsheet may save it
	return bytes.HasPrefix(line, []byte("<<<<<<< ")) || bytes.HasPrefix(line, []byte(">>>>>>> "))
}

func decoded(r io.Reader) io.Reader {
	return textOnly{transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
}

type textOnly struct{ r io.Reader }

func (t textOnly) Read(p []byte) (int, error) {
	n, err := t.r.Read(p)
	if at := bytes.IndexByte(p[:n], 0); at >= 0 {
		return at, errors.New("the file is binary, not text")
	}
	return n, err
}

// Lines streams what Decode reads, and refuses the same. A line may have 16 MiB.
type Lines struct {
	Number int    // of the current line
	Text   []byte // without its ending; valid until Next
	Ended  bool   // false for a last line without a newline

	scanner *bufio.Scanner
	name    string
	room    int64
	filled  bool
	err     error
}

// NewLines starts before the first line.
func NewLines(r io.Reader, name string) *Lines {
	l := plainLines(decoded(r), name)
	l.err = CheckSize(r, name)
	return l
}

func plainLines(r io.Reader, name string) *Lines {
	l := &Lines{scanner: bufio.NewScanner(r), name: name, room: MaxFile}
	l.scanner.Buffer(make([]byte, 64<<10), maxLine)
	searched := 0 // of a line that has yet to end
	l.scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		n, _, _ := ScanLines(data[searched:], atEOF)
		if n == 0 {
			searched = max(len(data)-len("\r\r\n"), 0)
			return 0, nil, nil
		}
		n, searched = searched+n, 0
		return n, data[:n], nil
	})
	return l
}

// ScanLines is a bufio.SplitFunc that keeps each line's ending: LF, CRLF, CR, or
// the CRCRLF that comes of converting twice.
func ScanLines(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexByte(data[:min(len(data), 4096)], '\n') // near, as there may be none
	if end < 0 {
		end = bytes.IndexAny(data, "\r\n")
	} else if at := bytes.IndexByte(data[:end], '\r'); at >= 0 {
		end = at
	}
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0 || data[end] == '\r' && end+2 >= len(data) && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		end++
	case bytes.HasPrefix(data[end:], []byte("\r\r\n")):
		end += 2
	}
	return end + 1, data[:end+1], nil
}

// Next moves to the next line. It returns false at the end, or at an error.
func (l *Lines) Next() bool {
	if l.err != nil {
		return false
	}
	scanned := l.scanner.Scan()
	raw := l.scanner.Bytes()
	l.Text = bytes.TrimRight(raw, "\r\n")
	l.Ended = len(l.Text) < len(raw)
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		l.err = fmt.Errorf("%s:%d: the line is longer than %d MiB", l.name, l.Number+1, maxLine>>20)
	case err != nil && !l.Ended:
		l.err = fmt.Errorf("%s:%d: %w", l.name, l.Number+1, err)
	case !scanned && !l.filled:
		l.err = fmt.Errorf("%s: %w", l.name, ErrEmpty)
	case scanned:
		l.Number++
		l.Text = tidy(l.Text)
		l.filled = l.filled || len(bytes.TrimSpace(l.Text)) > 0
		if l.room -= int64(len(raw)); l.room < 0 {
			l.err = fmt.Errorf("%s: %w", l.name, errLarge)
		} else if isConflictMarker(l.Text) {
			l.err = l.Errorf("%w", ErrConflict)
		}
	}
	return scanned && l.err == nil
}

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)

// tidy undoes what terminals, web pages and concatenation do to a line.
func tidy(line []byte) []byte {
	if bytes.IndexByte(line, '\x1b') >= 0 {
		line = colourCode.ReplaceAll(line, nil)
	}
	if bytes.Contains(line, []byte("\u00a0")) {
		line = bytes.ReplaceAll(line, []byte("\u00a0"), []byte(" "))
	}
	return bytes.TrimPrefix(line, []byte("\ufeff"))
}

// Err says why Next returned false, unless the text had ended.
func (l *Lines) Err() error { return l.err }

// Errorf returns an error that starts with the file and the current line.
func (l *Lines) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", l.name, l.Number, fmt.Errorf(format, args...))
}
