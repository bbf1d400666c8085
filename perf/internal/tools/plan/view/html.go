package view

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/report"
	"github.com/kernelgate/kernelgate/perf/internal/tools/plan"
)

var (
	//go:embed plan.html
	htmlTemplate string
	//go:embed plan.css
	htmlStyle string
)

const (
	usualHTMLRows = 500
	guessesInHTML = 200
	barWidth      = 260 // of the best row's bar, in the units of the template's view box
)

// A page is what the template shows.
type page struct {
	Policy   string // the content security policy
	Style    template.CSS
	Headline string
	Scope    []string
	Timeline timeline
	Headings []string
	Rows     []row
	Guesses  []string
	Notes    []string
}

// A row is one layout of the ranking.
type row struct {
	Cells   []string
	Guessed string
	Bar     []box
}

// A box is a rectangle of a drawing. Class is one of plan.css.
type box struct {
	Class, Tip, Label string
	X, Y, W, H        float64
}

// Centre is where the template puts the label.
func (b box) Centre() string { return fmt.Sprint(pixel(b.X+b.W/2), " ", pixel(b.Y+b.H/2)) }

// pixel rounds a coordinate, to keep the page small.
func pixel(v float64) float64 { return math.Round(100*v) / 100 }

func (v view) writeHTML(w io.Writer) error {
	out := page{
		Headline: v.headline(),
		Scope:    v.scope(),
		Timeline: newTimeline(v.Plan),
		Headings: headings,
		Guesses:  v.guessLines(guessesInHTML),
		Notes:    v.notes(),
	}
	out.Style, out.Policy = report.Style(htmlStyle)
	for _, e := range v.rows {
		out.Rows = append(out.Rows, row{Cells: cells(e), Guessed: guessedKinds(e), Bar: bar(e, v.rows[0].Rate())})
	}
	layout, err := template.New("").Parse(strings.ReplaceAll(htmlTemplate, "\r", ""))
	if err != nil {
		return err
	}
	return layout.Execute(w, out)
}

// bar draws a layout's rate as a length, which is divided into the shares of its step.
func bar(e plan.Estimate, bestRate float64) (boxes []box) {
	x := 0.0
	add := func(class string, share float64) {
		width := barWidth * share * e.Rate() / bestRate
		boxes = append(boxes, box{Class: class, X: pixel(x), Y: 1, W: pixel(width), H: 14})
		x += width
	}
	add("compute", e.Compute)
	add("talk", e.Communication)
	add("idle", e.Bubble)
	return boxes
}
