package job

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/judge/policy"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// A Setting can be given as a flag of the command, or as an environment variable. Under
// go test only the variable is available.
type Setting struct {
	Flag    string
	Default string
	Usage   string // a word in backquotes names the value
	set     func(s *Settings, text string) error
}

// Variable is the setting's name in the environment.
func (s Setting) Variable() string {
	return "KERNELGATE_" + strings.ToUpper(strings.ReplaceAll(s.Flag, "-", "_"))
}

// IsSwitch reports whether the flag takes no value.
func (s Setting) IsSwitch() bool { return s.Default == "false" }

// Choices lists the possible values of those settings that have only a few.
var Choices = map[string][]string{
	"backend": append([]string{protocol.Auto}, backend.Names()...),
	"isa":     {"avx512", "avx2", "portable"},
	"suite":   {"quick", "full"},
}

// AllSettings lists the settings. --bench is not among them, because go test has its own.
var AllSettings = []Setting{
	{"backend", protocol.Auto, "`name` of the backend: auto, cuda or cpu", setBackend},
	{"device", "", "`index` of the GPU, or the start of its UUID; run and upgrade also take all", setDevice},
	{"threads", "0", "`number` of CPU threads; 0 is all", setThreads},
	{"isa", "", "`name` of the CPU's instruction set: avx512, avx2 or portable; default the best", setISA},
	{"ranks", "", "`number` of ranks without a launcher; default every GPU, or 2 on the CPU", setRanks},
	{"memory", "15", "`GiB` above which a case is skipped on the CPU; 0 is whatever is free", setMemory},
	{"suite", "quick", "`name` of the suite: quick or full", setSuite},
	{"case", "", "full `names` of cases to use instead of the suite, such as your own sizes", setCases},
	{"model", "", "`size` of the Training cases, as in layers=8/width=256/batch=256", setModel},
	{"baselines", "", "`folder` of baselines; default baselines at the module's root, else here", setBaselines},
	{"class", "", "`name` of the hardware class; default the GPU's, or local", setClass},
	{"timeout", "5m", "`duration` after which one sample counts as hung", setTimeout},
	{"pause", "4s", "`duration` to wait before measuring suspects again; rounds start a tenth of it apart", setPause},
	{"no-telemetry", "false", "do not read NVML while measuring", setNoTelemetry},
	{"margin", "", "`slowdown` to tolerate, such as 5% or 0.05; default 2% on a GPU, else 5%", setMargin},
	{"bound", "", "largest `slowdown` that a pass may leave undecided; default five margins", setBound},
	{"budget", "", "`duration` of turns after which cases in doubt stop; 0 is never; default 2m for the quick suite, else 0", setBudget},
	{"strict", "false", "make the bound one margin: give no verdict if a case is noisy", setStrict},
	{"any-hardware", "false", "accept results from another class or device", setAnyHardware},
}

func setBackend(s *Settings, text string) error {
	s.Target.Backend = text
	return checkChoice("backend", text)
}

func setDevice(s *Settings, text string) error {
	s.Target.Device = text
	return nil
}

func setThreads(s *Settings, text string) error {
	threads, err := strconv.Atoi(text)
	if err != nil || threads < 0 {
		return errors.New("expected a number of threads")
	}
	s.Target.Threads = threads
	return nil
}

func setISA(s *Settings, text string) error {
	s.Target.ISA = text
	return checkChoice("isa", text)
}

func setRanks(s *Settings, text string) error {
	ranks, err := strconv.Atoi(text)
	if err != nil || ranks < 2 || ranks > runner.MostLocalRanks {
		return fmt.Errorf("expected 2 to %d", runner.MostLocalRanks)
	}
	s.Ranks = ranks
	return nil
}

func setMemory(s *Settings, text string) error {
	gib, err := strconv.ParseFloat(text, 64)
	inRange := gib >= 0 && gib < 1<<30 // false for NaN
	if err != nil || !inRange {
		return errors.New("expected a number of GiB")
	}
	s.Target.Memory = int64(math.Ceil(gib * (1 << 30)))
	return nil
}

func setSuite(s *Settings, text string) error {
	s.Full = text == "full"
	return checkChoice("suite", text)
}

func setCases(s *Settings, text string) error {
	for name := range strings.SplitSeq(text, ",") {
		s.Cases = append(s.Cases, strings.TrimPrefix(strings.TrimSpace(name), "Benchmark"))
	}
	return nil
}

func setModel(s *Settings, text string) error {
	model, err := mlp.ParseModel(text)
	s.Target.Model = model
	return err
}

func setBaselines(s *Settings, text string) error {
	s.Baselines = text
	s.NamedBaselines = true
	return nil
}

func setClass(s *Settings, text string) error {
	s.Class = text
	return baseline.CheckClass(text)
}

func setTimeout(s *Settings, text string) error {
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return errors.New("expected a duration such as 90s")
	}
	s.Timeout = timeout
	return nil
}

func setPause(s *Settings, text string) error {
	pause, err := time.ParseDuration(text)
	if err != nil || pause < 0 {
		return errors.New("expected a duration such as 4s")
	}
	s.Pause = pause
	return nil
}

func setMargin(s *Settings, text string) error {
	margin, err := policy.ParseMargin(text)
	s.Policy.Margin = &margin
	return err
}

func setBound(s *Settings, text string) error {
	bound, err := policy.ParseSlowdown(text)
	s.Policy.Bound = &bound
	return err
}

func setBudget(s *Settings, text string) error {
	budget, err := time.ParseDuration(text)
	if err != nil || budget < 0 {
		return errors.New("expected a duration such as 5m")
	}
	s.budget = &budget
	return nil
}

func setNoTelemetry(s *Settings, text string) error { return setSwitch(&s.Target.NoTelemetry, text) }
func setStrict(s *Settings, text string) error      { return setSwitch(&s.Policy.Strict, text) }
func setAnyHardware(s *Settings, text string) error { return setSwitch(&s.Policy.AnyHardware, text) }

func setSwitch(field *bool, text string) error {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return errors.New("expected true or false")
	}
	*field = on
	return nil
}

func checkChoice(name, text string) error {
	if !slices.Contains(Choices[name], text) {
		return fmt.Errorf("expected one of %s", strings.Join(Choices[name], ", "))
	}
	return nil
}
