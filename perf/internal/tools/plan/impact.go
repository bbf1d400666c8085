package plan

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// Impact predicts what a report's changes do to a training step. The step's costs come from the
// old side, which may have more cases than were judged. The further results fill its gaps.
// Of several classes, the prediction is for the one that fares worst.
func Impact(w workload.Workload, judged []gate.Case, old, further []*result.Case) *gate.Impact {
	measured := slices.Concat(old, fillingGaps(old, further))
	classes := (&result.Set{Cases: old}).Settings(result.Class)
	if len(classes) < 2 {
		return impactOnClass(w, judged, measured)
	}
	var impacts []*gate.Impact
	for _, class := range classes {
		isForeign := func(c *result.Case) bool {
			return c == nil || slices.ContainsFunc(c.Settings(result.Class), func(other string) bool { return other != class })
		}
		ownJudged := slices.DeleteFunc(slices.Clone(judged), func(c gate.Case) bool { return isForeign(c.Earlier) })
		ownMeasured := slices.DeleteFunc(slices.Clone(measured), isForeign)
		impact := impactOnClass(w, ownJudged, ownMeasured)
		impact.Class = class
		impacts = append(impacts, impact)
	}
	// A class without a prediction has a change of NaN, which compares as the least.
	return slices.MaxFunc(impacts, func(a, b *gate.Impact) int { return cmp.Compare(a.Change(), b.Change()) })
}

// fillingGaps returns those of the further cases for whose series the old side has no results.
// All variants of a collective count as one series.
func fillingGaps(old, further []*result.Case) []*result.Case {
	seriesOf := func(c *result.Case) (series, bool) {
		s, _, wanted := classify(c.Name)
		if s.family == collectiveFamily {
			s.variant = ""
		}
		return s, wanted
	}
	covered := map[series]bool{}
	for _, c := range old {
		if usable(c) {
			s, _ := seriesOf(c)
			covered[s] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(further), func(c *result.Case) bool {
		s, wanted := seriesOf(c)
		return wanted && covered[s]
	})
}

// impactOnClass returns a prediction, or else an Impact that says why there is none.
func impactOnClass(w workload.Workload, judged []gate.Case, measured []*result.Case) *gate.Impact {
	impact, err := predictImpact(w, judged, measured)
	if err != nil {
		return &gate.Impact{Step: w.String(), Obstacle: err.Error()}
	}
	return impact
}

func predictImpact(w workload.Workload, judged []gate.Case, measured []*result.Case) (*gate.Impact, error) {
	f, err := newForecast(judged, measured, w.Options)
	if err != nil {
		return nil, err
	}
	was := f.simulatorWith(nil)
	before, ok := was.estimate(w.Step)
	if !ok {
		return nil, f.profile.checkComplete(was.allPrices)
	}
	relevant := f.casesBehind(was.allPrices)
	if len(relevant) == 0 {
		return nil, errors.New("none of the kernels that it uses was compared")
	}
	if f.countNoisy(relevant) == len(relevant) {
		return nil, errors.New("every compared kernel that it uses is noisy")
	}
	is := f.simulatorWith(f.ratios)
	after, _ := is.estimate(w.Step) // it needs the same costs as before

	impact := &gate.Impact{
		Step:   w.String(),
		Before: before.Seconds,
		After:  after.Seconds,
		Causes: f.causes(w.Step, relevant, before.Seconds),
		Caveats: slices.Concat(
			measuredStepCaveat(w.Step, judged),
			f.caveats(was.allPrices),
			f.profile.results.doubts,
			f.profile.oneNodeAssumption(w.Ranks()),
		),
	}
	addBestLayouts(impact, w, was, is)
	return impact, nil
}

// measuredStepCaveat quotes the report, if the step itself is among its cases and was not the same.
func measuredStepCaveat(s mlp.Step, judged []gate.Case) []string {
	prefix := "Training/" + s.String() + "/"
	for _, c := range judged {
		if c.Comparison != nil && c.Verdict != gate.Same && strings.HasPrefix(c.Name, prefix) {
			return []string{fmt.Sprintf("the step itself was measured at %+.1f%% (%s)", 100*c.Change, c.Verdict)}
		}
	}
	return nil
}

// causes has the effect on a step of each of the named cases that changed, the largest first.
func (f *forecast) causes(s mlp.Step, names []string, secondsBefore float64) (causes []gate.Contribution) {
	for _, name := range names {
		ratio, changed := f.ratios[name]
		if !changed {
			continue
		}
		alone, _ := f.simulatorWith(map[string]float64{name: ratio}).estimate(s)
		causes = append(causes, gate.Contribution{Name: name, Change: ratio - 1, Effect: alone.Seconds/secondsBefore - 1})
	}
	slices.SortStableFunc(causes, func(a, b gate.Contribution) int { return cmp.Compare(math.Abs(b.Effect), math.Abs(a.Effect)) })
	return causes
}

// addBestLayouts finds the best layout before the changes and after them, on as many devices as the step has.
func addBestLayouts(impact *gate.Impact, w workload.Workload, was, is *simulator) {
	steps, _, _ := was.candidates(Question{Model: w.Model, Devices: w.Ranks()}) // if none fits, there is no best
	steps = slices.DeleteFunc(steps, func(s mlp.Step) bool { return s.Ranks() != w.Ranks() })
	before := was.rank(steps)
	after := is.rank(steps)
	if len(before) > 0 {
		impact.BestBefore = bestLayout(before, w.Layout, after[0].Layout)
		impact.BestAfter = bestLayout(after, impact.BestBefore, w.Layout)
	}
	if unranked := len(steps) - len(before); unranked > 0 {
		impact.Caveats = append(impact.Caveats, plural.Count(unranked, "other layout")+" not ranked, for want of a cost")
	}
}

// bestLayout is the fastest. A tie goes to the first of the preferred layouts that is in it, so
// that rounding alone does not seem to move the best layout.
func bestLayout(ranked []Estimate, preferred ...mlp.Layout) mlp.Layout {
	tied := ranked[0].Seconds * (1 + 1e-9)
	for _, l := range preferred {
		if slices.ContainsFunc(ranked, func(e Estimate) bool { return e.Layout == l && e.Seconds <= tied }) {
			return l
		}
	}
	return ranked[0].Layout
}
