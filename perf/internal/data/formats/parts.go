package formats

import "github.com/kernelgate/kernelgate/perf/internal/data/result"

// A Part is the results of one place: one device of one host.
type Part struct {
	result.Place
	Config result.Config // of the place's first result
	*result.Set
}

// Parts splits Set by place. A failure or skip whose place is not known goes to the place
// of the case before it.
func (f *File) Parts() (parts []Part, err error) {
	set, err := f.Set()
	if err != nil {
		return nil, err
	}
	byPlace := map[result.Place]*result.Set{}
	setFor := func(config result.Config) *result.Set {
		place := result.Place{Host: config[result.Host], DeviceID: config[result.DeviceID]}
		if byPlace[place] == nil {
			byPlace[place] = &result.Set{Better: set.Better, Aborted: set.Aborted}
			parts = append(parts, Part{Place: place, Config: config, Set: byPlace[place]})
		}
		return byPlace[place]
	}
	latest := firstConfig(set)
	for _, c := range set.Cases {
		for _, sample := range c.Samples {
			own := setFor(sample.Config).Case(c.ID)
			own.Samples = append(own.Samples, sample)
			latest = sample.Config
		}
		if config := f.failedOn[c.ID]; config != nil {
			latest = config
		}
		if !c.Measured() {
			own := setFor(latest).Case(c.ID)
			own.Failure = c.Failure
			own.Skip = c.Skip
		}
	}
	return parts, nil
}

// firstConfig is that of the set's first sample, or nil.
func firstConfig(set *result.Set) result.Config {
	for _, c := range set.Cases {
		if len(c.Samples) > 0 {
			return c.Samples[0].Config
		}
	}
	return nil
}
