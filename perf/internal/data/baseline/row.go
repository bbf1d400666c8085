package baseline

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// columns are those of a family's file. Median, rate and spread are for people,
// and are never read. The last counts the samples, so a cut-off row shows.
var columns = []string{"name", "median", "unit", "rate", "rate_unit", "spread", "flops", "bytes", "pkg", "better", "samples", "core_probes", "memory_probes", "recordings"}

// A GPU's files also have this column, before the samples.
const telemetryColumn = "telemetry"

func columnsFor(fields map[string]string) []string {
	if fields[telemetryColumn] == "" {
		return columns
	}
	return slices.Insert(slices.Clone(columns), slices.Index(columns, "samples"), telemetryColumn)
}

// numberColumns may hold a lone number with a fraction.
var numberColumns = []string{"median", "rate", "samples", "core_probes", "memory_probes"}

var workColumns = [][2]string{{"flops", result.Flops}, {"bytes", result.Bytes}}

var probeColumns = [][2]string{{"core_probes", result.CoreProbe}, {"memory_probes", result.MemoryProbe}}

func idOf(t *table, r row) result.ID { return result.ID{Pkg: t.get(r, "pkg"), Name: t.get(r, "name")} }

func (s *stored) addRow(t *table, r row) error {
	id, unit, better := idOf(t, r), r.Text("unit"), strings.ToLower(r.Text("better"))
	switch {
	case id.Name == "" || unit == "":
		return r.Errorf("the row has no name or no unit")
	case s.set.Find(id) != nil:
		return r.Errorf("%s has a second row; delete one", id.Name)
	case better != result.Higher && better != result.Lower:
		return r.Errorf("better is %q; expected higher or lower", better)
	case s.set.Better[unit] != "" && s.set.Better[unit] != better, unit == result.Time && better != result.Lower:
		return r.Errorf("better is %s, which contradicts what is known of %s", better, unit)
	}
	s.set.Better[unit] = better
	c := s.set.Case(id)
	work, err := r.constants(c)
	if err != nil {
		return err
	}
	for _, column := range append([][2]string{{"samples", unit}}, probeColumns...) {
		values, err := r.list(column[0])
		if err != nil {
			return err
		}
		if c.Samples == nil {
			configs, err := s.recordings(r.Text("recordings"), len(values))
			if err != nil {
				return r.Errorf("%w", err)
			}
			key := id.Key()
			for _, config := range configs {
				traits := s.environment.inventories[config[recordingColumn]][key].values()
				c.Samples = append(c.Samples, result.Sample{Iterations: 1, Values: slices.Concat(work, traits), Config: config})
			}
		}
		if len(values) != 0 && len(values) != len(c.Samples) {
			return r.Errorf("%d %s for %d samples", len(values), column[0], len(c.Samples))
		}
		for i, v := range values {
			if err := result.CheckValue(v, column[1]); err != nil {
				return r.Errorf("%w", err)
			}
			c.Samples[i].Values = append(c.Samples[i].Values, result.Value{Value: v, Unit: column[1]})
		}
	}
	return nil
}

// A spreadsheet saves a count of twelve digits or more as 1.37439E+11.
var shortened = regexp.MustCompile(`^\d[.,](\d{2,})[eE]\+?\d+$`)

// constants returns the values that all of a row's samples share, and sets c.Rounding.
func (r row) constants(c *result.Case) (values []result.Value, err error) {
	for _, w := range workColumns {
		if text := r.Text(w[0]); text != "" {
			count, err := r.Float(w[0])
			if err != nil || !(count >= 0) || math.IsInf(count, 0) {
				return nil, r.Errorf("%s is %q; expected a count", w[0], text)
			}
			if m := shortened.FindStringSubmatch(text); m != nil {
				c.Rounding = max(c.Rounding, 0.5*math.Pow10(-len(m[1])))
			}
			values = append(values, result.Value{Value: count, Unit: w[1]})
		}
	}
	for _, pair := range strings.Fields(r.Text(telemetryColumn)) {
		unit, text, _ := strings.Cut(pair, "=")
		v, err := inText(text)
		if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, r.Errorf("%q in %s is not unit=number", pair, telemetryColumn)
		}
		if slices.Contains(result.Steady, unit) {
			values = append(values, result.Value{Value: v, Unit: unit})
		}
	}
	return values, nil
}

