package perf

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/sys/builds"
)

// A catalog is a program's cases for one target.
type catalog struct {
	target   Target
	families map[string]Family
	names    []string        // with the family's, in order
	cases    map[string]Case // by those names
	others   map[comm.World]*catalog
}

var (
	familyName = regexp.MustCompile(`^[\p{Lu}_][\pL\pN_]*$`)
	caseName   = regexp.MustCompile(`^[\pL\pN\pP\pS]+$`)
	suffixed   = regexp.MustCompile(`-\d+$`)
)

func newCatalog(families []Family, t Target) (*catalog, error) {
	c := &catalog{target: t, families: map[string]Family{}, cases: map[string]Case{}, others: map[comm.World]*catalog{}}
	for _, f := range families {
		if _, twice := c.families[f.Name]; twice || !familyName.MatchString(f.Name) || f.Cases == nil {
			return nil, fmt.Errorf("family %q needs Cases, and a name of its own that can follow \"Benchmark\"", f.Name)
		}
		c.families[f.Name] = f
		for _, one := range f.Cases(t) {
			name := f.Name + "/" + one.Name
			if _, twice := c.cases[name]; twice {
				return nil, fmt.Errorf("two cases are named %s", name)
			}
			if err := one.validate(); err != nil {
				return nil, fmt.Errorf("case %q: %w", name, err)
			}
			c.names, c.cases[name] = append(c.names, name), one
		}
	}
	return c, nil
}

func (c Case) validate() error {
	several := comm.WorldOf(c.Name).Ranks > 0
	switch {
	case !caseName.MatchString(c.Name) || suffixed.MatchString(c.Name):
		return errors.New("a name has no spaces and does not end in -digits")
	case min(c.Work.Flops, c.Work.Bytes, c.Work.Samples, c.Memory, c.HostMemory) < 0:
		return errors.New("its work or memory is negative; a size may have overflowed")
	case c.Setup == nil && c.SetupRank == nil:
		return errors.New("it has no Setup")
	case (c.Setup == nil) != several || (c.SetupRank != nil) != several:
		return errors.New("it has SetupRank instead of Setup if, and only if, its name has a world of several ranks")
	}
	return nil
}

var errNoFamily = errors.New("this program has no such family")

// inSuite returns a case that the full suite has for the world in its name.
func (c *catalog) inSuite(name string) (one Case, ok bool) {
	if w := comm.WorldOf(name); w.Ranks > 0 && w != c.target.World {
		if _, made := c.others[w]; !made {
			c.others[w], _ = newCatalog(slices.Collect(maps.Values(c.families)), Target{c.target.Backend, w, c.target.Model}) // Parse then says why
		}
		if c = c.others[w]; c == nil {
			return one, false
		}
	}
	one, ok = c.cases[name]
	return one, ok
}

// find returns such a case, or else one that its family can parse.
func (c *catalog) find(name string) (Case, error) {
	if one, ok := c.cases[name]; ok {
		return one, nil
	}
	if one, ok := c.inSuite(name); ok {
		return one, nil
	}
	family, rest, _ := strings.Cut(name, "/")
	f, ok := c.families[family]
	if !ok {
		return Case{}, errNoFamily
	}
	if f.Parse == nil {
		return Case{}, fmt.Errorf("%s has only the cases that it lists", family)
	}
	one, err := f.Parse(c.target, rest)
	if err != nil {
		return Case{}, err
	}
	if one.Name != rest {
		return Case{}, fmt.Errorf("spell it %s/%s", family, one.Name)
	}
	return one, one.validate()
}

// list answers protocol.List.
func (c *catalog) list(further []string) protocol.Reply {
	reply := protocol.Reply{Refused: map[string]string{}}
	seen := map[string]bool{}
	for _, name := range append(c.names[:len(c.names):len(c.names)], further...) {
		one, err := c.find(name)
		if err != nil && !errors.Is(err, errNoFamily) {
			reply.Refused[name] = err.Error()
		}
		if err != nil || seen[name] {
			continue
		}
		seen[name] = true
		family, _, _ := strings.Cut(name, "/")
		_, listed := c.cases[name]
		_, inSuite := c.inSuite(name)
		reply.Cases = append(reply.Cases, protocol.Case{
			Pkg: c.families[family].pkg(), Name: name, Listed: listed, InSuite: listed || inSuite, Quick: one.Quick, OnRequest: one.OnRequest,
			Flops: one.Work.Flops, Bytes: one.Work.Bytes, Precision: one.Work.Precision, Bus: one.Work.Bus, Samples: one.Work.Samples,
			Memory: one.Memory, HostMemory: one.HostMemory, Devices: one.Devices, Tuning: one.Tuning,
		})
	}
	return reply
}

// pkg is the family's pkg line: the package under test or, in a command, the
// package that defines Cases.
func (f Family) pkg() string {
	program, isTest := builds.Package()
	if isTest {
		return program
	}
	symbol := runtime.FuncForPC(reflect.ValueOf(f.Cases).Pointer()).Name()
	last := strings.LastIndexByte(symbol, '/') + 1
	base, _, _ := strings.Cut(symbol[last:], ".")
	path, err := url.PathUnescape(symbol[:last] + base) // the linker escapes a dot in the last element
	if err != nil || path == "main" {
		return program
	}
	return path
}
