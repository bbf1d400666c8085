package report

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
	"github.com/kernelgate/kernelgate/perf/internal/tools/fleet"
)

// OfFleet presents the outliers, and each class's matrix of cases by GPUs.
func OfFleet(r *fleet.Report) *View {
	v := Of(&r.Report)
	v.json, v.brief, v.classes = func() any { return newJSONFleet(r) }, true, r.Classes
	v.sides = [2]string{cmp.Or(r.Sides[0], "baseline"), cmp.Or(r.Sides[1], "typical")}
	outliers := section{title: "Unlike their siblings", few: 20, failing: true}
	for _, o := range r.Outliers {
		outliers.items = append(outliers.items, outlier(o))
	}
	gpus, slower := 0, section{title: "The whole fleet is slower than its baseline", few: 10}
	for _, class := range r.Classes {
		gpus += len(class.GPUs)
		for _, row := range class.Rows {
			if c := r.Cases[row.Case]; row.Slower {
				_, circumstances, _ := strings.Cut(c.Reason, "its baseline")
				slower.add(fmt.Sprintf("%s %s in %s%s", percent(row.Baseline), c.Name, class.Name, circumstances))
			}
		}
	}
	missing := section{title: "Missing", few: 5, digest: true}
	undecided := section{title: "Undecided", few: 5, digest: true}
	for _, c := range r.Cases {
		if c.Verdict == gate.Missing {
			missing.add(c.Name + ": " + c.Reason)
		}
		if c.Undecided {
			undecided.add(c.Name + ": " + strings.TrimPrefix(c.Reason, "undecided: "))
		}
	}
	v.sections = []section{outliers, slower, missing, undecided}
	var heard []string
	if gpus > 0 {
		heard = append(heard, "results of "+plural.Count(gpus, "device"))
	}
	if r.Watched > 0 {
		heard = append(heard, "telemetry of "+plural.Count(r.Watched, "GPU"))
	}
	v.scope = v.summary
	v.summary = cmp.Or(strings.Join(heard, " and "), "no results") + ": " + plural.Count(len(r.Outliers), "outlier")
	if heard != nil {
		v.summary += "; " + yardstick(r)
	}
	return v
}

// yardstick says what the devices were compared with. Among themselves, devices that are
// all slow look healthy.
func yardstick(r *fleet.Report) string {
	var without []string
	unrecorded := 0
	for _, class := range r.Classes {
		if !class.HasBaseline {
			without = append(without, class.Name)
			continue
		}
		for _, row := range class.Rows {
			if math.IsNaN(row.Baseline) && len(r.Cases[row.Case].After.Values) > 0 {
				unrecorded++
			}
		}
	}
	if len(r.Classes) == 0 {
		return "compared only with each other"
	}
	if len(without) == len(r.Classes) {
		return "compared only with each other, as there is no baseline"
	}
	var gaps []string
	if without != nil {
		gaps = append(gaps, gate.Some(without, 3))
	}
	if unrecorded > 0 {
		gaps = append(gaps, plural.Count(unrecorded, "case"))
	}
	return "compared with each other and with the baseline" + around(", which does not cover ", strings.Join(gaps, " or "), "")
}

func outlier(o fleet.Outlier) item {
	const few = 3
	one := item{Text: o.String()}
	for _, f := range o.Findings[:min(len(o.Findings), few)] {
		switch {
		case f.Case == "":
			one.Details = append(one.Details, f.Reason)
		case math.IsInf(f.Change, 1):
			one.Details = append(one.Details, fmt.Sprintf("failed %s: %.200s", f.Case, f.Reason))
		default:
			one.Details = append(one.Details, join("; ", percent(f.Change)+" "+f.Case, f.Reason))
		}
	}
	if len(o.Findings) > few {
		one.Details = append(one.Details, fmt.Sprintf("and %d more", len(o.Findings)-few))
	}
	return one
}

type (
	jsonFleet struct {
		jsonReport
		Outliers []jsonOutlier `json:"outliers"`
		Silent   []string      `json:"silent"`
		Classes  []jsonClass   `json:"classes"`
	}
	jsonOutlier struct {
		Host     string        `json:"host"`
		DeviceID string        `json:"device_id"`
		Class    string        `json:"class,omitempty"`
		Findings []jsonFinding `json:"findings"`
	}
	jsonFinding struct {
		Case   string   `json:"case,omitempty"`
		Change *float64 `json:"change,omitempty"`
		Reason string   `json:"reason,omitempty"`
	}
	jsonClass struct {
		Class       string      `json:"class"`
		HasBaseline bool        `json:"has_baseline"`
		Devices     []jsonPlace `json:"devices"`
		Rows        []jsonRow   `json:"rows"`
	}
	jsonRow struct {
		Name     string   `json:"name"`
		Baseline *float64 `json:"baseline,omitempty"`
		Slower   bool     `json:"fleet_slower"`
		// One string, since a number a line would make the file ten times as long.
		Changes string `json:"changes"`
	}
)

func newJSONFleet(r *fleet.Report) jsonFleet {
	out := jsonFleet{newJSONReport(&r.Report), []jsonOutlier{}, append([]string{}, r.Silent...), []jsonClass{}}
	for _, o := range r.Outliers {
		one := jsonOutlier{Host: o.Host, DeviceID: o.DeviceID, Class: o.Class}
		for _, f := range o.Findings {
			finding := jsonFinding{Case: f.Case, Reason: f.Reason}
			if f.Case != "" {
				finding.Change = finite(f.Change)
			}
			one.Findings = append(one.Findings, finding)
		}
		out.Outliers = append(out.Outliers, one)
	}
	for _, class := range r.Classes {
		one := jsonClass{Class: class.Name, HasBaseline: class.HasBaseline}
		for _, place := range class.GPUs {
			one.Devices = append(one.Devices, jsonPlace(place))
		}
		for _, row := range class.Rows {
			var changes []byte
			for _, cell := range row.Cells {
				changes = fmt.Appendf(changes, " %.4f", cell.Change)
			}
			one.Rows = append(one.Rows, jsonRow{r.Cases[row.Case].Name, finite(row.Baseline), row.Slower, string(changes[1:])})
		}
		out.Classes = append(out.Classes, one)
	}
	return out
}
