//go:build linux && cgo

package dslash

// A layout says where the sites of one parity are stored.
//
// A CPU's vector holds sites that lie half a lattice apart, one in each lane. The
// neighbours of such a cell of sites are again a cell, at most with its lanes
// swapped. A GPU's cells have one lane.
type layout struct {
	extent site
	// Bit i of a lane's number stands for moving by shifts[i].
	shifts []shift
	// domain is the extent of the sites that are in lane 0.
	domain site
	// Cells are numbered block by block. A block is this wide in x, y and z, and
	// has all of t.
	block site
}

// A shift moves by half the extent in the pivot's direction, which no other shift
// does. If that distance is odd it also moves in the partner's, to keep the parity.
type shift struct{ pivot, partner int }

const noPartner = -1

// shiftsOf lists the independent shifts of a lattice: four if every extent is a
// multiple of 4, else three. That in x is last, as x holds the parity.
func shiftsOf(extent site) []shift {
	var shifts []shift
	partner := noPartner
	for mu, n := range extent {
		switch {
		case n%4 == 0:
			shifts = append([]shift{{mu, noPartner}}, shifts...)
		case partner == noPartner:
			partner = mu
		default:
			shifts = append([]shift{{mu, partner}}, shifts...)
		}
	}
	return shifts
}

// newLayout has 2^bits lanes, and the largest blocks up to most that divide the domain.
func newLayout(extent site, bits int, most site) layout {
	l := layout{extent: extent, shifts: shiftsOf(extent)[:bits], domain: extent}
	for _, s := range l.shifts {
		l.domain[s.pivot] /= 2
	}
	for mu, n := range l.domain {
		l.block[mu] = n
		for mu < 3 && (l.block[mu] > most[mu] || n%l.block[mu] != 0 || mu == 0 && l.block[mu]%2 != 0) {
			l.block[mu]--
		}
	}
	return l
}

func (l *layout) lanes() int { return 1 << len(l.shifts) }

func (l *layout) cells() int { return l.domain[0] / 2 * l.domain[1] * l.domain[2] * l.domain[3] }

// move goes a distance, which may be negative, of less than the extent.
func (l *layout) move(x site, mu, distance int) site {
	if x[mu] += distance; x[mu] < 0 {
		x[mu] += l.extent[mu]
	} else if x[mu] >= l.extent[mu] {
		x[mu] -= l.extent[mu]
	}
	return x
}

func (l *layout) shifted(x site, s shift) site {
	if s.partner != noPartner {
		x = l.move(x, s.partner, l.extent[s.partner]/2)
	}
	return l.move(x, s.pivot, l.extent[s.pivot]/2)
}

// locate finds a site among those of its parity.
func (l *layout) locate(x site) (cell, lane int) {
	for bit, s := range l.shifts {
		if x[s.pivot] >= l.domain[s.pivot] {
			x, lane = l.shifted(x, s), lane|1<<bit
		}
	}
	for mu := 2; mu >= 0; mu-- {
		cell = cell*(l.domain[mu]/l.block[mu]) + x[mu]/l.block[mu]
	}
	for mu := 3; mu >= 0; mu-- {
		cell = cell*l.block[mu] + x[mu]%l.block[mu]
	}
	return cell / 2, lane
}

// evenSite is the inverse of locate.
func (l *layout) evenSite(cell, lane int) (x site) {
	rest := 2 * cell
	for mu := range 4 {
		x[mu], rest = rest%l.block[mu], rest/l.block[mu]
	}
	for mu := range 3 {
		blocks := l.domain[mu] / l.block[mu]
		x[mu], rest = x[mu]+rest%blocks*l.block[mu], rest/blocks
	}
	x[0] += (x[1] + x[2] + x[3]) % 2
	for bit, s := range l.shifts {
		if lane>>bit&1 == 1 {
			x = l.shifted(x, s)
		}
	}
	return x
}

// hop says where a site's link of that number leads: forward and back in each
// direction, first by one site and then by three.
func hop(number int) (mu, distance int) {
	return number / 2 % 4, (1 - number%2*2) * (1 + number/8*2)
}

// An array interleaves its elements in groups of width: pack reals of the first,
// as many of the second, and so on. The last group is filled up.
type array struct{ reals, width, pack int }

// at is the index of real number r of element e.
func (a array) at(e int64, r int) int64 {
	return e/int64(a.width)*int64(a.width*a.reals) + int64((r/a.pack*a.width+int(e%int64(a.width)))*a.pack+r%a.pack)
}

// length is the number of reals that hold so many elements.
func (a array) length(elements int64) int64 {
	return (elements + int64(a.width) - 1) / int64(a.width) * int64(a.width*a.reals)
}
