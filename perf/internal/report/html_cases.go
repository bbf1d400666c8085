package report

import (
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// htmlCases is a table of cases, or of a baseline's edited rows.
type htmlCases struct {
	OldSide, NewSide string
	Rows             []htmlRow
	LeftOut          int
	Verdicts         []gate.Verdict // of the rows, for the filter
	Axis             *changeAxis    // nil if nothing was compared
	Has              htmlColumns
}

// htmlColumns says which of the optional columns have any data.
type htmlColumns struct {
	Catches, Machine, Old, New, Rate, Roofline bool
}

type htmlRow struct {
	Verdict  gate.Verdict
	Word     string // in the first column
	Label    string
	Tags     string
	Remark   string
	Command  string
	Figures  figures
	SortKeys map[string]float64 // by column
	Interval *intervalPlot
	Samples  *samplesPlot
}

// newHTMLCases makes a table, whose first column has what word says of each entry.
func newHTMLCases(entries []entry, sides [2]string, word func(entry) string) htmlCases {
	shown := atMost(maxHTMLRows, entries)
	table := htmlCases{
		OldSide: clip(sides[0], 40),
		NewSide: clip(sides[1], 40),
		LeftOut: len(entries) - len(shown),
		Axis:    newChangeAxis(shown),
	}
	for _, e := range shown {
		row := htmlRow{
			Verdict:  e.Verdict,
			Word:     word(e),
			Label:    e.label(),
			Tags:     e.tags(),
			Remark:   e.remark(),
			Command:  wholeCommand(e.Repeat),
			Figures:  e.figures(),
			SortKeys: e.sortKeys(),
			Interval: table.Axis.plot(e),
			Samples:  newSamplesPlot(e),
		}
		table.Rows = append(table.Rows, row)
		table.Verdicts = append(table.Verdicts, e.Verdict)
		table.Has.include(row.Figures)
	}
	table.Verdicts = slices.Compact(table.Verdicts)
	return table
}

func (has *htmlColumns) include(f figures) {
	has.Catches = has.Catches || f.Catches != ""
	has.Machine = has.Machine || f.Machine != ""
	has.Old = has.Old || f.Old != ""
	has.New = has.New || f.New != ""
	has.Rate = has.Rate || f.Rate != ""
	has.Roofline = has.Roofline || f.Roofline != ""
}

// sortKeys has the number behind each cell of a row, for the page's script to sort by.
func (e entry) sortKeys() map[string]float64 {
	rate, _ := rateOf(e.Latest, e.After)
	roofline, _ := medianIn(e.Latest, result.Roofline)
	keys := map[string]float64{
		"verdict":  float64(e.verdictOrder()),
		"rate":     rate.Value,
		"roofline": roofline,
	}
	if e.Comparison != nil {
		keys["change"] = e.Change
		keys["catches"] = e.Detectable
	}
	if e.Drift != nil {
		keys["machine"] = e.Drift.Change
	}
	if len(e.Before.Values) > 0 {
		keys["old"] = stats.Median(e.Before.Values)
	}
	if len(e.After.Values) > 0 {
		keys["new"] = stats.Median(e.After.Values)
	}
	for column, key := range keys {
		keys[column] = result.Round(key, 5) // to keep the page small
	}
	return keys
}
