package upgrade

import "github.com/kernelgate/kernelgate/perf/internal/report"

// Scripts depend on the names in these types' tags: add to them, and never change one.

type jsonReport struct {
	report.JSONReport
	Decision    string            `json:"decision"`
	Driver      report.JSONChange `json:"driver"`
	Attempts    []jsonAttempt     `json:"attempts"`
	Confounders []jsonConfounder  `json:"confounders"`
	Registers   []jsonRegisters   `json:"registers"`
}

type jsonAttempt struct {
	Attempt int `json:"attempt"`
	report.JSONPlace
	Driver   string `json:"driver"`
	Decision string `json:"decision"`
	SetAside string `json:"set_aside,omitempty"`
}

type jsonConfounder struct {
	Key string `json:"key"`
	report.JSONChange
	Blocks  bool               `json:"blocks"`
	Devices []report.JSONPlace `json:"devices"`
}

type jsonRegisters struct {
	Kernel string `json:"kernel"`
	Old    int    `json:"old"`
	New    int    `json:"new"`
}

func newJSONReport(r *Report) jsonReport {
	out := jsonReport{ // an empty list is [], not null
		JSONReport:  report.NewJSONReport(&r.Report),
		Decision:    r.Decision(),
		Driver:      report.JSONChange{Old: r.From, New: r.To},
		Attempts:    []jsonAttempt{},
		Confounders: []jsonConfounder{},
		Registers:   []jsonRegisters{},
	}
	for _, a := range r.Attempts {
		out.Attempts = append(out.Attempts, jsonAttempt{
			Attempt:   a.Number,
			JSONPlace: report.JSONPlace(a.Place),
			Driver:    a.Driver,
			Decision:  a.Decision(),
			SetAside:  a.SetAside,
		})
	}
	for _, c := range r.Confounders {
		out.Confounders = append(out.Confounders, newJSONConfounder(c))
	}
	for _, change := range r.Registers {
		out.Registers = append(out.Registers, jsonRegisters(change))
	}
	return out
}

func newJSONConfounder(c Confounder) jsonConfounder {
	out := jsonConfounder{
		Key:        c.Key,
		JSONChange: report.JSONChange{Old: c.Old, New: c.New},
		Blocks:     c.Blocks && !c.Accepted,
	}
	for _, place := range c.Places {
		out.Devices = append(out.Devices, report.JSONPlace(place))
	}
	return out
}
