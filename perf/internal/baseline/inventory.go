package baseline

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/result"
)

// An inventory lists the cases of one recording, by their keys. It is kept apart from
// their rows, so that a row which is deleted by anything but Update is missed.
//
// Its text names a file and the traits that some cases share, then those cases:
//
//	[gemm.csv+quick+repeatable: 0a1b2c3d 4e5f6a7b gemm.csv+full: 8c9d0e1f]
//
// The closing bracket shows that it is whole.
type inventory map[string]entry

type entry struct {
	file   string
	traits []result.Trait
}

func entryOf(c *result.Case) entry {
	e := entry{file: FileOf(c.ID)}
	for _, trait := range result.Traits {
		if c.Has(trait) {
			e.traits = append(e.traits, trait)
		}
	}
	return e
}

func (e entry) heading() string {
	words := []string{e.file}
	for _, trait := range e.traits {
		words = append(words, string(trait))
	}
	return strings.Join(words, "+") + ":"
}

// values are the traits, as a sample has them.
func (e entry) values() (values []result.Value) {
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
	var group entry
	for word := range strings.FieldsSeq(text) {
		heading, isHeading := strings.CutSuffix(word, ":")
		switch {
		case isHeading:
			group = parseHeading(heading)
		case group.file == "":
			return nil, damaged
		default:
			inv[word] = group
		}
	}
	return inv, nil
}

// parseHeading leaves out the traits that this release does not know.
func parseHeading(heading string) entry {
	words := strings.Split(heading, "+")
	e := entry{file: words[0]}
	for _, trait := range result.Traits {
		if slices.Contains(words[1:], string(trait)) {
			e.traits = append(e.traits, trait)
		}
	}
	return e
}
