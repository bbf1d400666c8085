package report

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/perf/benchunit"

	"github.com/kernelgate/kernelgate/perf/internal/gate"
	"github.com/kernelgate/kernelgate/perf/internal/result"
)

// Text writes the verdict, then a table with the worst rows first.
func Text(w io.Writer, r *gate.Report) error {
	var out bytes.Buffer
	summary(&out, r)
	label := labels(r)
	var rows bytes.Buffer
	table := tabwriter.NewWriter(&rows, 0, 0, 2, ' ', 0)
	cases := worstFirst(r)
	grid := [][]string{{"verdict", "change", "net of load", "95% interval", "catches", "baseline", "now", "rate", "roofline", "case"}}
	for _, c := range cases {
		grid = append(grid, slices.Concat([]string{string(c.Verdict)}, statistics(c),
			[]string{quantity(c.Before), quantity(c.After)}, rates(c), []string{plain(label(c)) + tags(c)}))
	}
	for _, row := range withoutEmptyColumns(grid) {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for i, line := range strings.SplitAfter(rows.String(), "\n")[:len(cases)+1] {
		switch {
		case len(cases) == 0:
		case i == 0:
			out.WriteString("\n" + line)
		default:
			out.WriteString(line)
			if remark := remark(cases[i-1]); remark != "" {
				out.WriteString("         " + plain(remark) + "\n")
			}
		}
	}
	notes(&out, r)
	_, err := out.WriteTo(w)
	return err
}

func summary(out *bytes.Buffer, r *gate.Report) {
	fmt.Fprintln(out, headline(r))
	for _, obstacle := range r.Obstacles {
		fmt.Fprintln(out, "  "+plain(obstacle))
	}
}

func notes(out *bytes.Buffer, r *gate.Report) {
	for i, note := range r.Notes {
		if i == 0 {
			out.WriteByte('\n')
		}
		fmt.Fprintln(out, "Note: "+plain(note))
	}
}

// withoutEmptyColumns drops the columns that have only a heading.
func withoutEmptyColumns(grid [][]string) [][]string {
	for column := len(grid[0]) - 1; column >= 0; column-- {
		if !slices.ContainsFunc(grid[1:], func(row []string) bool { return row[column] != "" }) {
			for i := range grid {
				grid[i] = slices.Delete(grid[i], column, column+1)
			}
		}
	}
	return grid
}

func statistics(c gate.Case) []string {
	cells := make([]string, 4)
	if c.Comparison == nil {
		return cells
	}
	cells[0] = percent(c.Change)
	if c.Discounted {
		cells[1] = percent(c.Net)
	}
	if !math.IsInf(c.High, 1) {
		cells[2] = percent(c.Low) + " to " + percent(c.High)
	}
	if !math.IsInf(c.Detectable, 1) {
		cells[3] = fmt.Sprintf("%+.0f%%", math.Ceil(100*c.Detectable-1e-9))
	}
	return cells
}

func percent(change float64) string { return fmt.Sprintf("%+.1f%%", 100*change) }

// quantity is a metric's median, scaled as benchstat scales it.
func quantity(m result.Metric) string {
	switch {
	case len(m.Values) == 0:
		return ""
	case m.Unit == result.Time:
		return benchunit.Scale(gate.Median(m.Values)/1e9, benchunit.Decimal) + "s"
	}
	return fmt.Sprintf("%.4g %s", gate.Median(m.Values), plain(m.Unit))
}

func rates(c gate.Case) []string {
	var rate, roofline string
	if c.After.Unit == result.Time && len(c.After.Values) > 0 {
		if v, ok := c.Latest.Rate(gate.Median(c.After.Values)); ok {
			rate = fmt.Sprintf("%v %s", result.Round(v.Value, 3), v.Unit)
		}
		if bus := c.Latest.Values(result.BusRate); len(bus) > 0 {
			rate = fmt.Sprintf("%v %s bus", result.Round(gate.Median(bus), 3), result.ByteRate)
		}
		if shares := c.Latest.Values(result.Roofline); len(shares) > 0 {
			roofline = fmt.Sprintf("%.0f%%", gate.Median(shares))
		}
	}
	return []string{rate, roofline}
}

// tags say what a case's time mostly measures.
func tags(c gate.Case) string {
	var text string
	for _, unit := range []string{result.InCache, result.LaunchBound} {
		if c.Latest == nil {
			break
		}
		if flags := c.Latest.Values(unit); len(flags) > 0 && gate.Median(flags) >= 0.5 {
			text += " [" + unit + "]"
		}
	}
	return text
}

func remark(c gate.Case) string {
	if c.Comparison == nil || len(c.Attempts) < 2 {
		return c.Reason
	}
	var changes []string
	for _, a := range c.Attempts {
		changes = append(changes, percent(a.Change))
	}
	return strings.TrimPrefix(c.Reason+"; attempts gave "+strings.Join(changes, ", "), "; ")
}

// plain keeps text from users' files from steering a terminal.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
