package upgrade

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// An Attempt is one run of upgrade after on one device, as it was judged by itself.
type Attempt struct {
	result.Place
	Number  int
	Driver  string
	Cases   int
	Verdict gate.Verdict // of its cases, whatever the confounders
	Worst   string       // its worst slower or failed case, with the change; or empty
	// SetAside says why it has no part in the verdict. It is empty if it has.
	SetAside string
}

// Decision is the attempt's verdict in a change ticket's words.
func (a Attempt) Decision() string { return decisions[a.Verdict] }

// Attempt is the number of the run that the results are from. The first is 1.
func (u Unit) Attempt() int {
	number, _ := strconv.Atoi(u.Config[AttemptKey])
	return max(number, 1)
}

// NextAttempt is the number of the run that follows these results.
func NextAttempt(units []Unit) int {
	next := 1
	for _, u := range units {
		next = max(next, u.Attempt()+1)
	}
	return next
}

// An AttemptName is an attempt's number, on one host or on the only one.
type AttemptName struct {
	Host   string
	Number int
}

// ParseAttemptNames reads names such as 2 and node7:2. Each host counts its own attempts,
// so among the results of several a number alone is refused.
func ParseAttemptNames(texts []string, after []Unit) ([]AttemptName, error) {
	severalHosts := slices.ContainsFunc(after, func(u Unit) bool { return u.Host != after[0].Host })
	var names []AttemptName
	for _, text := range texts {
		colon := strings.LastIndex(text, ":")
		number, err := strconv.Atoi(text[colon+1:])
		if err != nil || number < 1 || colon < 0 && severalHosts {
			return nil, fmt.Errorf("%q names no attempt; write HOST:NUMBER, or the number alone where there is one host", text)
		}
		names = append(names, AttemptName{text[:max(colon, 0)], number})
	}
	return names, nil
}

func (o Options) setsAside(u Unit) bool {
	return slices.ContainsFunc(o.SetAside, func(name AttemptName) bool {
		return name.Number == u.Attempt() && (name.Host == "" || name.Host == u.Host)
	})
}

// byDevice groups results by their Key, each device's in the order of its attempts.
func byDevice(units []Unit) (keys []string, attempts map[string][]Unit) {
	attempts = map[string][]Unit{}
	for _, u := range units {
		if attempts[u.Key()] == nil {
			keys = append(keys, u.Key())
		}
		attempts[u.Key()] = append(attempts[u.Key()], u)
	}
	for _, list := range attempts {
		slices.SortStableFunc(list, func(a, b Unit) int { return cmp.Compare(a.Attempt(), b.Attempt()) })
	}
	return keys, attempts
}

// counted lists a device's attempts in the report, and returns those that the verdict rests on.
func (r *Report) counted(was Unit, attempts []Unit, o Options) []Unit {
	if len(attempts) == 1 && !o.setsAside(attempts[0]) {
		return attempts
	}
	var latest Unit
	for _, u := range attempts {
		if hasOutcome(u) && !o.setsAside(u) {
			latest = u
		}
	}
	var counted []Unit
	for _, u := range attempts {
		a := describe(was, u, o.Policy)
		if o.setsAside(u) {
			a.SetAside = "--set-aside names it"
		} else if hasOutcome(u) {
			a.SetAside = superseded(was, u, latest)
		}
		r.Attempts = append(r.Attempts, a)
		if a.SetAside == "" {
			counted = append(counted, u)
		}
	}
	return counted
}

func hasOutcome(u Unit) bool {
	return slices.ContainsFunc(u.Cases, func(c *result.Case) bool { return len(c.Samples) > 0 || c.Failure != "" })
}

func describe(was, u Unit, p gate.Policy) Attempt {
	p.Margin = nil // it is shown as it was judged then
	p.Bound = nil
	verdict := judgeAlone(was, u, policyOf(u, p))
	a := Attempt{Place: u.Place, Number: u.Attempt(), Driver: driverOf(u), Cases: len(u.Cases), Verdict: verdict.Verdict}
	worst := 0.0
	for _, c := range verdict.Cases {
		if c.Verdict == gate.Failed {
			a.Worst = c.Name + " failed"
			break
		}
		if c.Verdict == gate.Slower && c.Change > worst {
			worst = c.Change
			a.Worst = fmt.Sprintf("%s %+.1f%%", c.Name, 100*c.Change)
		}
	}
	return a
}

// judgeAlone expects only the cases that an attempt has.
func judgeAlone(was, u Unit, p gate.Policy) *gate.Report {
	return gate.Judge(was.Filter(func(c *result.Case) bool { return u.Find(c.ID) != nil }), u.Set, p)
}

func driverOf(u Unit) string { return cmp.Or(u.Config[result.Driver], result.Unknown) }

// superseded says why an attempt does not speak of the upgrade that the latest one
// measured, or is empty. That takes another driver, or a confounder which has since been
// put right and which cannot be the driver's own doing, as a low clock can.
func superseded(was, u, latest Unit) string {
	if driver := driverOf(u); driver != driverOf(latest) && driver != result.Unknown && driverOf(latest) != result.Unknown {
		return "it had another driver"
	}
	if slices.ContainsFunc(u.Cases, func(c *result.Case) bool { return c.Failure != "" }) {
		return "" // no setting excuses that
	}
	before := settings(was.Set)
	then := settings(u.Set)
	now := settings(latest.Set)
	var mended []string
	for key, value := range then {
		matters := !slices.Contains(ignored, key) && !harmless(key, true) && !optional(key)
		if matters && before[key] != "" && value != before[key] && now[key] == before[key] {
			mended = append(mended, key+" was "+value)
		}
	}
	slices.Sort(mended)
	busy := gate.Disturbances(u.Set)[result.OtherProcesses]
	if busy != "" && gate.Disturbances(latest.Set)[result.OtherProcesses] == "" {
		mended = append(mended, "the GPU was "+busy)
	}
	return strings.Join(mended, ", ")
}

// pool puts the samples of a device's attempts together. Whether a case was skipped is the
// latest one's to say.
func pool(attempts []Unit) Unit {
	if len(attempts) == 1 {
		return attempts[0]
	}
	pooled := attempts[len(attempts)-1]
	pooled.Set = &result.Set{Better: pooled.Better, Aborted: pooled.Aborted}
	for _, u := range attempts {
		for _, c := range u.Cases {
			all := pooled.Case(c.ID)
			first := 0 // the gate's own attempts are counted on through the runs
			if len(all.Samples) > 0 {
				first = all.Samples[len(all.Samples)-1].Attempt + 1
			}
			for _, sample := range c.Samples {
				sample.Attempt += first
				all.Samples = append(all.Samples, sample)
			}
			all.Failure = c.Failure
			all.Skip = c.Skip
		}
	}
	return pooled
}

// regressions has the cases that were slower or failed in any one attempt, by its own limits.
// Later samples do not outvote that: a driver that is slow only at times is still slow.
func regressions(was Unit, attempts []Unit, p gate.Policy) map[result.ID]gate.Case {
	found := map[result.ID]gate.Case{}
	for _, u := range attempts {
		for _, c := range judgeAlone(was, u, policyOf(u, p)).Cases {
			if c.Verdict == gate.Slower || c.Verdict == gate.Failed {
				c.Reason = gate.Join(fmt.Sprint("in attempt ", u.Attempt()), c.Reason)
				found[c.ID] = c
			}
		}
	}
	return found
}
