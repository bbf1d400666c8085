package job

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/perf/benchunit"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// A replacement is how a recording has moved the median of a row.
type replacement struct {
	name, was, is string
	change        float64 // in cost, so positive is worse
}

// describeReplaced is a table of the recorded rows that the baseline had before, the worst change
// first. It is empty if there are none.
func describeReplaced(before, after, recorded *result.Set) string {
	var rows []replacement
	for _, c := range recorded.Cases {
		if c.Measured() && before.Find(c.ID) != nil {
			rows = append(rows, replacementOf(before, after, c.ID))
		}
	}
	if rows == nil {
		return ""
	}
	slices.SortStableFunc(rows, func(a, b replacement) int { return cmp.Compare(b.change, a.change) })
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "change\twas\tnow\tcase")
	for _, r := range rows {
		change := fmt.Sprintf("%+.1f%%", 100*r.change)
		if math.IsNaN(r.change) {
			change = "other work"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", change, r.was, r.is, r.name)
	}
	_ = table.Flush() // into memory
	return text.String()
}

func replacementOf(before, after *result.Set, id result.ID) replacement {
	was, _ := before.Metric(before.Find(id)) // every row of a baseline has one
	is, _ := after.Metric(after.Find(id))
	r := replacement{name: id.Name, was: formatMedian(was), is: formatMedian(is), change: math.NaN()}
	if was.Unit == is.Unit && result.SameWork(before.Find(id), after.Find(id)) == nil {
		r.change = stats.Median(is.Costs())/stats.Median(was.Costs()) - 1
	}
	return r
}

func formatMedian(m result.Metric) string {
	if m.Unit == result.Time {
		return benchunit.Scale(stats.Median(m.Values)/1e9, benchunit.Decimal) + "s"
	}
	return benchunit.Scale(stats.Median(m.Values), benchunit.Decimal) + " " + m.Unit
}
