package job

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/pattern"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/judge/policy"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
)

// Settings say what to measure, where, and how to judge it.
type Settings struct {
	Target      protocol.Target
	Ranks       int
	Full        bool     // the full suite, not the quick one
	Cases       []string // if any, they are the suite
	Bench, Skip pattern.Pattern
	Baselines   string // the folder that holds the classes and the policy
	// NamedBaselines says that the user chose that folder, so its absence is a mistake.
	NamedBaselines bool
	Class          string
	Timeout        time.Duration
	Pause          time.Duration
	Policy         gate.Policy

	base   *base          // nil unless Baselines is a copy from another revision; see LoadRules
	budget *time.Duration // nil for the default; see Budget
}

// ReadSettings takes each setting from flags, else from its variable, else its default.
// If some settings are named, only their variables are read.
func ReadSettings(flags map[string]string, only ...string) (Settings, error) {
	var s Settings
	for _, setting := range AllSettings {
		text, given := flags[setting.Flag]
		source := "--" + setting.Flag
		if !given && (only == nil || slices.Contains(only, setting.Flag)) {
			source = setting.Variable()
			text = os.Getenv(source)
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
		return s, fmt.Errorf("the bound of %s is below the margin of %s; raise --bound, or lower --margin",
			gate.Percent(*p.Bound), gate.Percent(*p.Margin))
	}
	if s.Baselines == "" {
		s.Baselines = filepath.Join(ModuleRoot(), "baselines")
	}
	return s, nil
}

// SetForSide checks the NAME=value variables of one side of a pair, and applies those that
// are settings. The others only reach that side's workers.
func (s *Settings) SetForSide(variables []string) error {
	for _, v := range variables {
		name, text, ok := strings.Cut(v, "=")
		if !ok || name == "" {
			return errors.New("one of its variables is not NAME=value") // not quoted, as it may be a secret
		}
		i := slices.IndexFunc(AllSettings, func(setting Setting) bool { return setting.Variable() == name })
		if i < 0 {
			continue
		}
		setting := AllSettings[i]
		if setting.Flag != "isa" && setting.Flag != "threads" {
			return fmt.Errorf("%s cannot differ between the sides; use --%s", name, setting.Flag)
		}
		if err := setting.set(s, text); err != nil {
			return fmt.Errorf("%s is %q: %w", name, text, err)
		}
	}
	return nil
}

// ModuleRoot is the nearest folder above that has a go.mod. It is "." if the working
// directory has one itself, or if there is none.
func ModuleRoot() string {
	folder, err := os.Getwd()
	if err != nil || hasGoMod(folder) {
		return "."
	}
	for folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
		if hasGoMod(folder) {
			return folder
		}
	}
	return "."
}

func hasGoMod(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, "go.mod"))
	return err == nil
}

// Keeps applies --bench and --case to a case that was read from a file.
func (s *Settings) Keeps(c *result.Case) bool {
	return s.Bench.Match(c.Name) && s.allowsName(c.Name)
}

// allowsName reports whether --case names a case, or is not given.
func (s *Settings) allowsName(name string) bool {
	return len(s.Cases) == 0 || slices.Contains(s.Cases, name)
}

// Budget is how long turns may go on. After that, a case gets only the fewest pairs of
// samples that a verdict needs. Zero means no limit.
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
	if !s.NamedBaselines {
		return nil
	}
	if info, err := os.Stat(s.Baselines); err != nil || !info.IsDir() {
		return fmt.Errorf("--baselines: there is no folder %s; correct the path, or record a baseline there", s.baselinesName())
	}
	if baseline.IsClass(s.Baselines) {
		return fmt.Errorf("--baselines: %s is one class's folder; name the folder above it", s.baselinesName())
	}
	return nil
}

// LoadPolicy checks the baselines folder, and reads its rules.
func (s *Settings) LoadPolicy() error {
	if err := s.CheckBaselines(); err != nil {
		return err
	}
	rules, err := policy.Load(s.Baselines, s.baselinesName())
	s.Policy.Rules = rules
	s.Policy.Now = time.Now()
	return err
}

// baselinesName is what messages call the baselines folder.
func (s *Settings) baselinesName() string {
	if s.base != nil {
		return s.base.origin
	}
	return s.Baselines
}
