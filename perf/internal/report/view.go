package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
	"github.com/kernelgate/kernelgate/perf/internal/tools/fleet"
)

// A View is what the formats show of any command's report. Its texts are as the
// users' files had them: each format escapes them in its own way.
type View struct {
	report   *gate.Report
	word     string   // the verdict
	summary  string   // follows the word
	scope    string   // a second line; it may be empty
	facts    []string // what was measured, against what, and by which limits
	sides    [2]string
	entries  []entry // worst first
	edits    []entry // likewise
	sections []section
	classes  []fleet.Class
	json     func() any
	// brief says that a terminal gets the sections instead of a table of every case.
	brief  bool
	colour bool
}

// An entry is a case, and a label that tells it from the others.
type entry struct {
	*gate.Case
	where string // follows the name
}

// A section is a list of findings that only some commands have.
type section struct {
	title   string
	items   []item
	few     int  // that a terminal shows
	failing bool // each item fails the run
	digest  bool // it repeats cases, for a brief page
}

type item struct {
	Text    string
	Details []string
}

func (s *section) add(texts ...string) {
	for _, text := range texts {
		s.items = append(s.items, item{Text: text})
	}
}

func listOf(title string, texts []string) section {
	s := section{title: title, few: 10}
	s.add(texts...)
	return s
}

// headingLength is the bytes of a side's name that a column has room for.
const headingLength = 12

// Of presents the report of check, compare or ab.
func Of(r *gate.Report) *View {
	v := &View{
		report: r, word: string(r.Verdict), summary: join("; ", counts(r), promise(r), unrecorded(r)), entries: worstFirst(r.Cases, false),
		sides: [2]string{cmp.Or(r.Sides[0], "baseline"), cmp.Or(r.Sides[1], "now")},
		facts: facts(r, setupsOf(r)),
		json:  func() any { return newJSONReport(r) },
	}
	long := max(len(v.sides[0]), len(v.sides[1])) > headingLength
	if r.Paired {
		v.scope = fmt.Sprintf("%s in turns with %s", v.sides[1], v.sides[0])
	} else if long {
		v.scope = v.sides[1] + " against " + v.sides[0]
	}
	if long {
		v.sides = [2]string{"old", "new"}
	}
	if r.Edits != nil {
		v.edits = worstFirst(r.Edits.Cases, true)
	}
	return v
}

func (v *View) headline() string { return join("  ", strings.ToUpper(v.word), v.summary) }

// findings are the sections for a format that has a table of the cases.
func (v *View) findings() []section {
	return slices.DeleteFunc(slices.Clone(v.sections), func(s section) bool { return s.digest || len(s.items) == 0 })
}

func counts(r *gate.Report) (line string) {
	var parts []string
	for _, v := range gate.Verdicts {
		if n := r.Count(v); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, v))
		}
		if n := r.Undecided(); n > 0 && v == gate.Noisy {
			parts[len(parts)-1] += fmt.Sprintf(" (%d undecided)", n)
		}
	}
	return join(" ", around(plural.Count(len(r.Cases), "case")+": ", strings.Join(parts, ", "), ""), around("(a subset: ", r.Subset, ")"))
}

// promise is what a pass has shown. It is empty for another verdict, unless that has shown nothing.
func promise(r *gate.Report) string {
	upper, known := r.Upper()
	measured := slices.ContainsFunc(r.Cases, func(c gate.Case) bool { return c.Comparison != nil && c.Basis != gate.SameBuild })
	switch {
	case r.JustRecorded:
		return "this run recorded the baseline, so it compared the code with itself"
	case r.Verdict != gate.Pass || !known:
		return ""
	case !measured:
		return "the very same binary recorded the baseline"
	case upper <= 0:
		return "no case is slower"
	}
	return fmt.Sprintf("no case is more than %.0f%% slower", math.Ceil(100*upper-1e-9))
}

func unrecorded(r *gate.Report) string {
	if r.Unrecorded == 0 {
		return ""
	}
	return "the baseline lacks " + plural.Count(r.Unrecorded, "case") + " of the quick suite, which nothing gates"
}

// worstFirst sorts by verdict, and slower cases by their change. It names a
// package or a class only where that tells cases apart.
func worstFirst(cases []gate.Case, withClass bool) []entry {
	packages, ambiguous := map[string]string{}, map[string]bool{}
	for _, c := range cases {
		if pkg, seen := packages[c.Name]; seen && pkg != c.Pkg {
			ambiguous[c.Name] = true
		}
		packages[c.Name], withClass = c.Pkg, withClass || c.Class != cases[0].Class
	}
	entries := make([]entry, len(cases))
	for i, c := range cases {
		e := entry{&cases[i], around(" on ", c.Place.String(), "")}
		if ambiguous[c.Name] {
			e.where = " (" + cmp.Or(c.Pkg, "no pkg") + ")" + e.where
		}
		if withClass {
			e.where += around(" in ", c.Class, "")
		}
		entries[i] = e
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(b.doubt(), a.doubt()), cmp.Compare(b.loss(), a.loss()))
	})
	return entries
}

func (e entry) label() string { return e.Name + e.where }
func (e entry) word() string  { return string(e.Verdict) }
func (e entry) rank() int     { return slices.Index(gate.Verdicts, e.Verdict) }

func (e entry) loss() float64 {
	if e.Comparison != nil && (e.Verdict == gate.Slower || e.Verdict == gate.Waived) {
		return e.Change
	}
	return 0
}

// doubt is the most that an undecided case may be slower, and -1 for any other.
func (e entry) doubt() float64 {
	if e.Undecided {
		return e.High
	}
	return -1
}

func (e entry) item() item {
	return item{fmt.Sprintf("%-7s %s", e.Verdict, e.label()), present(e.sentence(), e.remark(), around("$ ", e.Repeat, ""))}
}

// edit says what a change did to the row of a baseline.
func (e entry) edit() string {
	switch {
	case e.Verdict == gate.New:
		return "added"
	case e.Verdict == gate.Missing && len(e.After.Values) == 0 && e.Latest == nil:
		return "removed"
	case e.Verdict == gate.Slower || e.Verdict == gate.Faster:
		return string(e.Verdict)
	}
	return "changed"
}

// editsLine sums up a change's edits, or is empty.
func (v *View) editsLine() string {
	edits := v.report.Edits
	if edits == nil {
		return ""
	}
	tally := map[string]int{}
	for _, e := range v.edits {
		tally[e.edit()]++
	}
	var kinds []string
	for _, kind := range []string{"slower", "removed", "changed", "faster", "added"} {
		if tally[kind] > 0 {
			kinds = append(kinds, fmt.Sprintf("%d %s", tally[kind], kind))
		}
	}
	parts := around(plural.Count(len(v.edits), "baseline row")+" (", strings.Join(kinds, ", "), ")")
	if len(edits.Others) > 0 {
		parts = join(" and ", parts, plural.Count(len(edits.Others), "other edit"))
	}
	return fmt.Sprintf("This change edits the baselines or the policy%s. The verdict uses those of %s", around(": ", parts, ""), edits.Base)
}

// editList has the edits to the policy, then the rows.
func (v *View) editList() section {
	s := section{title: v.editsLine(), few: 20}
	if v.report.Edits != nil {
		s.add(v.report.Edits.Others...)
	}
	for _, e := range v.edits {
		s.items = append(s.items, item{fmt.Sprintf("%-7s %s", e.edit(), e.label()), present(e.sentence(), e.Reason)})
	}
	return s
}
