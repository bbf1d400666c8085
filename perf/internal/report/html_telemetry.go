package report

import (
	"fmt"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// htmlTelemetry is a table of the clocks, temperatures and events that went with each case.
type htmlTelemetry struct {
	Units []string // one for each column
	Rows  []telemetryRow
}

type telemetryRow struct {
	Label string
	Cells []telemetryCell
}

type telemetryCell struct {
	Text    string // empty without a reading
	Was     string // the old side's text, if its reading differs
	SortKey float64
}

// newHTMLTelemetry leaves out the cases and the units without readings. It returns nil if
// that is all of them.
func newHTMLTelemetry(entries []entry) *htmlTelemetry {
	entries = atMost(maxHTMLRows, entries)
	table := &htmlTelemetry{}
	for _, unit := range result.TelemetryUnits {
		hasReading := func(e entry) bool { return newTelemetryCell(e.Latest, unit).Text != "" }
		if slices.ContainsFunc(entries, hasReading) {
			table.Units = append(table.Units, unit)
		}
	}
	for _, e := range entries {
		row := telemetryRow{Label: e.label()}
		for _, unit := range table.Units {
			cell := newTelemetryCell(e.Latest, unit)
			if old := newTelemetryCell(e.Earlier, unit); old.SortKey != cell.SortKey {
				cell.Was = old.Text
			}
			row.Cells = append(row.Cells, cell)
		}
		if slices.ContainsFunc(row.Cells, func(cell telemetryCell) bool { return cell.Text != "" }) {
			table.Rows = append(table.Rows, row)
		}
	}
	if len(table.Rows) == 0 {
		return nil
	}
	return table
}

// newTelemetryCell shows a case's typical reading in a unit. The case may be nil.
func newTelemetryCell(c *result.Case, unit string) telemetryCell {
	if c == nil {
		return telemetryCell{}
	}
	values := c.Values(unit)
	typical, ok := result.Typical(unit, values)
	if !ok {
		return telemetryCell{}
	}
	if unit != result.ClockEvents {
		return telemetryCell{Text: fmt.Sprint(result.Round(typical, 4)), SortKey: typical}
	}
	events := result.DescribeEvents(values)
	if events == "" {
		return telemetryCell{Text: "none"}
	}
	return telemetryCell{Text: events, SortKey: typical}
}
