package formats

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// Pytest is what pytest-benchmark writes for --benchmark-json or --benchmark-save.
const Pytest Kind = "pytest-benchmark"

var pytestEntry = format{
	kind:  Pytest,
	title: "pytest-benchmark's JSON",
	signatures: [][]string{
		{"machine_info", "commit_info", "python_compiler", "python_implementation"},
		{"benchmarks", "fullname", "stats", "ld15iqr"},
	},
	readJSON:  eachDocument(addPytest),
	kindIsPkg: true,
}

type pytestReport struct {
	Version string
	Machine struct {
		Node   string
		Python string `json:"python_version"`
		CPU    struct {
			Brand    string // its key before py-cpuinfo 6
			BrandRaw string `json:"brand_raw"`
		}
	} `json:"machine_info"`
	// Benchmarks lacks the tests that were skipped, and those whose timed function raised.
	Benchmarks []pytestBenchmark
}

type pytestBenchmark struct {
	Name     string
	Fullname string // pytest's node id: path/to/file.py::Class::test[parameters]
	Stats    struct {
		Median     *float64 // of the rounds, in seconds for one call
		Rounds     int
		Iterations int // the calls in a round
	}
}

func addPytest(f *File, report pytestReport, line int) error {
	config := toolConfig(Pytest, result.Config{
		result.Host:    report.Machine.Node,
		result.CPU:     cmp.Or(report.Machine.CPU.BrandRaw, report.Machine.CPU.Brand),
		"python":       report.Machine.Python,
		string(Pytest): report.Version,
	})
	uses := map[string]int{}
	for _, test := range report.Benchmarks {
		uses[test.nameInFile()]++
	}
	for _, test := range report.Benchmarks {
		b := benchmark{name: test.nameInFile(), config: config, iterations: test.Stats.Rounds * max(test.Stats.Iterations, 1)}
		if uses[b.name] > 1 {
			b.name = cmp.Or(test.Fullname, b.name)
		}
		if test.Stats.Median == nil {
			return f.errorAt(line, fmt.Errorf("%.200q has no median", b.name))
		}
		b.samples = [][]result.Value{{timeOf(*test.Stats.Median, 1e9)}}
		if err := f.addBenchmark(Pytest, line, b); err != nil {
			return err
		}
	}
	return nil
}

// nameInFile is the node id without its path, which depends on where pytest was started.
func (b pytestBenchmark) nameInFile() string {
	_, name, _ := strings.Cut(b.Fullname, "::")
	return cmp.Or(name, b.Name)
}
