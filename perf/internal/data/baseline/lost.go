package baseline

import (
	"maps"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// lostRows lists the cases that are in a recording's inventory, but have no row in set.
// For a recording without an inventory, a loss shows only when no row at all refers to that
// recording. One empty LostRow then stands for all such losses.
func (e *environment) lostRows(set *result.Set) (lost []result.LostRow) {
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
				family := inv[key].family
				lost = append(lost, result.LostRow{Family: family, File: FileOf(family), Key: key})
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

// prune drops the recordings and the inventories' entries that are no longer needed, now
// that the baseline has changed from before to after. It keeps the evidence for after.Lost,
// so that the next Load finds those rows lost too.
func (e *environment) prune(before, after *result.Set) {
	present := keysOf(after)
	lost := map[string]bool{}
	for _, row := range after.Lost {
		lost[row.Key] = true
	}
	usedBefore := before.Settings(recordingColumn)
	used := after.Settings(recordingColumn)
	var kept []row
	for _, r := range e.table.rows {
		name := e.table.get(r, recordingColumn)
		showsLoss := false
		if inv := e.inventories[name]; inv == nil {
			showsLoss = lost[""] && !slices.Contains(usedBefore, name) // "" is the empty LostRow's key
		} else {
			for key := range inv {
				if lost[key] {
					showsLoss = true
				} else if !present[key] {
					delete(inv, key)
				}
			}
			if text := inv.String(); text != e.table.get(r, inventoryColumn) {
				r = e.table.newRow(map[string]string{inventoryColumn: text}, r)
			}
		}
		if showsLoss || slices.Contains(used, name) {
			kept = append(kept, r)
		}
	}
	e.table.rows = kept
}
