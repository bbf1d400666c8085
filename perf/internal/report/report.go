// Package report shows a verdict to people and to scripts. It decides nothing.
//
// [Of] turns the gate's report into a [View], and [View.Write] writes that in one of
// several formats. The package knows no tool. A tool that has more to show than cases
// starts from Of, and sets the View's exported fields.
//
// To add a format, give View a method like asText, in a file of its own, and list it in
// formats below. If the format is written to files, IsReport has to recognise it too.
package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
)

// A Format writes a report.
type Format = func(io.Writer, *gate.Report) error

type format struct {
	name      string
	extension string // of its files; may be empty
	render    func(*View) ([]byte, error)
	// escape respells a character that a terminal or a CI runner would act on.
	// It is nil if the format is meant to be acted on.
	escape func(rune) string
}

var formats = []format{
	{"text", ".txt", (*View).asText, escape.Backslash},
	{"markdown", ".md", (*View).asMarkdown, escape.Backslash},
	{"json", ".json", (*View).asJSON, jsonEscape},
	{"junit", ".xml", (*View).asJUnit, xmlEscape},
	{"html", ".html", (*View).asHTML, xmlEscape},
	{"benchstat", "", (*View).asBenchstat, escape.Backslash},
	{"github", "", (*View).asAnnotations, nil},
}

// Names lists the formats, the default first.
func Names() []string {
	var names []string
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

// ForExtension returns the name of the format whose files have this extension, or "".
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

// Text writes the verdict, then a table with the worst rows first.
//
// Every benchmark's test binary calls Text. It must not reach the list of formats, or the
// linker would add the HTML templates, which take megabytes, to each of those binaries.
func Text(w io.Writer, r *gate.Report) error {
	return Of(r).write(w, format{name: "text", render: (*View).asText, escape: escape.Backslash})
}

func (v View) write(w io.Writer, f format) error {
	v.colour = f.name == "text" && takesColour(w)
	text, err := f.render(&v)
	if err != nil {
		return err
	}
	// Escaping would break the colour codes. Coloured text was cleaned line by line.
	if f.escape != nil && !v.colour {
		text = escape.Commands(text, f.escape)
	}
	_, err = w.Write(text)
	return err
}
