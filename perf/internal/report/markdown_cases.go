package report

import (
	"fmt"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// maxOpenCases is how many cases a heading shows. Its others are collapsed.
const maxOpenCases = 20

// markdownCases renders the cases within room bytes. Those that need the reader's attention
// come under headings, and the others are collapsed by verdict.
func (v *View) markdownCases(room int) (urgent, others string) {
	q := &caseQueue{
		entries: v.entries,
		room:    room,
		table:   markdownTable{sides: v.Sides, sweeps: findSweeps(v.entries), word: entry.verdictWord},
	}
	urgent += q.takeUnderHeading("Regressions", q.leading(gate.Failed, gate.Slower))
	urgent += q.takeUnderHeading("Missing", q.leading(gate.Missing))
	urgent += q.takeUnderHeading("Waived", q.leading(gate.Waived))
	urgent += q.takeUnderHeading("Undecided", q.leadingUndecided())

	q.table.word = func(entry) string { return "" } // the title has the verdict
	for _, verdict := range gate.Verdicts {
		n := q.leading(verdict)
		title := capitalise(string(verdict)) + ": " + plural.Count(n, "case")
		others += collapsed(title, q.take(n))
	}
	return urgent, others
}

// A caseQueue holds the cases that are still to be rendered, worst first.
type caseQueue struct {
	entries []entry
	room    int // the bytes that are left
	table   markdownTable
}

// leading counts the cases at the head of the queue that have one of these verdicts.
func (q *caseQueue) leading(verdicts ...gate.Verdict) int {
	n := 0
	for n < len(q.entries) && slices.Contains(verdicts, q.entries[n].Verdict) {
		n++
	}
	return n
}

// leadingUndecided counts the noisy cases at the head of the queue that are undecided.
func (q *caseQueue) leadingUndecided() int {
	n := 0
	for n < len(q.entries) && q.entries[n].Verdict == gate.Noisy && q.entries[n].Undecided {
		n++
	}
	return n
}

// take removes the next n cases, and renders as many of them as fit.
func (q *caseQueue) take(n int) string {
	taken := q.entries[:n]
	q.entries = q.entries[n:]
	text, complete := fit(q.room, n, func(shown int) string { return q.table.render(taken[:shown]) })
	q.room -= len(text)
	if !complete {
		q.room = 0 // no case is shown while a worse one is left out
	}
	return text
}

func (q *caseQueue) takeUnderHeading(heading string, n int) string {
	open := min(n, maxOpenCases)
	text := wrap("### "+heading+"\n\n", q.take(open), "")
	return text + collapsed(fmt.Sprintf("%d more", n-open), q.take(n-open))
}

// A markdownTable renders cases, with those of a sweep together.
type markdownTable struct {
	sides  [2]string
	sweeps sweeps
	word   func(entry) string // for the first column
}

// render returns the table, and under it the commands that measure its cases again.
func (t markdownTable) render(entries []entry) string {
	oldSide := markdownText(clip(t.sides[0], 40))
	newSide := markdownText(clip(t.sides[1], 40))
	cells := grid{{" ", "case", "change", "95% interval", "machine", oldSide, newSide, "remark"}}
	var commands []string
	for _, group := range t.sweeps.group(entries) {
		isSweep := len(group) > 1
		if isSweep {
			cells = append(cells, t.sweepRow(group))
			t.sweeps.sortBySize(group)
		}
		for _, e := range group {
			cells = append(cells, t.caseRow(e, isSweep))
			commands = append(commands, wholeCommand(e.Repeat))
		}
	}
	commands = slices.Compact(nonEmpty(commands...))
	return cells.markdown() + wrap("To measure again:\n\n", codeBlock("sh", commands), "")
}

// sweepRow introduces some cases of one sweep, which come worst first.
func (t markdownTable) sweepRow(group []entry) []string {
	worst := group[0]
	member := t.sweeps[worst.Case]
	name := fmt.Sprintf("%s, %d of %d sizes", codeSpan(member.label()), len(group), member.length)
	var change string
	if worst.slowdown() != 0 {
		change = "up to **" + FormatChange(worst.Change) + "**"
	}
	return []string{"", name, change, "", "", "", "", ""}
}

func (t markdownTable) caseRow(e entry, inSweep bool) []string {
	name := codeSpan(e.label())
	if inSweep {
		name = "↳ " + codeSpan(t.sweeps[e.Case].field)
	}
	f := e.figures()
	if e.slowdown() != 0 {
		f.Change = "**" + f.Change + "**"
	}
	return []string{t.word(e), name, f.Change, f.Interval, f.Machine, markdownText(f.Old), markdownText(f.New), markdownText(e.remark())}
}
