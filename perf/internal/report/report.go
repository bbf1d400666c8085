// Package report presents a judgement. It decides nothing.
package report

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"

	"golang.org/x/term"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/run/launcher"
	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
)

// A Format writes a report.
type Format = func(io.Writer, *gate.Report) error

type format struct {
	name, extension string
	render          func(*View) ([]byte, error)
	// escape spells a character so that a log does not act on it.
	escape func(rune) string
}

var formats = []format{
	{"text", ".txt", (*View).asText, escape.Backslash},
	{"markdown", ".md", (*View).asMarkdown, escape.Backslash},
	{"json", ".json", (*View).asJSON, codeUnits},
	{"junit", ".xml", (*View).asJUnit, entity},
	{"html", ".html", (*View).asHTML, entity},
	{"benchstat", "", (*View).asBenchstat, escape.Backslash},
	{"github", "", (*View).asAnnotations, nil},
}

// Names lists the formats, the default first.
func Names() (names []string) {
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

// ForExtension names the format of files that end so, or returns "".
func ForExtension(extension string) string {
	for _, f := range formats {
		if f.extension == extension && extension != "" {
			return f.name
		}
	}
	return ""
}

// Write writes the view in the named format.
func (v View) Write(w io.Writer, name string) error {
	i := slices.Index(Names(), name)
	if i < 0 {
		return fmt.Errorf("there is no format %q", name)
	}
	return v.write(w, formats[i])
}

func (v View) write(w io.Writer, f format) error {
	v.colour = f.name == "text" && takesColour(w)
	text, err := f.render(&v)
	if err != nil {
		return err
	}
	if f.escape != nil && !v.colour {
		text = escape.Commands(text, f.escape)
	}
	_, err = w.Write(text)
	return err
}

// Text writes the verdict, then a table with the worst rows first. It keeps clear of
// the other formats, whose templates would add megabytes to every test binary.
func Text(w io.Writer, r *gate.Report) error {
	return Of(r).write(w, format{"text", "", (*View).asText, escape.Backslash})
}

func takesColour(w io.Writer) bool {
	f, ok := w.(*os.File)
	oldConsole := runtime.GOOS == "windows" && os.Getenv("WT_SESSION") == "" // it prints the codes
	// A launcher gives its ranks a terminal, wherever their output goes.
	return ok && !launcher.Present() && term.IsTerminal(int(f.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && !oldConsole
}
