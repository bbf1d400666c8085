package formats

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

var (
	implInName  = regexp.MustCompile(`^GEMM/impl=\w+`)
	worldInName = regexp.MustCompile(`/ranks=\w+/nodes=\w+`)
)

// A likeness is a way in which an imported case's name may differ from ours.
type likeness struct {
	applies func(name string) bool
	blur    func(name string) string
}

func always(string) bool { return true }

func withoutLauncher(name string) string { return strings.Replace(name, "/launcher=mpi", "", 1) }

func withoutWorld(name string) string { return worldInName.ReplaceAllString(withoutLauncher(name), "") }

// likenesses go from the closest to the loosest. None minds the pkg line.
var likenesses = []likeness{
	{always, func(name string) string { return name }},
	{always, withoutLauncher},
	{implInName.MatchString, func(name string) string { return implInName.ReplaceAllString(name, "GEMM") }},
	{func(name string) bool { return strings.Contains(name, unknownNodes) || gridName.MatchString(name) }, withoutWorld},
	{gridName.MatchString, func(name string) string { return strings.TrimSuffix(withoutWorld(name), "/impl=cublas") }},
}

// LineUp is result.Align for sides of which either may be imported. An imported
// case takes the name of the other side's only selected case that is like it. The
// notes say where that was done, and what the files leave open.
func LineUp(before, after *result.Set, selected func(*result.Case) bool) (alignedBefore, alignedAfter *result.Set, notes []string) {
	before, after, notes = result.Align(before, after)
	if len(before.Settings(result.ImportedFrom))+len(after.Settings(result.ImportedFrom)) == 0 {
		return before, after, notes
	}
	l := liner{selected, map[string]int{}}
	notes = append(notes, Caveats(before, after)...)
	after = l.rename(after, before)
	before = l.rename(before, after)
	for _, change := range slices.Sorted(maps.Keys(l.changes)) {
		notes = append(notes, fmt.Sprintf("for %d of the imported cases, %s", l.changes[change], change))
	}
	setApart(before, after)
	if len(after.Settings(result.ImportedFrom)) == 0 {
		kept := before.Filter(func(c *result.Case) bool { return after.Find(c.ID) != nil || !HasNoBuiltinCase(c) })
		if n := len(before.Cases) - len(kept.Cases); n > 0 {
			before, notes = kept, append(notes, fmt.Sprintf("%d of the log's cases are in place or of size 0, which kernelgate does not measure, and were not expected", n))
		}
	}
	return before, after, notes
}

// HasNoBuiltinCase reports whether a case is a log's row that no run of ours has, and did not fail.
func HasNoBuiltinCase(c *result.Case) bool {
	return c.Imported() && c.Failure == "" && (strings.HasSuffix(c.Name, inPlace) || strings.Contains(c.Name, "/bytes=0/"))
}

type liner struct {
	selected func(*result.Case) bool
	changes  map[string]int
}

// rename returns side with its imported cases under the names that other has.
func (l liner) rename(side, other *result.Set) *result.Set {
	partners, taken := map[result.ID]*result.Case{}, map[result.ID]bool{}
	for _, like := range likenesses {
		loose, free := map[string][]*result.Case{}, map[string][]*result.Case{}
		for _, c := range side.Cases {
			if _, settled := partners[c.ID]; !settled && (other.Find(c.ID) == nil || !l.selected(c)) && c.Imported() && like.applies(c.Name) {
				loose[like.blur(c.Name)] = append(loose[like.blur(c.Name)], c)
			}
		}
		for _, c := range other.Cases {
			if len(loose) > 0 && side.Find(c.ID) == nil && !taken[c.ID] && l.selected(c) {
				free[like.blur(c.Name)] = append(free[like.blur(c.Name)], c)
			}
		}
		for key, ours := range loose {
			switch theirs := free[key]; {
			case len(ours) == 1 && len(theirs) == 1:
				partners[ours[0].ID], taken[theirs[0].ID] = theirs[0], true
				l.changes[difference(ours[0].ID, theirs[0].ID)]++
			case len(theirs) > 0:
				for _, c := range ours {
					partners[c.ID] = nil
					l.changes["several cases would fit, so none was taken; narrow the sides with --bench, or give --world"]++
				}
			}
		}
	}
	out := side.Filter(func(*result.Case) bool { return false })
	for _, c := range side.Cases {
		renamed := *c
		if partner := partners[c.ID]; partner != nil {
			renamed.ID, renamed.Samples = partner.ID, retimed(c, partner)
		}
		*out.Case(renamed.ID) = renamed
	}
	return out
}

