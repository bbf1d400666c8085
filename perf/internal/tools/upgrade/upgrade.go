// Package upgrade judges the same GPUs before and after a change of driver. It is
// strict: whatever else could have moved the numbers stands in the way of a go.
package upgrade

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/report/rerun"
)

// Configuration keys by which saved results repeat the verdict of their own run.
const (
	Stage      = "upgrade" // Before or After
	AttemptKey = "upgrade-attempt"
	Margin     = "margin"
	Bound      = "bound"
	Packages   = "packages"
)

// A Unit is one device's results from one attempt.
type Unit struct {
	result.Place
	Config result.Config // with its first result
	*result.Set
}

// Options say how to judge.
type Options struct {
	Policy   gate.Policy
	Keep     func(*result.Case) bool // narrows the cases
	Accepted []string                // keys of confounders that are not to block
	SetAside []AttemptName           // attempts that are not to count
}

// A Report has a case for each GPU that has it.
type Report struct {
	gate.Report
	From, To    string // the drivers
	GPUs, Hosts int
	Attempts    []Attempt // of the devices that have had several
	Confounders []Confounder
	Registers   []Registers
}

// Registers is a kernel that the two drivers' JITs compiled differently.
type Registers struct {
	Kernel   string
	Old, New int
}

var decisions = map[gate.Verdict]string{gate.Pass: "go", gate.Regression: "no-go", gate.Incomplete: "cannot tell"}

// Decision is the verdict in a change ticket's words.
func (r *Report) Decision() string { return decisions[r.Verdict] }

// Key pairs a GPU with itself, on whichever host it is now.
func (u Unit) Key() string {
	if u.DeviceID == "" || backend.Of(u.Config).OnHost || backend.Named(u.DeviceID).OnHost {
		return u.String()
	}
	if _, err := strconv.Atoi(u.DeviceID); err == nil { // an index
		return u.String()
	}
	return u.DeviceID
}

// Compare judges each device of before against itself in after. Two lone devices
// are a pair whatever they are, and a confounder says so if they differ.
func Compare(before, after []Unit, o Options) *Report {
	devices, earlier := byDevice(before)
	laterDevices, later := byDevice(after)
	if len(devices) == 1 && len(laterDevices) == 1 {
		later = map[string][]Unit{devices[0]: later[laterDevices[0]]}
	}
	r := &Report{Report: gate.Report{Verdict: gate.Pass}, GPUs: len(devices)}
	hosts := map[string]bool{}
	var counted []Unit
	var all, kept int
	for _, key := range devices {
		was := pool(earlier[key])
		hosts[was.Host] = true
		attempts := r.align(&was, later[key])
		delete(later, key)
		own := r.counted(was, attempts, o)
		counted = append(counted, own...)
		all += len(was.Cases)
		kept += r.judgeDevice(was, own, o.widened(was, attempts))
	}
	for _, key := range slices.Sorted(maps.Keys(later)) {
		r.markIncomplete(fmt.Sprintf("there are no results of %s before the upgrade", later[key][0].Place))
	}
	r.Hosts = len(hosts)
	if kept < all {
		r.Subset = fmt.Sprintf("%d of the %d cases before", kept, all)
	}
	r.conclude(before, counted, o.Accepted)
	return r
}

// align gives a device's cases the same names on both sides.
func (r *Report) align(was *Unit, attempts []Unit) []Unit {
	attempts = slices.Clone(attempts)
	original := was.Set
	for i, u := range attempts {
		var doubts []string
		was.Set, attempts[i].Set, doubts = result.Align(original, u.Set)
		r.note(doubts...)
	}
	return attempts
}

// widened also keeps the cases in which an attempt found a regression, so that a retry
// of other cases cannot pass over them.
func (o Options) widened(was Unit, attempts []Unit) Options {
	if len(attempts) < 2 {
		return o
	}
	suspects := regressions(was, slices.DeleteFunc(slices.Clone(attempts), o.setsAside), o.Policy)
	selected := o.Keep
	o.Keep = func(c *result.Case) bool { return selected(c) || suspects[c.ID].Verdict != "" }
	return o
}

