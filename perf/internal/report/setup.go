package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// A setup says where and what one side measured. A field is empty if it was not recorded,
// and is a list if there are several values.
type setup struct {
	Backend string `json:"backend,omitempty"`
	Device  string `json:"device,omitempty"`
	Class   string `json:"class,omitempty"`
	Driver  string `json:"driver,omitempty"`
	Commit  string `json:"commit,omitempty"`
	Date    string `json:"date,omitempty"`
}

type setups struct {
	Old setup `json:"old"`
	New setup `json:"new"`
}

func setupsOf(r *gate.Report) setups {
	var oldSide, newSide result.Set
	for _, c := range r.Cases {
		if c.Earlier != nil {
			oldSide.Cases = append(oldSide.Cases, c.Earlier)
		}
		if c.Latest != nil {
			newSide.Cases = append(newSide.Cases, c.Latest)
		}
	}
	return setups{
		Old: setupOf(&oldSide, r.Configs[0]),
		New: setupOf(&newSide, r.Configs[1]),
	}
}

// setupOf reads the configurations of a side's samples, and some further ones.
func setupOf(side *result.Set, further []result.Config) setup {
	knownValues := func(key string) []string {
		values := side.Settings(key)
		for _, config := range further {
			values = append(values, config[key])
		}
		values = slices.DeleteFunc(values, func(v string) bool { return v == "" || v == result.Unknown })
		slices.Sort(values)
		return slices.Compact(values)
	}
	list := func(key string) string { return gate.ListSome(knownValues(key), 3) }

	s := setup{
		Backend: list(result.Backend),
		Device:  cmp.Or(list(result.Device), list(result.CPU)),
		Class:   list(result.Class),
		Driver:  list(result.Driver),
		Commit:  list(result.Commit),
	}
	if dates := knownValues(result.Date); len(dates) > 0 {
		firstDay, _, _ := strings.Cut(dates[0], "T")
		lastDay, _, _ := strings.Cut(dates[len(dates)-1], "T")
		s.Date = formatRange(firstDay, lastDay)
	}
	return s
}

func formatRange(first, last string) string {
	if first == last {
		return first
	}
	return first + " to " + last
}

// describe words a setup. It leaves out the hardware and the driver where other has the same.
func (s setup) describe(other setup) string {
	ifDifferent := func(label, value, otherValue string) string {
		if value == otherValue {
			return ""
		}
		return wrap(label, value, "")
	}
	return joinNonEmpty(", ",
		ifDifferent("", s.Device, other.Device),
		ifDifferent("backend ", s.Backend, other.Backend),
		ifDifferent("class ", s.Class, other.Class),
		ifDifferent("driver ", s.Driver, other.Driver),
		"commit "+cmp.Or(s.Commit, "unknown"),
		wrap("recorded ", s.Date, ""))
}

// facts are the lines under a verdict: what was measured, against what, and by which limits.
func facts(r *gate.Report) []string {
	s := setupsOf(r)
	hasNewSamples := slices.ContainsFunc(r.Cases, func(c gate.Case) bool { return c.Latest != nil })
	hasOldSamples := slices.ContainsFunc(r.Cases, func(c gate.Case) bool { return c.Earlier != nil })
	var lines []string
	if hasNewSamples || s.New != (setup{}) {
		measured := s.New
		measured.Device = cmp.Or(measured.Device, "unknown hardware")
		lines = append(lines, "Measured: "+measured.describe(setup{}))
	}
	if hasOldSamples || s.Old != (setup{}) {
		lines = append(lines, "Against: "+s.Old.describe(s.New))
	}
	if line := limitsLine(r); line != "" {
		lines = append(lines, line)
	}
	if slices.ContainsFunc(r.Cases, hasBurstRate) {
		lines = append(lines, burstsLine)
	}
	return lines
}

const burstsLine = "Rates: of short bursts, unless a case is sustained; under a lasting load a GPU may lower its clocks"

// hasBurstRate reports whether the harness has measured a case's rate on a GPU, in samples that
// end before the clocks settle. Only the harness's samples are verified.
func hasBurstRate(c gate.Case) bool {
	_, hasRate := rateOf(c.Latest, c.After)
	return hasRate && gate.OnGPU(c.Latest) && c.Latest.Verified() != "" && !c.Latest.Has(result.Sustained)
}

// limitsLine gives the margins and bounds of the cases. It is empty if none was compared.
func limitsLine(r *gate.Report) string {
	var margins, bounds []float64
	for _, c := range r.Cases {
		if c.Comparison != nil {
			margins = append(margins, c.Margin)
			bounds = append(bounds, c.Bound)
		}
	}
	if len(margins) == 0 {
		return ""
	}
	rangeOf := func(shares []float64) string {
		return formatRange(gate.Percent(slices.Min(shares)), gate.Percent(slices.Max(shares)))
	}
	return "Limits: margin " + rangeOf(margins) + ", bound " + rangeOf(bounds)
}
