package baseline

import (
	"maps"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// lost lists the cases that a recording has, and that have no row in set. A recording
// without an inventory shows a loss only when no row at all refers to it.
func (e *environment) lost(set *result.Set) (lost []result.LostRow) {
	seen := keysOf(set)
	used := set.Settings(recordingColumn)
	orphaned := false
	for _, name := range slices.Sorted(maps.Keys(e.configs)) {
		inv := e.inventories[name]
		if inv == nil && !slices.Contains(used, name) {
			orphaned = true
		}
		for _, key := range slices.Sorted(maps.Keys(inv)) {
			if !seen[key] {
				seen[key] = true
				lost = append(lost, result.LostRow{Family: inv[key].family, File: FileOf(inv[key].family), Key: key})
			}
		}
	}
	if orphaned {
		lost = append(lost, result.LostRow{})
	}
	return lost
}

func keysOf(set *result.Set) map[string]bool {
	keys := make(map[string]bool, len(set.Cases))
	for _, c := range set.Cases {
		keys[c.Key()] = true
	}
	return keys
}

// keep drops what is no longer needed, now that the baseline has changed from before to
// after. The rows in after.Lost are still to be missed.
func (e *environment) keep(before, after *result.Set) {
	present := keysOf(after)
	missed := map[string]bool{}
	for _, row := range after.Lost {
		missed[row.Key] = true
	}
	usedBefore := before.Settings(recordingColumn)
	used := after.Settings(recordingColumn)
	var kept []row
	for _, r := range e.table.rows {
		name := e.table.get(r, recordingColumn)
		inv := e.inventories[name]
		maps.DeleteFunc(inv, func(key string, _ entry) bool { return !present[key] && !missed[key] })
		showsLoss := slices.ContainsFunc(slices.Collect(maps.Keys(inv)), func(key string) bool { return missed[key] })
		if inv == nil {
			showsLoss = missed[""] && !slices.Contains(usedBefore, name)
		}
		if inv != nil && inv.String() != e.table.get(r, inventoryColumn) {
			r = e.table.newRow(map[string]string{inventoryColumn: inv.String()}, r)
		}
		if showsLoss || slices.Contains(used, name) {
			kept = append(kept, r)
		}
	}
	e.table.rows = kept
}