// inText parses a number among others in a cell, where nothing sets off thousands.
func inText(text string) (float64, error) {
	return strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
}

// list reads numbers between spaces. A spreadsheet respells one that is alone.
func (r row) list(column string) ([]float64, error) {
	texts := strings.Fields(r.Text(column))
	if len(texts) == 1 {
		v, err := r.Float(column)
		return []float64{v}, err
	}
	values := make([]float64, len(texts))
	for i, text := range texts {
		var err error
		if values[i], err = inText(text); err != nil {
			return nil, r.Errorf("%q in %s is not a number", text, column)
		}
	}
	return values, nil
}

// recordings expands "r1:2 r2:1" to the configuration of each sample.
func (s *stored) recordings(text string, samples int) ([]result.Config, error) {
	mismatch := fmt.Errorf("recordings %q do not account for the row's %d samples; it is cut off or damaged", text, samples)
	var configs []result.Config
	for _, run := range strings.Fields(text) {
		name, digits, _ := strings.Cut(run, ":")
		count, err := strconv.Atoi(digits)
		if err != nil || count < 1 || count > samples-len(configs) {
			return nil, mismatch
		}
		if s.environment.configs[name] == nil {
			return nil, fmt.Errorf("recording %s is not in %s", name, environmentFile)
		}
		configs = append(configs, slices.Repeat([]result.Config{s.environment.configs[name]}, count)...)
	}
	if len(configs) != samples || samples == 0 {
		return nil, mismatch
	}
	return configs, nil
}

// fields are the columns of a case whose samples all name their recording.
func fields(c *result.Case, m result.Metric) (map[string]string, error) {
	number := func(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
	median := stats.Median(m.Values)
	f := map[string]string{
		"name": c.Name, "pkg": c.Pkg, "unit": m.Unit, "better": m.Better, "median": number(result.Round(median, 6)),
		"spread": fmt.Sprintf("%.1f%%", 100*stats.Spread(m.Values)), "rate": "", "rate_unit": "",
	}
	for _, w := range workColumns {
		count, err := c.Work(w[1])
		if err != nil {
			return nil, err
		}
		if !(count >= 0) || math.IsInf(count, 0) {
			return nil, fmt.Errorf("%v %s is not a count", count, w[1])
		}
		if f[w[0]] = ""; len(c.Values(w[1])) > 0 {
			f[w[0]] = number(count)
		}
	}
	if rate, ok := c.Rate(median); ok && m.Unit == result.Time {
		f["rate"], f["rate_unit"] = number(result.Round(rate.Value, 4)), rate.Unit
	}
	list := func(values []float64) string {
		texts := make([]string, len(values))
		for i, v := range values {
			texts[i] = number(v)
		}
		return strings.Join(texts, " ")
	}
	for _, column := range probeColumns {
		f[column[0]] = "" // unless every sample has a usable one
		if probes, err := new(result.Set).MetricIn(c, column[1]); err == nil {
			f[column[0]] = list(probes.Values)
		}
	}
	var pairs, runs []string
	for _, unit := range result.Steady {
		if v, ok := result.Typical(unit, c.Values(unit)); ok && !math.IsNaN(v) && !math.IsInf(v, 0) {
			pairs = append(pairs, unit+"="+number(v))
		}
	}
	f[telemetryColumn] = strings.Join(pairs, " ")
	for from, i := 0, 0; i < len(c.Samples); i++ {
		name := c.Samples[i].Config[recordingColumn]
		if i+1 == len(c.Samples) || c.Samples[i+1].Config[recordingColumn] != name {
			runs, from = append(runs, fmt.Sprintf("%s:%d", name, i+1-from)), i+1
		}
	}
	f["samples"], f["recordings"] = list(m.Values), strings.Join(runs, " ")
	return f, nil
}
