package view

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
)

func (v view) writeText(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "BEST  %s\n  %s\n\n", v.headline(), strings.Join(v.scope(), "\n  "))

	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', tabwriter.AlignRight)
	// The remark follows the last tab, so that it is not aligned to the right.
	writeRow := func(cells []string, remark string) {
		fmt.Fprintln(table, strings.Join(cells, "\t")+"\t"+strings.TrimRight("  "+remark, " "))
	}
	if len(v.guesses) > 0 {
		writeRow(headings, "extrapolated")
	} else {
		writeRow(headings, "")
	}
	for _, e := range v.rows {
		writeRow(cells(e), guessedKinds(e))
	}
	_ = table.Flush() // into memory

	if len(v.guesses) > 0 {
		out.WriteString("\nExtrapolated, the best layout's first; --cases lists what to measure\n")
		fmt.Fprintf(&out, "  %s\n", strings.Join(v.guessLines(guessesOnTerminal), "\n  "))
	}
	if len(v.Notes) > 0 {
		fmt.Fprintf(&out, "\nNote: %s\n", strings.Join(v.notes(), "\nNote: "))
	}
	_, err := io.WriteString(w, escape.Log(out.String()))
	return err
}
