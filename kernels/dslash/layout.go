//go:build linux && cgo

package dslash

import (
	"math/bits"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
)

// A layout says where the sites of one parity are stored: in which cell, and in which lane.
//
// A cell is the sites that share a CPU's vector, one in each lane. They are evenly spaced
// over the lattice, so their neighbours in any direction again form one cell, at most with
// its lanes rotated. On a GPU a cell has one lane, and so is simply a site.
//
// The lanes are spread along x as far as its extent allows. A block of cells then covers
// one compact piece of the lattice, which has few neighbours outside it.
type layout struct {
	extent site
	// The shifts lead from a cell's site in lane 0 to its other sites. A lane's number has
	// a bit field for each shift, which says how many steps of that shift to take.
	shifts   []shift
	laneBits int
	// domain is the extent of the part of the lattice whose sites are in lane 0.
	domain site
	// Cells are numbered block by block, so that neighbours are still in the cache.
	// A block is this wide in x, y and z, and spans all of t.
	block site
}

// A shift spaces lanes evenly along one axis, which no other shift uses for that.
type shift struct {
	axis int
	bits int // 2^bits steps go once round the axis
	// A step of odd length would change a site's parity. Such a step therefore also goes
	// halfway round a partner axis, whose half is odd too. Other shifts have noPartner.
	partner int
}

const noPartner = -1

// shiftsOf chooses shifts for up to 2^want lanes, and returns how many bits they give.
// Every lattice has room for 8 lanes, and for 16 if its extents have enough factors of 2.
func shiftsOf(extent site, want int) (shifts []shift, got int) {
	add := func(axis, partner, mostBits int) {
		if n := min(mostBits, want-got); n > 0 {
			shifts = append(shifts, shift{axis: axis, bits: n, partner: partner})
			got += n
		}
	}
	// First halve each axis for as long as the steps stay even.
	for mu, n := range extent {
		add(mu, noPartner, bits.TrailingZeros(uint(n/2)))
	}
	// Then take the axes whose half is odd. The first of them is the partner of the others.
	partner := noPartner
	for mu, n := range extent {
		if n%4 == 0 {
			continue
		}
		if partner == noPartner {
			partner = mu
		} else {
			add(mu, partner, 1)
		}
	}
	return shifts, got
}

// newLayout has up to 2^laneBits lanes. Its blocks are the largest that divide the domain,
// and are no wider than mostBlock.
func newLayout(extent site, laneBits int, mostBlock site) layout {
	l := layout{extent: extent, domain: extent}
	l.shifts, l.laneBits = shiftsOf(extent, laneBits)
	for _, s := range l.shifts {
		l.domain[s.axis] >>= s.bits
	}
	l.block = l.domain
	for mu := range 3 {
		fits := func(width int) bool {
			if mu == 0 && width%2 != 0 {
				return false // a row must have as many even sites as odd ones
			}
			return width <= mostBlock[mu] && l.domain[mu]%width == 0
		}
		for !fits(l.block[mu]) {
			l.block[mu]--
		}
	}
	return l
}

func (l *layout) lanes() int { return 1 << l.laneBits }

// tops is a mask of the highest bit of each bit field in a lane's number.
func (l *layout) tops() (mask int) {
	at := 0
	for _, s := range l.shifts {
		at += s.bits
		mask |= 1 << (at - 1)
	}
	return mask
}

func (l *layout) cells() int { return l.domain[0] / 2 * l.domain[1] * l.domain[2] * l.domain[3] }

// move returns the site at a distance from x in direction mu. The distance may be
// negative, and is shorter than the extent.
func (l *layout) move(x site, mu, distance int) site {
	x[mu] += distance
	if x[mu] < 0 {
		x[mu] += l.extent[mu]
	} else if x[mu] >= l.extent[mu] {
		x[mu] -= l.extent[mu]
	}
	return x
}

// shifted returns the site that lies so many steps of a shift from x.
func (l *layout) shifted(x site, s shift, steps int) site {
	if s.partner != noPartner {
		x = l.move(x, s.partner, steps*l.extent[s.partner]/2)
	}
	return l.move(x, s.axis, steps*l.domain[s.axis])
}

// locate finds a site among those of its parity.
func (l *layout) locate(x site) (cell, lane int) {
	// Shift x back into the domain. The steps that this takes make up the lane.
	at := 0
	for _, s := range l.shifts {
		steps := x[s.axis] / l.domain[s.axis]
		x = l.shifted(x, s, -steps)
		lane |= steps << at
		at += s.bits
	}
	// Number the domain's sites by block, and then within the block.
	number := 0
	for mu := 2; mu >= 0; mu-- {
		blocks := l.domain[mu] / l.block[mu]
		number = number*blocks + x[mu]/l.block[mu]
	}
	for mu := 3; mu >= 0; mu-- {
		number = number*l.block[mu] + x[mu]%l.block[mu]
	}
	return number / 2, lane // every second site has x's parity
}

// evenSite is the inverse of locate, for the even sites.
func (l *layout) evenSite(cell, lane int) (x site) {
	number := 2 * cell
	for mu := range 4 {
		x[mu] = number % l.block[mu]
		number /= l.block[mu]
	}
	for mu := range 3 {
		blocks := l.domain[mu] / l.block[mu]
		x[mu] += number % blocks * l.block[mu]
		number /= blocks
	}
	x[0] += x.parity()
	for _, s := range l.shifts {
		x = l.shifted(x, s, lane%(1<<s.bits))
		lane >>= s.bits
	}
	return x
}

// hop says where a site's hop of that number leads. Hops 0 to 7 go one site forward
// and one back in each direction, and hops 8 to 15 likewise go three sites.
func hop(number int) (mu, distance int) {
	distance = 1
	if number >= 8 {
		distance = 3
	}
	if number%2 == 1 {
		distance = -distance
	}
	return number / 2 % 4, distance
}

// An array describes how elements, each of several reals, are interleaved in memory.
// They come in groups. A group starts with one pack of each of its elements, then has the
// second pack of each, and so on. The last group is padded to the full width.
type array struct {
	reals int // in an element
	width int // the elements in a group
	pack  int // the reals in a pack
}

// at is the index of real number r of element e.
func (a array) at(e int64, r int) int64 {
	group := e / int64(a.width)
	member := int(e % int64(a.width))
	packInGroup := r/a.pack*a.width + member
	return group*a.groupReals() + int64(packInGroup*a.pack+r%a.pack)
}

// length is the number of reals that hold so many elements.
func (a array) length(elements int64) int64 {
	return kit.CeilDiv(elements, int64(a.width)) * a.groupReals()
}

func (a array) groupReals() int64 { return int64(a.width * a.reals) }
