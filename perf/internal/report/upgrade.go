package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
	"github.com/kernelgate/kernelgate/perf/internal/tools/upgrade"
)

// OfUpgrade presents the page for a change ticket.
func OfUpgrade(r *upgrade.Report) *View {
	v := Of(&r.Report)
	v.json, v.brief, v.word = func() any { return newJSONUpgrade(r) }, true, r.Decision()
	v.sides = [2]string{cmp.Or(r.Sides[0], "before"), cmp.Or(r.Sides[1], "after")}
	v.summary, v.scope = fmt.Sprintf("driver %s to %s, on %s of %s", r.From, r.To, plural.Count(r.GPUs, "device"), plural.Count(r.Hosts, "host")), v.summary
	digest := func(title string, few int, verdicts ...gate.Verdict) section {
		s := section{title: title, few: few, digest: true}
		for _, e := range v.entries {
			if slices.Contains(verdicts, e.Verdict) || e.Undecided && slices.Contains(verdicts, gate.Missing) {
				s.items = append(s.items, e.item())
			}
		}
		return s
	}
	confounders := section{title: "Confounders: what changed besides the driver", few: 20}
	for _, c := range r.Confounders {
		confounders.add(confounder(c, r.GPUs))
	}
	registers := section{title: "Registers that the JIT gives a thread", few: 10}
	for _, change := range r.Registers {
		registers.add(fmt.Sprintf("%s: %d, was %d", change.Kernel, change.New, change.Old))
	}
	attempts := section{title: "Attempts, which are judged together", few: 20}
	for _, a := range r.Attempts {
		attempts.add(attempt(a, r.GPUs))
	}
	v.sections = []section{
		digest("Regressions", 20, gate.Failed, gate.Slower), digest("Not cleared", 10, gate.Missing), digest("Waived", 10, gate.Waived),
		attempts, confounders, registers,
	}
	return v
}

func attempt(a upgrade.Attempt, gpus int) string {
	text := fmt.Sprint("attempt ", a.Number)
	if gpus > 1 {
		text += " on " + a.String()
	}
	text += fmt.Sprintf(", %s with driver %s: %s", plural.Count(a.Cases, "case"), a.Driver, a.Decision())
	return text + around(" (", a.Worst, ")") + around("; it does not count, as ", a.SetAside, "")
}

func confounder(c upgrade.Confounder, gpus int) string {
	var places []string
	for _, place := range c.Places {
		places = append(places, place.String())
	}
	text := fmt.Sprintf("%s: %s, was %s", c.Key, c.New, c.Old)
	if c.New == c.Old {
		text = fmt.Sprintf("%s: %s on both sides", c.Key, c.New)
	}
	if len(places) < gpus {
		text += ", on " + gate.Some(places, 2)
	}
	if c.Accepted {
		text += " (accepted)"
	} else if !c.Blocks {
		text += " (cannot move the numbers)"
	}
	return text
}

type (
	jsonUpgrade struct {
		jsonReport
		Decision    string               `json:"decision"`
		Driver      jsonChange           `json:"driver"`
		Attempts    []jsonUpgradeAttempt `json:"attempts"`
		Confounders []jsonConfounder     `json:"confounders"`
		Registers   []jsonRegisters      `json:"registers"`
	}
	jsonChange struct {
		Old string `json:"old"`
		New string `json:"new"`
	}
	jsonUpgradeAttempt struct {
		Attempt int `json:"attempt"`
		jsonPlace
		Driver   string `json:"driver"`
		Decision string `json:"decision"`
		SetAside string `json:"set_aside,omitempty"`
	}
	jsonConfounder struct {
		Key string `json:"key"`
		jsonChange
		Blocks  bool        `json:"blocks"`
		Devices []jsonPlace `json:"devices"`
	}
	jsonRegisters struct {
		Kernel string `json:"kernel"`
		Old    int    `json:"old"`
		New    int    `json:"new"`
	}
)

func newJSONUpgrade(r *upgrade.Report) jsonUpgrade {
	out := jsonUpgrade{newJSONReport(&r.Report), r.Decision(), jsonChange{r.From, r.To}, []jsonUpgradeAttempt{}, []jsonConfounder{}, []jsonRegisters{}}
	for _, a := range r.Attempts {
		out.Attempts = append(out.Attempts, jsonUpgradeAttempt{a.Number, jsonPlace(a.Place), a.Driver, a.Decision(), a.SetAside})
	}
	for _, c := range r.Confounders {
		one := jsonConfounder{Key: c.Key, jsonChange: jsonChange{c.Old, c.New}, Blocks: c.Blocks && !c.Accepted}
		for _, place := range c.Places {
			one.Devices = append(one.Devices, jsonPlace(place))
		}
		out.Confounders = append(out.Confounders, one)
	}
	for _, change := range r.Registers {
		out.Registers = append(out.Registers, jsonRegisters(change))
	}
	return out
}
