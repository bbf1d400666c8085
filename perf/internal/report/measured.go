package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// A setup says where and what one side measured. A field is empty if it was not recorded,
// and lists the values where there are several.
type setup struct {
	Backend string `json:"backend,omitempty"`
	Device  string `json:"device,omitempty"`
	Class   string `json:"class,omitempty"`
	Driver  string `json:"driver,omitempty"`
	Commit  string `json:"commit,omitempty"`
	Date    string `json:"date,omitempty"`
}

// setups are those of the old and the new side.
type setups struct {
	Old setup `json:"old"`
	New setup `json:"new"`
}

func setupsOf(r *gate.Report) setups {
	var old, current result.Set
	for i := range r.Cases {
		if c := r.Cases[i].Earlier; c != nil {
			old.Cases = append(old.Cases, c)
		}
		if c := r.Cases[i].Latest; c != nil {
			current.Cases = append(current.Cases, c)
		}
	}
	return setups{setupOf(&old, r.Configs[0]), setupOf(&current, r.Configs[1])}
}

func setupOf(side *result.Set, further []result.Config) setup {
	values := func(key string) []string {
		all := side.Settings(key)
		for _, config := range further {
			all = append(all, config[key])
		}
		slices.Sort(all)
		return slices.DeleteFunc(slices.Compact(all), func(v string) bool { return v == "" || v == result.Unknown })
	}
	list := func(key string) string { return gate.Some(values(key), 3) }
	var days []string
	for _, date := range values(result.Date) {
		day, _, _ := strings.Cut(date, "T")
		days = append(days, day)
	}
	return setup{
		Backend: list(result.Backend),
		Device:  cmp.Or(list(result.Device), list(result.CPU)),
		Class:   list(result.Class),
		Driver:  list(result.Driver),
		Commit:  list(result.Commit),
		Date:    span(days),
	}
}

// span words sorted values by their ends.
func span(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return strings.Join(slices.Compact([]string{values[0], values[len(values)-1]}), " to ")
}

// describe leaves out the hardware and the driver where they are those of other.
func (s setup) describe(other setup) string {
	own := func(label, value, theirs string) string {
		if value == theirs {
			return ""
		}
		return around(label, value, "")
	}
	return join(", ",
		own("", s.Device, other.Device),
		own("backend ", s.Backend, other.Backend),
		own("class ", s.Class, other.Class),
		own("driver ", s.Driver, other.Driver),
		"commit "+cmp.Or(s.Commit, "unknown"),
		around("recorded ", s.Date, ""))
}

// facts say what a verdict is about: what was measured, against what, and by which limits.
func facts(r *gate.Report, s setups) []string {
	var lines []string
	if s.New != (setup{}) || slices.ContainsFunc(r.Cases, func(c gate.Case) bool { return c.Latest != nil }) {
		measured := s.New
		measured.Device = cmp.Or(measured.Device, "unknown hardware")
		lines = append(lines, "Measured: "+measured.describe(setup{}))
	}
	if s.Old != (setup{}) || slices.ContainsFunc(r.Cases, func(c gate.Case) bool { return c.Earlier != nil }) {
		lines = append(lines, "Against: "+s.Old.describe(s.New))
	}
	return present(append(lines, limits(r))...)
}

func limits(r *gate.Report) string {
	var margins, bounds []float64
	for _, c := range r.Cases {
		if c.Comparison != nil {
			margins = append(margins, c.Margin)
			bounds = append(bounds, c.Bound)
		}
	}
	if margins == nil {
		return ""
	}
	ends := func(shares []float64) string {
		return span([]string{gate.Percent(slices.Min(shares)), gate.Percent(slices.Max(shares))})
	}
	return "Limits: margin " + ends(margins) + ", bound " + ends(bounds)
}