// judgeDevice judges a device's attempts together, and returns how many cases it expected.
func (r *Report) judgeDevice(was Unit, attempts []Unit, o Options) int {
	found := len(attempts) > 0 && hasOutcome(attempts[len(attempts)-1])
	if !found {
		r.markIncomplete(fmt.Sprintf("there are no results of %s after the upgrade", was.Place))
	}
	if len(attempts) == 0 {
		attempts = []Unit{{Place: was.Place, Set: &result.Set{}}}
	}
	is := pool(attempts)
	p := policyOf(is, o.Policy)
	if p.Margin != nil {
		r.note("the margin was set to " + gate.Percent(*p.Margin))
	}
	var slower map[result.ID]gate.Case
	if len(attempts) > 1 {
		slower = regressions(was, attempts, o.Policy)
	}
	all := len(was.Cases)
	was.Set = was.Filter(o.Keep)
	is.Set = is.Filter(o.Keep)
	verdict := gate.Judge(was.Set, is.Set, p)
	for i, c := range verdict.Cases {
		if alone, ok := slower[c.ID]; ok {
			verdict.Cases[i] = alone
		} else if c.IsUnconfirmed() && !c.Undecided {
			verdict.Cases[i].Undecided = true
			verdict.Cases[i].Reason = "undecided: its samples together are slower by more than the margin, and too few of their sets are so by themselves"
		}
	}
	r.add(verdict, was, is, found, len(was.Cases) < all)
	return len(was.Cases)
}

// policyOf adds to p how a side's own run was judged.
func policyOf(is Unit, p gate.Policy) gate.Policy {
	if is.Config[Stage] == After { // that run measured its suspects again
		p.Confirmations = gate.Confirmations
	}
	saved := func(key string) *float64 {
		share, err := strconv.ParseFloat(is.Config[key], 64)
		if err != nil || !(share >= 0) || math.IsInf(share, 0) {
			return nil
		}
		return &share
	}
	p.Margin = cmp.Or(p.Margin, saved(Margin))
	p.Bound = cmp.Or(p.Bound, saved(Bound))
	p.AnyThreads = true // another number is a confounder, which the user may accept
	return p
}

// add takes in the verdict on one device.
func (r *Report) add(verdict *gate.Report, was, is Unit, found, narrowed bool) {
	for _, c := range verdict.Cases {
		c.Place = is.Place
		r.Cases = append(r.Cases, c)
	}
	if !found {
		return
	}
	for _, obstacle := range verdict.Obstacles {
		r.markIncomplete(obstacle)
	}
	if was.Aborted != "" {
		r.markIncomplete("the run before did not finish: " + was.Aborted)
	}
	if was.Config[Stage] == After && is.Config[Stage] == Before {
		r.markIncomplete("the sides are swapped: name the results from before the upgrade first")
	}
	r.note(gate.Doubts(was.Set, is.Set)...)
	r.confound(was, is, narrowed)
	r.compareRegisters(was.Set, is.Set)
}

func (r *Report) markIncomplete(reason string) {
	if !slices.Contains(r.Obstacles, reason) {
		r.MarkIncomplete(reason)
	}
}

func (r *Report) note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
	}
}

func (r *Report) compareRegisters(before, after *result.Set) {
	for _, was := range before.Cases {
		is := after.Find(was.ID)
		if is == nil || len(was.Samples) == 0 || len(is.Samples) == 0 {
			continue
		}
		for _, v := range was.Samples[0].Values {
			kernel, isCount := strings.CutSuffix(v.Unit, result.Registers)
			now, counted := is.Samples[len(is.Samples)-1].Get(v.Unit) // of the latest attempt
			if change := (Registers{kernel, int(v.Value), int(now)}); isCount && counted && now != v.Value && !slices.Contains(r.Registers, change) {
				r.Registers = append(r.Registers, change)
			}
		}
	}
}

func (r *Report) conclude(before, after []Unit, accepted []string) {
	drivers := func(units []Unit) string {
		var all []string
		for _, u := range units {
			all = append(all, u.Settings(result.Driver)...)
		}
		slices.Sort(all)
		return cmp.Or(strings.Join(slices.Compact(all), " and "), result.Unknown)
	}
	if r.From, r.To = drivers(before), drivers(after); r.From == r.To && r.From != result.Unknown {
		r.note("the driver is the same on both sides")
	}
	var blocking []string
	for i := range r.Confounders {
		c := &r.Confounders[i]
		if c.Accepted = c.Blocks && slices.Contains(accepted, c.Key); c.Blocks && !c.Accepted && !slices.Contains(blocking, c.Key) {
			blocking = append(blocking, c.Key)
		}
	}
	if blocking != nil {
		r.markIncomplete("there are confounders (" + strings.Join(blocking, ", ") + "); put that right and measure again, or name them in --accept")
	}
	r.Settle()
	r.Advise("run upgrade after again, whose samples add to these; or widen --bound")
	r.Suggest(func(c gate.Case) string { return rerun.Measurement(c, rerun.Config(c)[Packages] == "") })
}
