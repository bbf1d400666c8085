package baseline

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// An inventory lists the cases of one recording, by their ID.Key. It is kept apart from
// their rows, so that Load notices when anything but Update has deleted a row.
//
// Its text names a family, its package and the traits that some cases share, then those cases:
//
//	[GEMM+example.com/p+quick+repeatable: 0a1b2c3d 4e5f6a7b GEMM+example.com/p+full: 8c9d0e1f]
//
// The closing bracket shows that it is whole.
type inventory map[string]entry

// An entry is what an inventory knows of one case.
type entry struct {
	family result.ID
	traits []result.Trait
}

func entryOf(c *result.Case) entry {
	e := entry{family: result.ID{Pkg: c.Pkg, Name: c.Family()}}
	for _, trait := range result.Traits {
		if c.Has(trait) {
			e.traits = append(e.traits, trait)
		}
	}
	return e
}

func (e entry) heading() string {
	words := []string{escape(e.family.Name), escape(e.family.Pkg)}
	for _, trait := range e.traits {
		words = append(words, string(trait))
	}
	return strings.Join(words, "+") + ":"
}

// escape leaves no space and no plus in a word, since those separate words. Slashes stay
// as they are, to keep a package's path readable.
func escape(word string) string {
	return readable.Replace(url.QueryEscape(word))
}

var readable = strings.NewReplacer("+", "%20", "%2F", "/")

// traitValues are the traits, as a sample has them.
func (e entry) traitValues() (values []result.Value) {
	for _, trait := range e.traits {
		values = append(values, trait.Value())
	}
	return values
}

func (inv inventory) String() string {
	groups := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(inv)) {
		heading := inv[key].heading()
		groups[heading] = append(groups[heading], key)
	}
	var words []string
	for _, heading := range slices.Sorted(maps.Keys(groups)) {
		words = append(words, heading)
		words = append(words, groups[heading]...)
	}
	return "[" + strings.Join(words, " ") + "]"
}

func parseInventory(text string) (inventory, error) {
	damaged := errors.New("its " + inventoryColumn + " are cut off or damaged")
	text, opened := strings.CutPrefix(text, "[")
	text, closed := strings.CutSuffix(text, "]")
	if !opened || !closed {
		return nil, damaged
	}
	inv := inventory{}
	var group *entry
	for word := range strings.FieldsSeq(text) {
		heading, isHeading := strings.CutSuffix(word, ":")
		if isHeading {
			group = parseHeading(heading)
		}
		if group == nil {
			return nil, damaged
		}
		if !isHeading {
			inv[word] = *group
		}
	}
	return inv, nil
}

// parseHeading returns nil for a damaged one. It leaves out the traits that this release
// does not know.
func parseHeading(heading string) *entry {
	words := strings.Split(heading, "+")
	if len(words) < 2 {
		return nil
	}
	family, err := url.QueryUnescape(words[0])
	if err != nil {
		return nil
	}
	pkg, err := url.QueryUnescape(words[1])
	if err != nil {
		return nil
	}
	e := &entry{family: result.ID{Pkg: pkg, Name: family}}
	for _, trait := range result.Traits {
		if slices.Contains(words[2:], string(trait)) {
			e.traits = append(e.traits, trait)
		}
	}
	return e
}
