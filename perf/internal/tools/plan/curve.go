package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// A point is one measured case.
type point struct {
	name    string
	bytes   int64 // of a collective or a stream
	shape   shape // of a GEMM
	seconds float64
}

// A curve is one op's times, by rising size.
type curve []point

// latency is the time of no bytes, on the line through the two smallest sizes.
func (c curve) latency() float64 {
	if len(c) < 2 {
		return 0
	}
	slope := (c[1].seconds - c[0].seconds) / float64(c[1].bytes-c[0].bytes)
	return min(max(c[0].seconds-slope*float64(c[0].bytes), 0), c[0].seconds)
}

// at follows a power law between measured sizes. Beyond them it keeps the latency,
// and the bandwidth of the nearest; and it says so.
func (c curve) at(bytes int64) (seconds float64, sources []source, beyond string) {
	i, exact := slices.BinarySearchFunc(c, bytes, func(p point, bytes int64) int { return cmp.Compare(p.bytes, bytes) })
	if exact {
		return c[i].seconds, []source{{c[i].name, 1}}, ""
	}
	if i == 0 || i == len(c) {
		end, side, latency := c[0], "smaller", c.latency()
		if i > 0 {
			end, side = c[i-1], "larger"
		}
		if i > 0 && end.seconds < 2*latency { // too flat to show a bandwidth
			latency = 0
		}
		ratio := float64(bytes) / float64(end.bytes)
		return latency + (end.seconds-latency)*ratio, []source{{end.name, 1}}, fmt.Sprintf("%s than any measured size", side)
	}
	near, far := c[i-1], c[i]
	if apart(bytes, far.bytes) < apart(bytes, near.bytes) {
		near, far = far, near
	}
	w := apart(bytes, near.bytes) / apart(far.bytes, near.bytes)
	return near.seconds * math.Pow(far.seconds/near.seconds, w), []source{{near.name, 1 - w}, {far.name, w}}, ""
}

// outside is the number of doublings by which a size misses the measured range.
func (c curve) outside(bytes int64) float64 {
	return apart(bytes, min(max(bytes, c[0].bytes), c[len(c)-1].bytes))
}

// apart is the number of doublings between two sizes.
func apart(a, b int64) float64 { return math.Abs(math.Log2(float64(a) / float64(b))) }

// busFactor is the bytes that each rank sends for one byte of an allreduce.
func busFactor(ranks int64) float64 { return 2 * float64(ranks-1) / float64(ranks) }

// rescale moves an allreduce's time to another world. Its latency grows with a
// tree's depth, and the rest with a ring's traffic. A group that has fewer of a
// node's ranks shares the node's links with the other groups there.
func rescale(seconds, latency float64, from, to world) float64 {
	latency = min(latency, seconds)
	traffic := busFactor(to.ranks) / busFactor(from.ranks)
	if to.nodes > 1 {
		traffic *= max(float64(from.ranks*to.nodes)/float64(from.nodes*to.ranks), 1)
	}
	return latency*math.Log2(float64(to.ranks))/math.Log2(float64(from.ranks)) + (seconds-latency)*traffic
}
