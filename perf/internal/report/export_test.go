package report

import "slices"

// The tests are in package report_test, so that they can show the views of the tools too.
// This file gives them what they need from inside.

const (
	MarkdownLimit  = markdownLimit
	MaxAnnotations = maxAnnotations
)

// Enlarge repeats everything that a view lists. The view must have edits.
func Enlarge(v *View) {
	const times = 16
	r := v.report
	r.Obstacles = slices.Repeat(r.Obstacles, times)
	r.Notes = slices.Repeat(r.Notes, times)
	r.Edits.Others = slices.Repeat(r.Edits.Others, times)
	v.edits = slices.Repeat(v.edits, times)
	v.Matrices = slices.Repeat(v.Matrices, times)
	for i, s := range v.Sections {
		v.Sections[i].Items = slices.Repeat(s.Items, times)
	}
	v.entries = slices.Repeat(v.entries, 4)
	slices.SortStableFunc(v.entries, func(a, b entry) int { return a.verdictOrder() - b.verdictOrder() })
}
