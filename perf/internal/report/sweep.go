package report

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/casename"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// A sweep is cases whose names differ only in one number, such as Copy/bytes=1024 and
// Copy/bytes=4096. Markdown lists them together, and HTML plots them.
type sweep struct {
	pattern   string // their name with * for the number: "Copy/bytes=*"
	qualifier string // of their entries
	key       string // of the number: "bytes"; may be empty
}

func (s sweep) label() string { return s.pattern + s.qualifier }

// A sweepMember is one case's place in a sweep.
type sweepMember struct {
	sweep
	length int     // how many cases the sweep has
	field  string  // the part of the name that varies: "bytes=1024"
	size   float64 // its number
}

// sweeps has the cases that belong to a sweep.
type sweeps map[*gate.Case]sweepMember

// findSweeps puts each case into the longest sweep that it could belong to, if there is one.
func findSweeps(entries []entry) sweeps {
	// A name with several numbers is a candidate for as many sweeps.
	candidates := make([][]sweepMember, len(entries))
	possibleLengths := map[sweep]int{}
	for i, e := range entries {
		candidates[i] = e.possibleSweeps()
		for _, candidate := range candidates[i] {
			possibleLengths[candidate.sweep]++
		}
	}

	found := sweeps{}
	lengths := map[sweep]int{}
	for i, e := range entries {
		var best sweepMember
		longest := 0
		for _, candidate := range candidates[i] {
			if length := possibleLengths[candidate.sweep]; length > longest {
				best = candidate
				longest = length
			}
		}
		if longest > 1 {
			found[e.Case] = best
			lengths[best.sweep]++
		}
	}

	// A case is left alone in its sweep if all the others went to longer ones.
	for c, member := range found {
		member.length = lengths[member.sweep]
		if member.length > 1 {
			found[c] = member
		} else {
			delete(found, c)
		}
	}
	return found
}

// numberedField matches a field of a name that ends in a number: "n=8", "size-8", "k8" or "8".
var numberedField = regexp.MustCompile(`^(\w+[=_-]|[a-zA-Z]*)(\d{1,18})$`)

// possibleSweeps returns a member, without its length, for each number in the case's name.
func (e entry) possibleSweeps() []sweepMember {
	if len(e.Name) > 300 { // each member holds a copy of the name
		return nil
	}
	var members []sweepMember
	parts := casename.Name(e.Name).Parts()
	for i := 1; i < len(parts); i++ {
		match := numberedField.FindStringSubmatch(parts[i])
		if match == nil {
			continue
		}
		prefix := match[1]
		size, _ := strconv.ParseFloat(match[2], 64) // it is all digits
		pattern := slices.Clone(parts)
		pattern[i] = prefix + "*"
		s := sweep{
			pattern:   strings.Join(pattern, "/"),
			qualifier: e.qualifier,
			key:       strings.TrimRight(prefix, "=_-"),
		}
		members = append(members, sweepMember{sweep: s, field: parts[i], size: size})
	}
	return members
}

// group gathers the entries of each sweep at the place of its first one. Any other entry
// is a group by itself.
func (s sweeps) group(entries []entry) [][]entry {
	var groups [][]entry
	indices := map[sweep]int{} // into groups
	for _, e := range entries {
		member, inSweep := s[e.Case]
		if i, seen := indices[member.sweep]; inSweep && seen {
			groups[i] = append(groups[i], e)
			continue
		}
		indices[member.sweep] = len(groups)
		groups = append(groups, []entry{e})
	}
	return groups
}

func (s sweeps) sortBySize(group []entry) {
	slices.SortStableFunc(group, func(a, b entry) int { return cmp.Compare(s[a.Case].size, s[b.Case].size) })
}
