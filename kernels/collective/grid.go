package collective

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A grid is the ranks along x, y, z and t. Rank numbers run fastest in x.
type grid [4]int

// usualGrid splits a lattice as evenly as it can, and t first.
func usualGrid(ranks int) grid {
	var factors []int
	for f := 2; ranks > 1; f++ {
		for ; ranks%f == 0; ranks /= f {
			factors = append(factors, f)
		}
	}
	g := grid{1, 1, 1, 1}
	for _, f := range slices.Backward(factors) {
		g[0] *= f
		slices.Sort(g[:])
	}
	return g
}

func (g grid) String() string { return fmt.Sprintf("%dx%dx%dx%d", g[0], g[1], g[2], g[3]) }

func parseGrid(text string, ranks int) (g grid, err error) {
	if text == "" {
		return usualGrid(ranks), nil
	}
	left, extents := ranks, strings.Split(text, "x")
	for i := 0; i < len(g) && len(extents) == len(g); i++ {
		if g[i], err = strconv.Atoi(extents[i]); err != nil || g[i] < 1 || left%g[i] != 0 {
			break
		}
		if left /= g[i]; left == 1 && i == len(g)-1 {
			return g, nil
		}
	}
	return g, fmt.Errorf("the grid must be XxYxZxT, with a product of %d", ranks)
}

// neighbours returns the ranks that one sends to and receives from. Directions 0
// to 3 are forward, and 4 to 7 backward.
func (g grid) neighbours(rank, direction int) (to, from int) {
	axis, stride := direction%len(g), 1
	for _, extent := range g[:axis] {
		stride *= extent
	}
	here := rank / stride % g[axis]
	step := func(by int) int { return rank + ((here+by+g[axis])%g[axis]-here)*stride }
	if direction < len(g) {
		return step(1), step(-1)
	}
	return step(-1), step(1)
}
