package report

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// A sweep is cases that differ only in one number of their names.
type sweep struct {
	pattern string // their name, with * for the number
	where   string
	key     string // of the number; it may be empty
}

// A step is one case's place in a sweep.
type step struct {
	sweep
	part  string // key=number
	size  float64
	among int // cases
}

var numeric = regexp.MustCompile(`^(\w+[=_-]|[a-zA-Z]*)(\d{1,18})$`)

// sweeps puts each case in the longest sweep that it could belong to, if any.
func sweeps(entries []entry) map[*gate.Case]step {
	choices, lengths := make([][]step, len(entries)), map[sweep]int{}
	for i, e := range entries {
		choices[i] = e.steps()
		for _, s := range choices[i] {
			lengths[s.sweep]++
		}
	}
	chosen, members := map[*gate.Case]step{}, map[sweep]int{}
	for i, e := range entries {
		var best step
		for _, s := range choices[i] {
			if s.among = lengths[s.sweep]; s.among > best.among {
				best = s
			}
		}
		if best.among > 1 {
			chosen[e.Case] = best
			members[best.sweep]++
		}
	}
	for c, s := range chosen {
		if s.among = members[s.sweep]; s.among > 1 {
			chosen[c] = s
		} else {
			delete(chosen, c)
		}
	}
	return chosen
}

func (e entry) steps() (steps []step) {
	if len(e.Name) > 300 { // each step holds a copy
		return nil
	}
	parts := strings.Split(e.Name, "/")
	for i := 1; i < len(parts); i++ {
		if match := numeric.FindStringSubmatch(parts[i]); match != nil {
			size, _ := strconv.ParseFloat(match[2], 64) // digits
			parts[i] = match[1] + "*"
			steps = append(steps, step{sweep: sweep{strings.Join(parts, "/"), e.where, strings.TrimRight(match[1], "=_-")}, part: match[0], size: size})
			parts[i] = match[0]
		}
	}
	return steps
}

// groups gathers the entries of each sweep where its first one stands.
func groups(entries []entry, steps map[*gate.Case]step) (all [][]entry) {
	places := map[sweep]int{}
	for _, e := range entries {
		s, inSweep := steps[e.Case]
		if i, seen := places[s.sweep]; inSweep && seen {
			all[i] = append(all[i], e)
			continue
		}
		places[s.sweep], all = len(all), append(all, []entry{e})
	}
	return all
}

func bySize(group []entry, steps map[*gate.Case]step) {
	slices.SortStableFunc(group, func(a, b entry) int { return cmp.Compare(steps[a.Case].size, steps[b.Case].size) })
}
