package collective

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A grid is how many ranks share a lattice along x, y, z and t. Rank numbers run
// fastest in x. Directions 0 to 3 go forward along those axes, and 4 to 7 backward.
type grid [4]int

// defaultGrid spreads the ranks over the axes as evenly as it can, with the most along t.
func defaultGrid(ranks int) grid {
	g := grid{1, 1, 1, 1}
	// Each factor, from the largest down, goes to the axis that has the fewest ranks so far.
	for _, factor := range slices.Backward(primeFactors(ranks)) {
		g[0] *= factor
		slices.Sort(g[:])
	}
	return g
}

// primeFactors lists them in ascending order, with repeats.
func primeFactors(n int) []int {
	var factors []int
	for factor := 2; n > 1; factor++ {
		for n%factor == 0 {
			factors = append(factors, factor)
			n /= factor
		}
	}
	return factors
}

func (g grid) String() string { return fmt.Sprintf("%dx%dx%dx%d", g[0], g[1], g[2], g[3]) }

// parseGrid reads what String writes. Empty text gives the default grid.
func parseGrid(text string, ranks int) (grid, error) {
	if text == "" {
		return defaultGrid(ranks), nil
	}
	errBadGrid := fmt.Errorf("the grid must be XxYxZxT, with a product of %d", ranks)
	var g grid
	extents := strings.Split(text, "x")
	if len(extents) != len(g) {
		return grid{}, errBadGrid
	}
	left := ranks // dividing cannot overflow, as multiplying the extents could
	for axis, digits := range extents {
		extent, err := strconv.Atoi(digits)
		if err != nil || extent < 1 || left%extent != 0 {
			return grid{}, errBadGrid
		}
		g[axis] = extent
		left /= extent
	}
	if left != 1 {
		return grid{}, errBadGrid
	}
	return g, nil
}

// isSplit reports whether a rank's neighbour in that direction is another rank.
func (g grid) isSplit(direction int) bool { return g[direction%len(g)] > 1 }

// neighbours returns the ranks that a rank sends to and receives from, when data moves
// in that direction. The grid wraps round.
func (g grid) neighbours(rank, direction int) (to, from int) {
	axis := direction % len(g)
	stride := 1
	for _, extent := range g[:axis] {
		stride *= extent
	}
	here := rank / stride % g[axis]
	step := func(by int) int {
		there := (here + by + g[axis]) % g[axis]
		return rank + (there-here)*stride
	}
	if direction < len(g) {
		return step(1), step(-1)
	}
	return step(-1), step(1)
}
