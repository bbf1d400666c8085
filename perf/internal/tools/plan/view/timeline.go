package view

import (
	"fmt"
	"strings"

	"github.com/aclements/go-moremath/scale"

	"github.com/kernelgate/kernelgate/perf/internal/tools/plan"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// The timeline's measures, in the units of the template's view box.
const (
	laneLeft    = 64
	laneWidth   = 1120
	laneTop     = 4
	laneGap     = 4
	axisHeight  = 22
	letterWidth = 7
	thinnestBox = 0.05
)

const mostLanes = 32

// A timeline draws the best layout's step, with a lane for each stage and time running to the right.
type timeline struct {
	Boxes        []box
	Lanes, Ticks []label
	Bottom       float64 // of the last lane
	Remarks      []string
}

type label struct {
	At   float64
	Text string
}

// Height includes the axis below the lanes.
func (t timeline) Height() float64 { return t.Bottom + axisHeight }

func newTimeline(p *plan.Plan) (t timeline) {
	best := p.Estimates[0]
	spans, microbatches := p.Timeline()
	if microbatches < best.Microbatches {
		t.Remarks = append(t.Remarks, fmt.Sprintf("%d of the %d microbatches are drawn; the others repeat the middle.",
			microbatches, best.Microbatches))
	}
	topOfStage, height := t.addLanes(best.PP)

	axis := scale.Linear{}
	for _, s := range spans {
		axis.Max = max(axis.Max, s.End)
	}
	xOf := func(seconds float64) float64 { return laneLeft + laneWidth*axis.Map(seconds) }
	ticks, _ := axis.Ticks(scale.TickOptions{Max: 12})
	for _, seconds := range ticks {
		t.Ticks = append(t.Ticks, label{At: pixel(xOf(seconds)), Text: plan.Duration(seconds)})
	}
	for _, s := range spans {
		if top, drawn := topOfStage[s.Stage]; drawn {
			t.addSpan(s, box{X: pixel(xOf(s.Start)), Y: top, W: pixel(xOf(s.End) - xOf(s.Start)), H: height})
		}
	}
	return t
}

// addLanes gives each stage a lane. Of too many stages it takes an even selection.
func (t *timeline) addLanes(stages int64) (topOfStage map[int64]float64, height float64) {
	lanes := min(stages, mostLanes)
	if lanes < stages {
		t.Remarks = append(t.Remarks, fmt.Sprintf("%d of the %d stages are drawn.", lanes, stages))
	}
	const usualTotal, lowest, highest = 320, 18, 44
	height = float64(min(max(usualTotal/lanes, lowest), highest))
	topOfStage = map[int64]float64{}
	for lane := range lanes {
		stage := lane * (stages - 1) / max(lanes-1, 1)
		top := laneTop + float64(lane)*(height+laneGap)
		topOfStage[stage] = top
		t.Lanes = append(t.Lanes, label{At: top + height/2, Text: fmt.Sprint("stage ", stage)})
		t.Bottom = top + height + laneGap
	}
	return topOfStage, height
}

// addSpan draws a span in the place that b has.
func (t *timeline) addSpan(s plan.Span, b box) {
	if b.W < thinnestBox {
		return
	}
	b.Tip = fmt.Sprintf("%s, %s", s.Activity, plan.Duration(s.End-s.Start))
	if s.Microbatch != mlp.None {
		b.Tip = fmt.Sprintf("microbatch %d %s", s.Microbatch, b.Tip)
	}
	if s.Activity == plan.Transfer || s.Activity == plan.Gradients {
		b.Class = "talk"
		t.Boxes = append(t.Boxes, b)
		return
	}
	b.Class = string(s.Activity)
	b.Label = spanLabel(s, b.W)
	if s.Reductions > 0 {
		b.Tip += ", of which allreduces take " + plan.Duration(s.Reducing)
	}
	t.Boxes = append(t.Boxes, b)
	t.addAllreduces(s, b)
}

// spanLabel is "forward 3", or "F3", or nothing, according to what fits in a width.
func spanLabel(s plan.Span, width float64) string {
	name := string(s.Activity)
	if s.Microbatch != mlp.None {
		name = fmt.Sprint(name, " ", s.Microbatch)
	}
	if width > float64(letterWidth*len(name)+4) {
		return name
	}
	short := fmt.Sprint(strings.ToUpper(name[:1]), s.Microbatch)
	if s.Microbatch != mlp.None && width > float64(letterWidth*len(short)) {
		return short
	}
	return ""
}

// addAllreduces marks a span's allreduces along the foot of its box. If they are too many to
// tell apart, fewer and wider marks stand for them.
func (t *timeline) addAllreduces(s plan.Span, b box) {
	const leastPitch = 12
	marks := min(s.Reductions, max(int64(b.W/leastPitch), 1))
	for i := range marks {
		pitch := b.W / float64(marks)
		width := pitch * s.Reducing / (s.End - s.Start)
		t.Boxes = append(t.Boxes, box{
			Class: "within",
			X:     pixel(b.X + float64(i+1)*pitch - width),
			Y:     pixel(b.Y + 0.72*b.H),
			W:     pixel(width),
			H:     pixel(0.28 * b.H),
		})
	}
}
