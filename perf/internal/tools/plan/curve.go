package plan

import (
	"cmp"
	"math"
	"slices"
)

// A curve is the times of a stream or a collective, by rising size.
type curve []point

// at follows a power law between the measured sizes. Beyond them it keeps the latency,
// and the bandwidth of the nearest size.
func (c curve) at(bytes int64) reading {
	i, exact := slices.BinarySearchFunc(c, bytes, func(p point, bytes int64) int { return cmp.Compare(p.bytes, bytes) })
	if exact {
		return exactReading(c[i])
	}
	if i == 0 {
		return extrapolate(c[0], c.latency(), bytes, "smaller than any measured size")
	}
	if i == len(c) {
		largest := c[len(c)-1]
		latency := c.latency()
		if largest.seconds < 2*latency { // the curve is too flat to show a bandwidth
			latency = 0
		}
		return extrapolate(largest, latency, bytes, "larger than any measured size")
	}
	near, far := c[i-1], c[i]
	if doublings(bytes, far.bytes) < doublings(bytes, near.bytes) {
		near, far = far, near
	}
	farWeight := doublings(bytes, near.bytes) / doublings(far.bytes, near.bytes)
	return reading{
		seconds: near.seconds * math.Pow(far.seconds/near.seconds, farWeight),
		sources: []source{{near.name, 1 - farWeight}, {far.name, farWeight}},
	}
}

// extrapolate scales the part of a point's time that is not latency.
func extrapolate(from point, latency float64, bytes int64, beyond string) reading {
	ratio := float64(bytes) / float64(from.bytes)
	return reading{
		seconds: latency + (from.seconds-latency)*ratio,
		sources: []source{{from.name, 1}},
		beyond:  beyond,
	}
}

// latency is the time of no bytes, on the line through the two smallest sizes.
func (c curve) latency() float64 {
	if len(c) < 2 {
		return 0
	}
	slope := (c[1].seconds - c[0].seconds) / float64(c[1].bytes-c[0].bytes)
	intercept := c[0].seconds - slope*float64(c[0].bytes)
	return min(max(intercept, 0), c[0].seconds)
}

// doublingsOutside is the distance by which a size misses the measured range.
func (c curve) doublingsOutside(bytes int64) float64 {
	nearestInside := min(max(bytes, c[0].bytes), c[len(c)-1].bytes)
	return doublings(bytes, nearestInside)
}

// doublings is the distance between two sizes: 1 if one is twice the other.
func doublings(a, b int64) float64 { return math.Abs(math.Log2(float64(a) / float64(b))) }
