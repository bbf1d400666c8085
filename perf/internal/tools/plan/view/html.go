package view

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"

	"github.com/aclements/go-moremath/scale"

	"github.com/kernelgate/kernelgate/perf/internal/report"
	"github.com/kernelgate/kernelgate/perf/internal/tools/plan"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

var (
	//go:embed plan.html
	htmlTemplate string
	//go:embed plan.css
	htmlStyle string
)

// The measures of the drawings, in the template's view boxes.
const (
	barWidth                     = 260
	laneLeft, laneWidth, laneTop = 64, 1120, 4
)

type (
	page struct {
		Policy, Headline      string
		Style                 template.CSS
		Scope, Guesses, Notes []string
		Headings              []string
		Rows                  []row
		Timeline              timeline
	}
	row struct {
		Cells   []string
		Guessed string
		Bar     []box
	}
	box struct {
		Class, Tip, Label string
		X, Y, W, H        float64
	}
	label struct {
		At   float64
		Text string
	}
	timeline struct {
		Boxes        []box
		Lanes, Ticks []label
		Bottom       float64
		Remarks      []string
	}
)

func pixel(v float64) float64 { return math.Round(100*v) / 100 }

func (b box) Centre() string { return fmt.Sprint(pixel(b.X+b.W/2), " ", pixel(b.Y+b.H/2)) }

func (t timeline) Height() float64 { return t.Bottom + 22 }

func writeHTML(w io.Writer, p *plan.Plan, top int) error {
	const usualRows, mostGuesses = 500, 200
	v := newView(p, cmp.Or(top, usualRows))
	out := page{Headline: v.headline(), Scope: v.scope(), Guesses: v.guessLines(mostGuesses), Notes: v.notes(), Headings: headings, Timeline: newTimeline(p)}
	out.Style, out.Policy = report.Style(htmlStyle)
	for _, e := range v.rows {
		r, x := row{Cells: cells(e), Guessed: guessed(e)}, 0.0
		for i, share := range []float64{e.Compute, e.Communication, e.Bubble} {
			width := barWidth * share * e.Rate() / v.rows[0].Rate()
			r.Bar = append(r.Bar, box{Class: []string{"compute", "talk", "idle"}[i], X: pixel(x), Y: 1, W: pixel(width), H: 14})
			x += width
		}
		out.Rows = append(out.Rows, r)
	}
	layout, err := template.New("").Parse(strings.ReplaceAll(htmlTemplate, "\r", ""))
	if err != nil {
		return err
	}
	return layout.Execute(w, out)
}

func newTimeline(p *plan.Plan) (t timeline) {
	const mostLanes = 32
	best := p.Estimates[0]
	spans, microbatches := p.Timeline()
	if microbatches < best.Microbatches {
		t.Remarks = append(t.Remarks, fmt.Sprintf("%d of the %d microbatches are drawn; the others repeat the middle.", microbatches, best.Microbatches))
	}
	lanes := min(best.PP, mostLanes)
	if lanes < best.PP {
		t.Remarks = append(t.Remarks, fmt.Sprintf("%d of the %d stages are drawn.", lanes, best.PP))
	}
	height, tops := float64(min(max(320/lanes, 18), 44)), map[int64]float64{}
	for lane := range lanes {
		stage := lane * (best.PP - 1) / max(lanes-1, 1)
		tops[stage] = laneTop + float64(lane)*(height+4)
		t.Lanes, t.Bottom = append(t.Lanes, label{tops[stage] + height/2, fmt.Sprint("stage ", stage)}), tops[stage]+height+4
	}
	axis := scale.Linear{}
	for _, s := range spans {
		axis.Max = max(axis.Max, s.End)
	}
	ticks, _ := axis.Ticks(scale.TickOptions{Max: 12})
	for _, seconds := range ticks {
		t.Ticks = append(t.Ticks, label{pixel(laneLeft + laneWidth*axis.Map(seconds)), plan.Duration(seconds)})
	}
	for _, s := range spans {
		if top, drawn := tops[s.Stage]; drawn {
			x := laneLeft + laneWidth*axis.Map(s.Start)
			t.add(s, box{X: pixel(x), Y: top, W: pixel(laneLeft + laneWidth*axis.Map(s.End) - x), H: height})
		}
	}
	return t
}

// add draws a span, and along its foot the allreduces within it.
func (t *timeline) add(s plan.Span, b box) {
	if b.W < 0.05 {
		return
	}
	b.Class, b.Tip = string(s.Activity), fmt.Sprintf("%s, %s", s.Activity, plan.Duration(s.End-s.Start))
	name := string(s.Activity)
	if s.Microbatch != mlp.None {
		name, b.Tip = fmt.Sprint(name, " ", s.Microbatch), fmt.Sprintf("microbatch %d %s", s.Microbatch, b.Tip)
	}
	const letter = 7 // pixels
	if b.W > float64(letter*len(name)+4) {
		b.Label = name
	} else if short := fmt.Sprint(strings.ToUpper(name[:1]), s.Microbatch); s.Microbatch != mlp.None && b.W > float64(letter*len(short)) {
		b.Label = short
	}
	if s.Activity == plan.Transfer || s.Activity == plan.Gradients {
		b.Class, b.Label = "talk", ""
		t.Boxes = append(t.Boxes, b)
		return
	}
	if s.Reductions > 0 {
		b.Tip += ", of which allreduces take " + plan.Duration(s.Reducing)
	}
	t.Boxes = append(t.Boxes, b)
	marks := min(s.Reductions, max(int64(b.W/12), 1))
	for i := range marks {
		pitch := b.W / float64(marks)
		width := pitch * s.Reducing / (s.End - s.Start)
		t.Boxes = append(t.Boxes, box{Class: "within", X: pixel(b.X + float64(i+1)*pitch - width), Y: pixel(b.Y + 0.72*b.H), W: pixel(width), H: pixel(0.28 * b.H)})
	}
}
