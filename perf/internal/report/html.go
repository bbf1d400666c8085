package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

var (
	//go:embed page/report.html
	htmlTemplate string
	//go:embed page/report.css
	htmlStyle string
	//go:embed page/report.js
	htmlScript string
)

// A browser gets slow with more rows than this in a table, or items in a list.
const mostRows = 2000

// Each verdict has a sign of its own, so that none depends on colour.
var signs = map[gate.Verdict]string{
	gate.Pass: "✓", gate.Regression: "✕", gate.Incomplete: "?", gate.Failed: "✕", gate.Slower: "▲", gate.Missing: "?",
	gate.Waived: "△", gate.Noisy: "~", gate.Faster: "▼", gate.Same: "=", gate.New: "+", gate.Skipped: "–",
}

type (
	htmlPage struct {
		Policy, Word, Summary, Scope, EditsLine, Prediction string
		Style                                               template.CSS
		Script                                              template.JS
		Verdict                                             gate.Verdict
		Facts                                               []string
		Obstacles, Edits, Notes                             htmlList
		Findings                                            []htmlList
		Cases, EditedRows                                   htmlCases
		Sweeps, Rooflines                                   []chart
		SweepsLeftOut                                       int
		Telemetry                                           [][]htmlCell
		HeatMaps                                            []heatMap
	}
	htmlList struct {
		Title   string
		Items   []item
		LeftOut int
	}
	htmlCases struct {
		Sides    [2]string
		Rows     []htmlRow
		Verdicts []gate.Verdict
		LeftOut  int
		Axis     *changeAxis
		// These say which columns have data.
		Machine, Catches, Old, New, Rate, Roofline bool
	}
	htmlRow struct {
		entry
		Figures                   figures
		Word, Label, Tags, Remark string
		Keys                      map[string]float64 // to sort by
		Interval                  *intervalPlot
		Samples                   *samplesPlot
	}
	htmlCell struct {
		Text, Was string
		Key       float64
	}
)

func (v *View) asHTML() ([]byte, error) {
	lineEnds := strings.NewReplacer("\r", "") // of a checkout on Windows
	style, script := lineEnds.Replace(htmlStyle), lineEnds.Replace(htmlScript)
	p := htmlPage{
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'", digest(style), digest(script)),
		Style:  template.CSS(style), Script: template.JS(script),
		Verdict: v.report.Verdict, Word: capital(v.word), Summary: v.summary, Scope: v.scope, Facts: v.facts, EditsLine: v.editsLine(), Prediction: prediction(v.report.Impact),
		Obstacles: newHTMLList(listOf("", v.report.Obstacles)), Notes: newHTMLList(listOf("Notes", v.report.Notes)),
		Cases: newHTMLCases(v.entries, v.sides, entry.word), Rooflines: rooflines(v.entries), Telemetry: telemetryTable(v.entries),
	}
	if edits := v.report.Edits; edits != nil {
		p.Edits, p.EditedRows = newHTMLList(listOf("", edits.Others)), newHTMLCases(v.edits, [2]string{edits.Base, "this change"}, entry.edit)
	}
	for _, s := range v.findings() {
		p.Findings = append(p.Findings, newHTMLList(s))
	}
	p.Sweeps, p.SweepsLeftOut = sweepCharts(v.entries, v.sides)
	for _, class := range v.classes {
		if len(class.GPUs) > 1 && len(class.Rows) > 0 {
			p.HeatMaps = append(p.HeatMaps, newHeatMap(v.report, class))
		}
	}
	layout, err := template.New("").Funcs(template.FuncMap{
		"plain": func(text string) string { return clip(text, 4000) }, "command": command, "leftOut": leftOut,
		"sign": func(v gate.Verdict) string { return signs[v] },
	}).Parse(lineEnds.Replace(htmlTemplate))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = layout.Execute(&out, p)
	return out.Bytes(), err
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func newHTMLList(s section) htmlList {
	shown := min(len(s.items), mostRows)
	return htmlList{s.title, s.items[:shown], len(s.items) - shown}
}

func newHTMLCases(all []entry, sides [2]string, word func(entry) string) htmlCases {
	entries := all[:min(len(all), mostRows)]
	t := htmlCases{Sides: [2]string{clip(sides[0], 40), clip(sides[1], 40)}, LeftOut: len(all) - len(entries), Axis: newChangeAxis(entries)}
	for _, e := range entries {
		f := e.figures()
		t.Rows = append(t.Rows, htmlRow{e, f, word(e), e.label(), e.tags(), e.remark(), e.keys(), t.Axis.plot(e), newSamplesPlot(e)})
		t.Verdicts = slices.Compact(append(t.Verdicts, e.Verdict))
		t.Machine, t.Catches, t.Old = t.Machine || f.Machine != "", t.Catches || f.Catches != "", t.Old || f.Old != ""
		t.New, t.Rate, t.Roofline = t.New || f.New != "", t.Rate || f.Rate != "", t.Roofline || f.Roofline != ""
	}
	return t
}

func (e entry) keys() map[string]float64 {
	keys := map[string]float64{"verdict": float64(e.rank())}
	if e.Comparison != nil {
		keys["change"], keys["catches"] = e.Change, e.Detectable
	}
	if e.Drift != nil {
		keys["machine"] = e.Drift.Change
	}
	for key, m := range map[string]result.Metric{"old": e.Before, "new": e.After} {
		if len(m.Values) > 0 {
			keys[key] = stats.Median(m.Values)
		}
	}
	speed, _ := rate(e.Latest, e.After)
	keys["roofline"], _ = median(e.Latest, result.Roofline)
	keys["rate"] = speed.Value
	for key, v := range keys {
		keys[key] = result.Round(v, 5)
	}
	return keys
}

// telemetryTable has a heading, and a row for each case with readings; or it is empty.
func telemetryTable(entries []entry) [][]htmlCell {
	entries = entries[:min(len(entries), mostRows)]
	rows, units := [][]htmlCell{{{Text: "case"}}}, []string(nil)
	for _, unit := range result.TelemetryUnits {
		if slices.ContainsFunc(entries, func(e entry) bool { return reading(e.Latest, unit).Text != "" }) {
			rows[0], units = append(rows[0], htmlCell{Text: unit}), append(units, unit)
		}
	}
	for _, e := range entries {
		row := []htmlCell{{Text: e.label()}}
		for _, unit := range units {
			cell := reading(e.Latest, unit)
			if was := reading(e.Earlier, unit); was.Key != cell.Key {
				cell.Was = was.Text
			}
			row = append(row, cell)
		}
		if slices.ContainsFunc(row[1:], func(c htmlCell) bool { return c.Text != "" }) {
			rows = append(rows, row)
		}
	}
	if len(rows) == 1 {
		return nil
	}
	return rows
}

func reading(c *result.Case, unit string) htmlCell {
	if c == nil {
		return htmlCell{}
	}
	typical, ok := result.Typical(unit, c.Values(unit))
	switch events := result.DescribeEvents; {
	case !ok:
		return htmlCell{}
	case unit != result.ClockEvents:
		return htmlCell{Text: fmt.Sprint(result.Round(typical, 4)), Key: typical}
	case events(c.Values(unit)) == "":
		return htmlCell{Text: "none"}
	default:
		return htmlCell{Text: events(c.Values(unit)), Key: typical}
	}
}
