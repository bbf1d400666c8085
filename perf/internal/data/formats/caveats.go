package formats

import (
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/casename"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// Caveats say what was assumed of imported cases. They are sorted, and each occurs once.
func Caveats(sets ...*result.Set) (notes []string) {
	isHalo := func(c *result.Case) bool { return casename.Name(c.Name).Fits(haloShape) }
	isUnnamed := func(c *result.Case) bool { return unnamedOp(c) != "" }
	for _, set := range sets {
		kinds := set.Settings(result.ImportedFrom)
		for _, kind := range kinds {
			if caveat := formatOf(Kind(kind)).caveat; caveat != "" {
				notes = append(notes, caveat)
			}
		}
		if len(kinds) > 0 && slices.Contains(set.Settings(result.Device), result.Unknown) {
			notes = append(notes, "an imported file does not name its hardware")
		}
		if len(set.Settings(layoutKey)) > 0 && slices.ContainsFunc(set.Cases, isHalo) {
			notes = append(notes, "an old Grid file counts a halo's packets one way, so those rates were doubled")
		}
		if slices.ContainsFunc(set.Cases, isUnnamed) {
			notes = append(notes, "a log does not name its collective, so it lines up only with another such log, "+
				"which is taken to be of the same; name it with --collective")
		}
	}
	slices.Sort(notes)
	return slices.Compact(notes)
}
