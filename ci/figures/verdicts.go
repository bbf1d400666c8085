//go:build linux && cgo

package main

import (
	"encoding/json"
	"regexp"
)

// quickCases lists the quick suite, without the cases that this machine skips.
func quickCases() (names []string, err error) {
	quick, err := command("", 0, "run", "--rounds", "1")
	for _, match := range regexp.MustCompile(`(?m)^Benchmark(\S+)`).FindAllSubmatch(quick.stdout, -1) {
		names = append(names, string(match[1]))
	}
	return names, err
}

type judged struct {
	Name, Verdict string
	Change        float64
}

// judge runs a command that gives a verdict. Having none is an error.
func judge(setting string, args ...string) (outcome, []judged, error) {
	o, err := command(setting, 1, append(args, "--format", "json")...)
	if err != nil {
		return o, nil, err
	}
	cases, err := casesOf(o)
	return o, cases, err
}

func casesOf(o outcome) ([]judged, error) {
	var report struct{ Cases []judged }
	err := json.Unmarshal(o.stdout, &report)
	return report.Cases, err
}

func named(cases []judged, verdict string) (names []string) {
	for _, c := range cases {
		if c.Verdict == verdict {
			names = append(names, c.Name)
		}
	}
	return names
}
