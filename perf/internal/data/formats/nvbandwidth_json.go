package formats

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// NVBandwidthJSON is what nvbandwidth --json prints.
const NVBandwidthJSON Kind = "nvbandwidth-json"

var nvbandwidthJSONEntry = format{
	kind:  NVBandwidthJSON,
	title: "nvbandwidth's JSON",
	signatures: [][]string{
		{"nvbandwidth", "git_version", "CUDA Runtime Version"},
		{"nvbandwidth", "git_version", "error"},
		{"nvbandwidth", "testcases", "bandwidth_matrix"},
	},
	readJSON: eachDocument(addNVBandwidthJSON),
}

type bandwidthReport struct {
	NVBandwidth struct {
		CUDA      int      `json:"CUDA Runtime Version"` // despite its key, it is the driver's
		Driver    string   `json:"Driver Version"`
		Devices   []string `json:"GPU Device list"`
		Error     string   // what ended the run
		Testcases []bandwidthTestcase
	}
}

type bandwidthTestcase struct {
	Name        string
	Status      string
	Error       string
	Description string          `json:"bandwidth_description"`
	Matrix      [][]looseNumber `json:"bandwidth_matrix"`
}

func addNVBandwidthJSON(f *File, report bandwidthReport, line int) error {
	run := report.NVBandwidth
	run.Error = strings.TrimSpace(run.Error)
	if run.Error != "" && len(run.Testcases) == 0 {
		return f.errorAt(line, fmt.Errorf("nvbandwidth ran no testcase: %.300q", run.Error))
	}
	f.set.Aborted = cmp.Or(f.set.Aborted, run.Error)
	machine := bandwidthMachine{driver: run.Driver, cuda: run.CUDA}
	for _, description := range run.Devices {
		machine.addDevice(description)
	}
	config := machine.configuration()
	for i, t := range run.Testcases {
		// A testcase that throws is listed twice: as running, and then with its error.
		if t.Status == "Running" && i+1 < len(run.Testcases) && run.Testcases[i+1].Name == t.Name {
			continue
		}
		if err := f.addTestcase(t, line, config); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) addTestcase(t bandwidthTestcase, line int, config result.Config) error {
	b := benchmark{name: t.Name, config: config, failure: t.Error}
	switch {
	case t.Error != "":
	case t.Status == "Passed":
		return f.addPassedTestcase(t, line, config)
	case t.Status == "Waived":
		b.skip = "nvbandwidth waived it, as the machine cannot run it"
	case t.Status == "Running":
		b.failure = unfinishedTestcase
	default:
		b.failure = fmt.Sprintf("its status is %.40q", t.Status)
	}
	return f.addBenchmark(NVBandwidth, line, b)
}

func (f *File) addPassedTestcase(t bandwidthTestcase, line int, config result.Config) error {
	if t.Name == "" || len(t.Matrix) == 0 {
		return f.errorAt(line, errors.New("a testcase that passed lacks its name or its bandwidth_matrix"))
	}
	for _, m := range t.matrices() {
		if err := f.addMatrix(m, line, config); err != nil {
			return err
		}
	}
	return nil
}

// matrices returns the testcase's matrices under the names that the text has for them. A
// bidirectional copy between GPUs has three: one for each direction, and their total. The
// JSON runs their rows together, and keeps only the last description.
func (t bandwidthTestcase) matrices() []bandwidthMatrix {
	rows := make([][]float64, len(t.Matrix))
	for i, cells := range t.Matrix {
		for _, cell := range cells {
			rows[i] = append(rows[i], float64(cell))
		}
	}
	gpus := len(rows[0])
	if len(rows) != 3*gpus || !strings.Contains(t.Description, "Total") {
		return []bandwidthMatrix{{t.Name, t.Description, rows}}
	}
	direction := "_write"
	if strings.Contains(t.Name, "_read") {
		direction = "_read"
	}
	return []bandwidthMatrix{
		{t.Name + direction + "1", t.Description, rows[:gpus]},
		{t.Name + direction + "2", t.Description, rows[gpus : 2*gpus]},
		{t.Name + "_total", t.Description, rows[2*gpus:]},
	}
}
