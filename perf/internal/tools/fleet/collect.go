// Package fleet judges many GPUs' results against each other and a baseline. It
// tells one sick card from a fleet that is slower as a whole.
package fleet

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// kept are the units of telemetry that explain an outlier.
var kept = [...]string{result.SMClock, result.MemoryClock, result.ClockEvents, result.OtherProcesses, result.NewECCErrors, result.Lanes}

// A sample is a result line, in few enough bytes for millions of them.
type sample struct {
	value     float32 // in the gated unit
	telemetry [len(kept)]float32
}

// A kind is what has to be equal for a case's samples to compare.
type kind struct {
	unit, better string
	flops, bytes float64 // -1 if absent
}

// A measurement is one GPU's samples of one case.
type measurement struct {
	kind    int32 // indexes its class's kinds
	samples []sample
}

type gpu struct {
	result.Place
	config   result.Config
	cases    []measurement // by the class's numbers; may be short
	failures map[int]string
	excuses  map[int]string // why a case has no samples
	aborted  string
	files    []string
}

type class struct {
	model        string // of a CPU, if known
	name, device string
	ids          []result.ID
	numbers      map[result.ID]int
	kinds        []kind
	kindNumbers  map[kind]int32
	gpus         []*gpu
	byPlace      map[result.Place]*gpu
}

// A Fleet gathers what nodes have sent. Any goroutine may add to it.
type Fleet struct {
	mutex     sync.Mutex
	classes   []*class
	summaries []telemetry.Summary
	notes     []string
}

// AddNotes takes what the report is to say of the files.
func (f *Fleet) AddNotes(notes ...string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.notes = append(f.notes, notes...)
}

// AddSummaries takes telemetry.
func (f *Fleet) AddSummaries(summaries []telemetry.Summary) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.summaries = append(f.summaries, summaries...)
}

// Add takes results from one place. The file's name stands in for a host or a
// device that they do not name.
func (f *Fleet) Add(file string, place result.Place, config result.Config, set *result.Set) {
	type reduced struct {
		kind
		samples []sample
		excuse  string
	}
	all := make([]reduced, len(set.Cases))
	for i, c := range set.Cases {
		if all[i].excuse = c.Skip; c.Measured() {
			var err error
			if all[i].kind, all[i].samples, err = reduce(set, c); err != nil {
				all[i].excuse = err.Error()
			}
		}
	}
	if config[result.ImportedFrom] != "" {
		f.AddNotes(append(formats.Caveats(set), gate.MarginAlone)...)
	}
	if place.Host == "" {
		place.Host = file
	} else {
		place.DeviceID = cmp.Or(place.DeviceID, file)
	}

	f.mutex.Lock()
	defer f.mutex.Unlock()
	class := f.class(config)
	g := class.gpu(place, config)
	if g.aborted = cmp.Or(g.aborted, set.Aborted); !slices.Contains(g.files, file) {
		g.files = append(g.files, file)
	}
	for i, c := range set.Cases {
		number := class.number(c.ID)
		if number >= len(g.cases) {
			g.cases = append(g.cases, make([]measurement, len(class.ids)-len(g.cases))...)
		}
		switch m, r := &g.cases[number], all[i]; {
		case c.Failure != "":
			g.failures[number] = c.Failure
		case r.excuse != "":
			g.excuses[number] = r.excuse
		case m.samples == nil:
			*m = measurement{class.kindNumber(r.kind), r.samples}
		case class.kinds[m.kind] != r.kind:
			g.excuses[number] = "its samples did different work"
		default:
			m.samples = append(m.samples, r.samples...)
		}
	}
}

func reduce(set *result.Set, c *result.Case) (kind, []sample, error) {
	metric, err := set.Metric(c)
	if err != nil {
		return kind{}, nil, err
	}
	k := kind{metric.Unit, metric.Better, -1, -1}
	for unit, count := range map[string]*float64{result.Flops: &k.flops, result.Bytes: &k.bytes} {
		if _, counted := c.Samples[0].Get(unit); counted {
			if *count, err = c.Work(unit); err != nil {
				return k, nil, err
			}
		}
	}
	samples := make([]sample, len(c.Samples))
	for i, s := range c.Samples {
		samples[i].value = float32(min(max(metric.Values[i], 1e-30), 1e30))
		for j, unit := range kept {
			v, ok := s.Get(unit)
			if samples[i].telemetry[j] = float32(v); !ok {
				samples[i].telemetry[j] = float32(math.NaN())
			}
		}
	}
	return k, samples, nil
}

// expand makes a case of samples again.
func expand(id result.ID, k kind, samples []sample, config result.Config) *result.Case {
	c := &result.Case{ID: id}
	for _, s := range samples {
		values := []result.Value{{Value: result.Round(float64(s.value), 7), Unit: k.unit}}
		for unit, count := range map[string]float64{result.Flops: k.flops, result.Bytes: k.bytes} {
			if count >= 0 {
				values = append(values, result.Value{Value: count, Unit: unit})
			}
		}
		for j, v := range s.telemetry {
			if !math.IsNaN(float64(v)) {
				values = append(values, result.Value{Value: float64(v), Unit: kept[j]})
			}
		}
		c.Samples = append(c.Samples, result.Sample{Iterations: 1, Values: values, Config: config})
	}
	return c
}

// class keeps devices apart that share a class's name, as every CPU's "local" does.
func (f *Fleet) class(config result.Config) *class {
	device := cmp.Or(config[result.Device], config[result.CPU])
	model := config[result.CPUModel]
	name := cmp.Or(config[result.Class], device, "unnamed")
	i := slices.IndexFunc(f.classes, func(c *class) bool {
		return c.name == name && c.device == device && (c.model == model || c.model == "" || model == "")
	})
	if i < 0 {
		i, f.classes = len(f.classes), append(f.classes, &class{
			name: name, device: device, numbers: map[result.ID]int{}, kindNumbers: map[kind]int32{}, byPlace: map[result.Place]*gpu{},
		})
	}
	f.classes[i].model = cmp.Or(f.classes[i].model, model)
	return f.classes[i]
}

func (c *class) gpu(place result.Place, config result.Config) *gpu {
	if c.byPlace[place] == nil {
		c.byPlace[place] = &gpu{Place: place, config: config, failures: map[int]string{}, excuses: map[int]string{}}
		c.gpus = append(c.gpus, c.byPlace[place])
	}
	return c.byPlace[place]
}

func (c *class) number(id result.ID) int {
	if _, known := c.numbers[id]; !known {
		c.numbers[id], c.ids = len(c.ids), append(c.ids, id)
	}
	return c.numbers[id]
}

func (c *class) kindNumber(k kind) int32 {
	if _, known := c.kindNumbers[k]; !known {
		c.kindNumbers[k], c.kinds = int32(len(c.kinds)), append(c.kinds, k)
	}
	return c.kindNumbers[k]
}

func (g *gpu) imported() bool { return g.config[result.ImportedFrom] != "" }

// measured returns a GPU's samples of a case, if nothing speaks against them.
func (g *gpu) measured(number int) (measurement, bool) {
	if number >= len(g.cases) || g.failures[number] != "" || g.excuses[number] != "" {
		return measurement{}, false
	}
	return g.cases[number], g.cases[number].samples != nil
}
