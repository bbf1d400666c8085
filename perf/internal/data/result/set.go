package result

import (
	"cmp"
	"maps"
	"slices"
)

// A Set is the cases of one run, file or baseline. The zero value is empty.
type Set struct {
	Cases []*Case // in order of first appearance
	// Better holds declared directions, Higher or Lower, by unit.
	Better map[string]string
	// Aborted says why the run is known not to have finished; else it is empty.
	Aborted string
	// Lost are the rows that a baseline was recorded with, and no longer has.
	Lost []LostRow
	byID map[ID]*Case
}

// A LostRow is what a baseline still knows of a row that has gone from its files. It is
// empty for the rows of a recording that did not list its cases.
type LostRow struct {
	Family ID // the case's ID, with the name cut down to its family
	File   string
	Key    string // the case's ID.Key
}

// Find returns a case, or nil.
func (s *Set) Find(id ID) *Case { return s.byID[id] }

// Case returns a case, and first adds it to the set if it is absent.
func (s *Set) Case(id ID) *Case {
	if c := s.byID[id]; c != nil {
		return c
	}
	if s.byID == nil {
		s.byID = map[ID]*Case{}
	}
	c := &Case{ID: id}
	s.byID[id] = c
	s.Cases = append(s.Cases, c)
	return c
}

// Names lists the names of the cases.
func (s *Set) Names() []string {
	names := make([]string, len(s.Cases))
	for i, c := range s.Cases {
		names[i] = c.Name
	}
	return names
}

// Filter returns the cases that keep accepts. They share their samples with s.
func (s *Set) Filter(keep func(*Case) bool) *Set {
	kept := slices.DeleteFunc(slices.Clone(s.Cases), func(c *Case) bool { return !keep(c) })
	return s.withCopiesOf(kept, func(id ID) ID { return id })
}

// withCopiesOf returns a set like s that holds copies of these cases. rename gives each
// copy its ID, and must not give two of them the same.
func (s *Set) withCopiesOf(cases []*Case, rename func(ID) ID) *Set {
	out := &Set{Better: maps.Clone(s.Better), Aborted: s.Aborted, Lost: s.Lost}
	if len(cases) > 0 {
		out.Cases = make([]*Case, len(cases))
		out.byID = make(map[ID]*Case, len(cases))
	}
	for i, c := range cases {
		copied := *c
		copied.ID = rename(c.ID)
		out.Cases[i] = &copied
		out.byID[copied.ID] = &copied
	}
	return out
}

// Absorb adds another set's samples, failures and skips to s.
func (s *Set) Absorb(other *Set) {
	for _, c := range other.Cases {
		mine := s.Case(c.ID)
		mine.Samples = append(mine.Samples, c.Samples...)
		mine.Failure = cmp.Or(mine.Failure, c.Failure)
		mine.Skip = cmp.Or(mine.Skip, c.Skip)
	}
	s.Declare(other.Better)
	s.Aborted = cmp.Or(s.Aborted, other.Aborted)
}

// Declare adds directions, by unit.
func (s *Set) Declare(better map[string]string) {
	if s.Better == nil {
		s.Better = map[string]string{}
	}
	maps.Copy(s.Better, better)
}

// Settings lists the distinct values that a configuration key has, sorted.
func (s *Set) Settings(key string) []string { return settings(s.Cases, key) }

// Reclass changes the class of the samples that have one. It is the only function
// that modifies a Config, so the set must not share its Configs with another set.
func (s *Set) Reclass(class string) {
	for _, c := range s.Cases {
		for _, sample := range c.Samples {
			if sample.Config[Class] != "" {
				sample.Config[Class] = class
			}
		}
	}
}
