package job

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/pattern"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/judge/policy"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/sys/git"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// Settings say what to measure, where, and how to judge it.
type Settings struct {
	Target      protocol.Target
	Ranks       int
	Full        bool
	Cases       []string // if any, they are the suite
	Bench, Skip pattern.Pattern
	Baselines   string
	// NamedBaselines says that the user chose that folder, so its absence is a mistake.
	NamedBaselines bool
	Origin         string        // names Baselines, if that is a copy from another revision
	Base           *git.Revision // which that is
	Class          string
	Timeout        time.Duration
	Pause          time.Duration
	budget         *time.Duration // nil for the default; see Budget
	Policy         gate.Policy
}

// A Setting is a flag of the command and a variable, which also serves go test.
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

// Choices are all the values of those settings that have a few.
var Choices = map[string][]string{
	"backend": append([]string{protocol.Auto}, backend.Names()...),
	"isa":     {"avx512", "avx2", "portable"},
	"suite":   {"quick", "full"},
}

// AllSettings lists them. The pattern is not among them: go test has its own.
var AllSettings = []Setting{
	{"backend", protocol.Auto, "`name` of the backend: auto, cuda or cpu", func(s *Settings, text string) error {
		s.Target.Backend = text
		return oneOf(text, Choices["backend"]...)
	}},
	{"device", "", "`index` of the GPU, or the start of its UUID; run and upgrade also take all", func(s *Settings, text string) error {
		s.Target.Device = text
		return nil
	}},
	{"threads", "0", "`number` of CPU threads; 0 is all", func(s *Settings, text string) (err error) {
		if s.Target.Threads, err = strconv.Atoi(text); err != nil || s.Target.Threads < 0 {
			return errors.New("expected a number of threads")
		}
		return nil
	}},
	{"isa", "", "`name` of the CPU's instruction set: avx512, avx2 or portable; default the best", func(s *Settings, text string) error {
		s.Target.ISA = text
		return oneOf(text, Choices["isa"]...)
	}},
	{"ranks", "", "`number` of ranks without a launcher; default every GPU, or 2 on the CPU", func(s *Settings, text string) (err error) {
		if s.Ranks, err = strconv.Atoi(text); err != nil || s.Ranks < 2 || s.Ranks > runner.MostLocalRanks {
			return fmt.Errorf("expected 2 to %d", runner.MostLocalRanks)
		}
		return nil
	}},
	{"memory", "15", "`GiB` above which a case is skipped on the CPU; 0 is whatever is free", func(s *Settings, text string) error {
		gib, err := strconv.ParseFloat(text, 64)
		if err != nil || !(gib >= 0 && gib < 1<<30) {
			return errors.New("expected a number of GiB")
		}
		s.Target.Memory = int64(math.Ceil(gib * (1 << 30)))
		return nil
	}},
	{"suite", "quick", "`name` of the suite: quick or full", func(s *Settings, text string) error {
		s.Full = text == "full"
		return oneOf(text, Choices["suite"]...)
	}},
	{"case", "", "full `names` of cases to use instead of the suite, such as your own sizes", func(s *Settings, text string) error {
		for name := range strings.SplitSeq(text, ",") {
			s.Cases = append(s.Cases, strings.TrimPrefix(strings.TrimSpace(name), "Benchmark"))
		}
		return nil
	}},
	{"model", "", "`size` of the Training cases, as in layers=8/width=256/batch=256", func(s *Settings, text string) (err error) {
		s.Target.Model, err = mlp.ParseModel(text)
		return err
	}},
	{"baselines", "", "`folder` of baselines; default baselines at the module's root, else here", func(s *Settings, text string) error {
		s.Baselines = text
		s.NamedBaselines = true
		return nil
	}},
	{"class", "", "`name` of the hardware class; default the GPU's, or local", func(s *Settings, text string) error {
		s.Class = text
		return baseline.CheckClass(text)
	}},
	{"timeout", "5m", "`duration` after which one sample counts as hung", func(s *Settings, text string) (err error) {
		if s.Timeout, err = time.ParseDuration(text); err != nil || s.Timeout <= 0 {
			return errors.New("expected a duration such as 90s")
		}
		return nil
	}},
	{"pause", "4s", "`duration` to wait before measuring suspects again; rounds start a tenth of it apart", func(s *Settings, text string) (err error) {
		if s.Pause, err = time.ParseDuration(text); err != nil || s.Pause < 0 {
			return errors.New("expected a duration such as 4s")
		}
		return nil
	}},
	{"no-telemetry", "false", "do not read NVML while measuring", func(s *Settings, text string) (err error) {
		s.Target.NoTelemetry, err = truth(text)
		return err
	}},
	{"margin", "", "`slowdown` to tolerate, such as 5% or 0.05; default 2% on a GPU, else 5%", setMargin},
	{"bound", "", "largest `slowdown` that a pass may leave undecided; default five margins", setBound},
	{"budget", "", "`duration` of turns after which cases in doubt stop; 0 is never; default 2m for the quick suite, else 0", setBudget},
	{"strict", "false", "make the bound one margin: give no verdict if a case is noisy", func(s *Settings, text string) (err error) {
		s.Policy.Strict, err = truth(text)
		return err
	}},
	{"any-hardware", "false", "accept results from another class or device", func(s *Settings, text string) (err error) {
		s.Policy.AnyHardware, err = truth(text)
		return err
	}},
}

