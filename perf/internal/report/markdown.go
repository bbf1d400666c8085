package report

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// GitHub refuses a comment of more than 65,536 characters. The rest is for
// whatever posts it.
const markdownLimit = 60_000

var emoji = map[gate.Verdict]string{gate.Pass: "✅", gate.Regression: "❌", gate.Incomplete: "❓"}

// asMarkdown gives each list a fixed share of the limit, and the cases what remains.
func (v *View) asMarkdown() ([]byte, error) {
	top := fmt.Sprintf("## %s %s%s\n\n", emoji[v.report.Verdict], capital(v.word), around(" · ", prose(v.summary), ""))
	top += around("", prose(v.scope), "\n\n") + around("> [!WARNING]\n> ", prose(v.editsLine()), ".\n\n")
	top += markdownList(listOf("", v.report.Obstacles), "")
	top += markdownPrediction(v.report.Impact) + markdownFacts(v.facts)
	var findings, edits string
	for _, s := range v.findings() {
		if list := markdownList(s, "### "+s.title+"\n\n"); s.failing {
			top += list
		} else {
			findings += list
		}
	}
	if v.report.Edits != nil {
		rows := table{sides: [2]string{v.report.Edits.Base, "this change"}, steps: sweeps(v.edits), verdict: entry.edit}
		edits, _ = fit(6000, len(v.edits), func(n int) string { return rows.markdown(v.edits[:n]) })
		edits = "### Edits to the baselines and the policy\n\n" + markdownList(listOf("", v.report.Edits.Others), "") + edits
	}
	end := v.markdownMatrices() + markdownList(listOf("", v.report.Notes), "**Notes**\n\n")
	urgent, rest := v.markdownCases(markdownLimit - len(top) - len(findings) - len(edits) - len(end) - 100)
	return []byte(strings.TrimRight(top+urgent+findings+edits+rest+end, "\n") + "\n"), nil
}

func markdownFacts(facts []string) string {
	var lines []string
	for _, fact := range facts {
		lines = append(lines, prose(fact))
	}
	return around("", strings.Join(lines, "\\\n"), "\n\n") // a backslash breaks the line
}

// markdownCases shows no case while a worse one is left out.
func (v *View) markdownCases(room int) (urgent, folded string) {
	const mostOpen, frames = 20, 2000 // the bytes of every title and count
	rows := table{sides: v.sides, steps: sweeps(v.entries), verdict: entry.word}
	remaining := v.entries
	room -= frames
	take := func(most int, verdicts ...gate.Verdict) (text string, n int) {
		for n < min(len(remaining), most) && slices.Contains(verdicts, remaining[n].Verdict) {
			n++
		}
		chosen := remaining[:n]
		text, whole := fit(room, n, func(n int) string { return rows.markdown(chosen[:n]) })
		if room, remaining = room-len(text), remaining[n:]; !whole {
			room = 0
		}
		return text, n
	}
	for _, kind := range []struct {
		title    string
		verdicts []gate.Verdict
	}{{"Regressions", []gate.Verdict{gate.Failed, gate.Slower}}, {"Missing", []gate.Verdict{gate.Missing}}, {"Waived", []gate.Verdict{gate.Waived}}} {
		open, _ := take(mostOpen, kind.verdicts...)
		more, n := take(len(remaining), kind.verdicts...)
		urgent += around("### "+kind.title+"\n\n", open, "") + fold(fmt.Sprintf("%d more", n), more)
	}
	undecided := 0
	for undecided < len(remaining) && remaining[undecided].Undecided {
		undecided++
	}
	open, shown := take(min(undecided, mostOpen), gate.Noisy)
	more, n := take(undecided-shown, gate.Noisy)
	urgent += around("### Undecided\n\n", open, "") + fold(fmt.Sprintf("%d more", n), more)
	rows.verdict = func(entry) string { return "" } // the title has it
	for _, verdict := range gate.Verdicts {
		text, n := take(len(remaining), verdict)
		folded += fold(capital(string(verdict))+": "+plural.Count(n, "case"), text)
	}
	return urgent, folded
}

func fold(title, text string) string {
	return around("<details><summary>"+title+"</summary>\n\n", text, "</details>\n\n")
}

// fit renders as many of n things as there is room for, and then counts the others.
func fit(room, n int, render func(n int) string) (text string, whole bool) {
	const most = 2000 // more never fit
	shown := sort.Search(min(n, most), func(i int) bool {
		next := string(escape.Commands([]byte(render(i+1)), escape.Backslash))
		if len(next) <= room {
			text = next
		}
		return len(next) > room
	})
	if shown < n {
		text += fmt.Sprintf("_%d more left out; the JSON report has them all._\n\n", n-shown)
	}
	return text, shown == n
}

func markdownList(s section, heading string) string {
	text, _ := fit(4000, len(s.items), func(n int) string {
		var list strings.Builder
		for _, one := range s.items[:n] {
			list.WriteString("- " + prose(one.Text) + "\n")
			for _, detail := range one.Details {
				list.WriteString("  - " + prose(detail) + "\n")
			}
		}
		return list.String() + "\n"
	})
	return around(heading, text, "")
}

func (v *View) markdownMatrices() string {
	var blocks []string
	text, _ := fit(12_000, len(v.classes), func(n int) string {
		for _, class := range v.classes[min(len(blocks), n):n] {
			var p page
			p.matrix(v.report, class)
			blocks = append(blocks, fenced("text", strings.Split(strings.TrimSuffix(p.String(), "\n"), "\n")))
		}
		return strings.Join(blocks[:n], "")
	})
	return fold("Cases by devices", text)
}

// A table shows cases with each sweep under one heading, and then their commands.
type table struct {
	sides   [2]string
	steps   map[*gate.Case]step
	verdict func(entry) string
}

func (t table) markdown(entries []entry) string {
	grid := [][]string{{" ", "case", "change", "95% interval", "machine", prose(clip(t.sides[0], 40)), prose(clip(t.sides[1], 40)), "remark"}}
	var commands []string
	for _, group := range groups(entries, t.steps) {
		if s := t.steps[group[0].Case]; len(group) > 1 {
			var worst string
			if group[0].loss() != 0 {
				worst = "up to **" + percent(group[0].Change) + "**"
			}
			bySize(group, t.steps)
			grid = append(grid, []string{"", fmt.Sprintf("%s, %d of %d sizes", code(s.pattern+s.where), len(group), s.among), worst, "", "", "", "", ""})
		}
		for _, e := range group {
			name, f := code(e.label()), e.figures()
			if len(group) > 1 {
				name = "↳ " + code(t.steps[e.Case].part)
			}
			if e.loss() != 0 {
				f.Change = "**" + f.Change + "**"
			}
			grid = append(grid, []string{t.verdict(e), name, f.Change, f.Interval, f.Machine, prose(f.Old), prose(f.New), prose(e.remark())})
			commands = append(commands, command(e.Repeat))
		}
	}
	var text strings.Builder
	for i, row := range withoutEmptyColumns(grid) {
		for _, cell := range row {
			text.WriteString("| " + pipes.Replace(cell) + " ")
		}
		if text.WriteString("|\n"); i == 0 {
			text.WriteString(strings.Repeat("| --- ", len(row)) + "|\n")
		}
	}
	return text.String() + "\n" + around("To measure again:\n\n", fenced("sh", slices.Compact(present(commands...))), "")
}
