package result

import (
	"regexp"
	"slices"
	"strings"
)

// go test appends -N to every name unless GOMAXPROCS is 1.
var procsSuffix = regexp.MustCompile(`-[1-9][0-9]{0,3}$`)

// suffixes gives, by package, the -N that all of its names end in. Where they
// differ (-cpu 1,4, or size-64 beside size-128) the endings are part of the
// names, and the package has none.
func (s *Set) suffixes() map[string]string {
	suffixes := map[string]string{}
	for _, c := range s.Cases {
		if common, seen := suffixes[c.Pkg]; seen && strings.HasSuffix(c.Name, common) {
			continue
		}
		suffix := procsSuffix.FindString(c.Name)
		if common, seen := suffixes[c.Pkg]; seen && common != suffix {
			suffix = ""
		}
		suffixes[c.Pkg] = suffix
	}
	return suffixes
}

func (s *Set) without(suffixes map[string]string) *Set {
	return s.of(s.Cases, func(id ID) ID { return ID{id.Pkg, strings.TrimSuffix(id.Name, suffixes[id.Pkg])} })
}

// Unsuffixed returns the set without go test's -N suffixes.
func (s *Set) Unsuffixed() *Set { return s.without(s.suffixes()) }

// Align removes -N suffixes so that runners with different core counts compare.
// A lone size-64 looks like a suffix too, so for each package it drops the
// suffix from whichever sides make the most names match. Where a lone name was
// matched with one that ends differently, doubts says so.
func Align(before, after *Set) (alignedBefore, alignedAfter *Set, doubts []string) {
	was, is := before.suffixes(), after.suffixes()
	type choice struct{ before, after bool }
	choices := []choice{{true, true}, {false, true}, {true, false}, {false, false}}
	matches := map[string]map[choice]int{}
	for _, c := range before.Cases {
		if was[c.Pkg] == "" && is[c.Pkg] == "" {
			continue
		}
		if matches[c.Pkg] == nil {
			matches[c.Pkg] = map[choice]int{}
		}
		for _, drop := range choices {
			id := c.ID
			if drop.before {
				id.Name = strings.TrimSuffix(id.Name, was[c.Pkg])
			}
			if drop.after {
				id.Name += is[c.Pkg]
			}
			if after.Find(id) != nil {
				matches[c.Pkg][drop]++
			}
		}
	}
	for pkg, counts := range matches {
		best := choices[0]
		if was[pkg] != is[pkg] && counts[choice{}] > 0 {
			best = choice{} // one side has several suffixes, and the other has one of them
		}
		for _, drop := range choices {
			if counts[drop] > counts[best] {
				best = drop
			}
		}
		if !best.before {
			delete(was, pkg)
		}
		if !best.after {
			delete(is, pkg)
		}
		if counts[best] == 1 && was[pkg] != is[pkg] && was[pkg] != "" && is[pkg] != "" {
			doubts = append(doubts, "the endings "+was[pkg]+" and "+is[pkg]+" were taken for go test's core counts, and ignored")
		}
	}
	slices.Sort(doubts)
	return before.without(was), after.without(is), slices.Compact(doubts)
}