// ReadSettings takes each setting from flags, else from its variable, else its
// default. With only, the others keep their defaults whatever the environment says.
func ReadSettings(flags map[string]string, only ...string) (Settings, error) {
	var s Settings
	for _, setting := range AllSettings {
		text, given := flags[setting.Flag]
		source := "--" + setting.Flag
		if !given && (only == nil || slices.Contains(only, setting.Flag)) {
			text, source = os.Getenv(setting.Variable()), setting.Variable()
		}
		if text == "" {
			text = setting.Default
		}
		if text == "" {
			continue
		}
		if err := setting.set(&s, text); err != nil {
			return s, fmt.Errorf("%s is %q: %w", source, text, err)
		}
	}
	if p := s.Policy; p.Margin != nil && p.Bound != nil && *p.Bound < *p.Margin {
		return s, fmt.Errorf("the bound of %s is below the margin of %s; raise --bound, or lower --margin", gate.Percent(*p.Bound), gate.Percent(*p.Margin))
	}
	if s.Baselines == "" {
		s.Baselines = filepath.Join(ModuleRoot(), "baselines")
	}
	return s, nil
}

// SetForSide checks the variables of one side of a pair, and applies those that
// are settings. The rest reach its workers.
func (s *Settings) SetForSide(variables []string) error {
	for _, v := range variables {
		name, text, ok := strings.Cut(v, "=")
		i := slices.IndexFunc(AllSettings, func(setting Setting) bool { return setting.Variable() == name })
		switch {
		case !ok || name == "":
			return errors.New("one of its variables is not NAME=value") // it may be a secret
		case i < 0:
		case AllSettings[i].Flag != "isa" && AllSettings[i].Flag != "threads":
			return fmt.Errorf("%s cannot differ between the sides; use --%s", name, AllSettings[i].Flag)
		default:
			if err := AllSettings[i].set(s, text); err != nil {
				return fmt.Errorf("%s is %q: %w", name, text, err)
			}
		}
	}
	return nil
}

// ModuleRoot is the nearest folder above that has a go.mod, else the working directory.
func ModuleRoot() string {
	here, err := os.Getwd()
	for folder := here; err == nil; folder = filepath.Dir(folder) {
		_, absent := os.Stat(filepath.Join(folder, "go.mod"))
		if absent == nil && folder != here {
			return folder
		}
		if absent == nil || folder == filepath.Dir(folder) {
			break
		}
	}
	return "."
}

func oneOf(text string, choices ...string) error {
	if !slices.Contains(choices, text) {
		return fmt.Errorf("expected one of %s", strings.Join(choices, ", "))
	}
	return nil
}

// IsTrue reports whether text turns a switch on.
func IsTrue(text string) bool {
	set, _ := truth(text)
	return set
}

func truth(text string) (bool, error) {
	set, err := strconv.ParseBool(text)
	if err != nil {
		return false, errors.New("expected true or false")
	}
	return set, nil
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

// Budget is how long turns go on before a case gets no more pairs than a verdict needs.
// Zero means no limit.
func (s *Settings) Budget() time.Duration {
	switch {
	case s.budget != nil:
		return *s.budget
	case s.Full:
		return 0
	}
	return 2 * time.Minute
}

// CheckBaselines refuses a folder that the user named, and that cannot hold the classes.
func (s *Settings) CheckBaselines() error {
	name := cmp.Or(s.Origin, s.Baselines)
	info, err := os.Stat(s.Baselines)
	switch {
	case !s.NamedBaselines:
		return nil
	case err != nil || !info.IsDir():
		return fmt.Errorf("--baselines: there is no folder %s; correct the path, or record a baseline there", name)
	case baseline.IsClass(s.Baselines):
		return fmt.Errorf("--baselines: %s is one class's folder; name the folder above it", name)
	}
	return nil
}

// LoadPolicy checks the baselines folder, and reads its rules.
func (s *Settings) LoadPolicy() (err error) {
	if err := s.CheckBaselines(); err != nil {
		return err
	}
	s.Policy.Now = time.Now()
	s.Policy.Rules, err = policy.Load(s.Baselines, cmp.Or(s.Origin, s.Baselines))
	return err
}