func difference(own, other result.ID) string {
	only := func(a, b string) string {
		return strings.Join(slices.DeleteFunc(strings.Split(a, "/"), func(key string) bool { return slices.Contains(strings.Split(b, "/"), key) }), "/")
	}
	switch was, is := only(own.Name, other.Name), only(other.Name, own.Name); {
	case was != "" && is != "":
		return was + " was lined up with " + is
	case was+is != "":
		return was + is + " was ignored"
	}
	return "the pkg line was ignored"
}

// retimed gives a table's rate the time that it would mean on the partner's ranks.
func retimed(c, partner *result.Case) []result.Sample {
	world := comm.WorldOf(partner.Name)
	if world.Ranks == 0 || !strings.Contains(c.Name, unknownNodes) {
		return c.Samples
	}
	samples := slices.Clone(c.Samples)
	adam, halo := adamName.FindStringSubmatch(c.Name), haloName.FindStringSubmatch(c.Name)
	for i, s := range samples {
		if ns, ok := s.Get(result.Time); ok && adam != nil {
			ranks, _ := strconv.Atoi(adam[4]) // they are digits
			rest := slices.DeleteFunc(slices.Clone(s.Values), func(v result.Value) bool { return v.Unit == result.Time })
			samples[i].Values = append(rest, value(ns*allreduceFactor(world.Ranks)/allreduceFactor(ranks), result.Time))
		} else if rate, rated := s.Get(result.ByteRate); rated && !ok && halo != nil {
			bytes := 2 * numbers(halo[1:2])[0] * int64(world.Ranks) / int64(world.Nodes)
			samples[i].Values = timed([]result.Value{value(rate, result.ByteRate)}, float64(bytes))
		}
	}
	return samples
}

func unnamedOp(c *result.Case) string {
	rest, ok := strings.CutPrefix(c.Name, "Collective/op="+result.Unknown)
	if number, _, _ := strings.Cut(rest, "/"); ok {
		return result.Unknown + number
	}
	return ""
}

// setApart keeps unnamed tests from comparing if their bandwidths show them to be
// of different collectives.
func setApart(before, after *result.Set) {
	votes := map[string]int{}
	for _, is := range after.Cases {
		was := before.Find(is.ID)
		if unnamedOp(is) == "" || was == nil || len(was.Samples) == 0 || len(is.Samples) == 0 {
			continue
		}
		rates := func(c *result.Case) (algbw, busbw float64) {
			algbw, _ = c.Samples[0].Get(result.AlgRate)
			busbw, _ = c.Samples[0].Get(result.BusRate)
			return algbw, busbw
		}
		oldAlg, oldBus := rates(was)
		if algbw, busbw := rates(is); oldAlg >= 1 && algbw >= 1 {
			if votes[unnamedOp(is)]--; contradicts(algbw, busbw, oldBus/oldAlg) {
				votes[unnamedOp(is)] += 2
			}
		}
	}
	for _, c := range after.Cases {
		if votes[unnamedOp(c)] > 0 {
			c.Skip = "the logs are of different collectives: their busbw is another multiple of algbw"
		}
	}
}

var caveats = map[Kind]string{
	USQCD:     "Grid's rates are a node's, but for GEMM, which is one rank's and its BLAS library's; times are worked out from them",
	Adam:      "the Adam table has bus bandwidth, of 64 ranks unless --world says otherwise; times are worked out from it",
	Grid:      "the grid search was taken to be of DistIR's published model, " + gridModel,
	Telemetry: "telemetry is never gated; kernelgate fleet judges it",
	SMI:       "telemetry is never gated; kernelgate fleet judges it",
}

// Caveats say what was assumed of imported cases.
func Caveats(sets ...*result.Set) (notes []string) {
	for _, set := range sets {
		kinds := set.Settings(result.ImportedFrom)
		for _, kind := range kinds {
			notes = append(notes, caveats[Kind(kind)])
		}
		if len(kinds) > 0 && slices.Contains(set.Settings(result.Device), result.Unknown) {
			notes = append(notes, "an imported file does not name its hardware")
		}
		if len(set.Settings(layoutKey)) > 0 && slices.ContainsFunc(set.Cases, func(c *result.Case) bool { return haloName.MatchString(c.Name) }) {
			notes = append(notes, "an old Grid file counts a halo's packets one way, so those rates were doubled")
		}
		if slices.ContainsFunc(set.Cases, func(c *result.Case) bool { return unnamedOp(c) != "" }) {
			notes = append(notes, "a log does not name its collective, so it lines up only with another such log, which is taken to be of the same; name it with --collective")
		}
	}
	slices.Sort(notes)
	return slices.DeleteFunc(slices.Compact(notes), func(note string) bool { return note == "" })
}
