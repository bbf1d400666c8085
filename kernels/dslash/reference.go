//go:build linux && cgo

package dslash

import "math/cmplx"

// This file is the operators as their formulas have them. It shares nothing with
// the kernels or their set-up but the gauge field.

// A spinor has spin, then colour. The staggered operators use only spin 0.
type spinor [4][3]complex128

// A field gives the spinor at a site.
type field func(site) spinor

var gamma = [4][4][4]complex128{
	{{0, 0, 0, 1i}, {0, 0, 1i, 0}, {0, -1i, 0, 0}, {-1i, 0, 0, 0}},
	{{0, 0, 0, -1}, {0, 0, 1, 0}, {0, 1, 0, 0}, {-1, 0, 0, 0}},
	{{0, 0, 1i, 0}, {0, 0, 0, -1i}, {-1i, 0, 0, 0}, {0, 1i, 0, 0}},
	{{0, 0, 1, 0}, {0, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, 0}},
}

// plus is p + scale q.
func (p spinor) plus(scale complex128, q spinor) spinor {
	for spin := range p {
		for colour := range p[spin] {
			p[spin][colour] += scale * q[spin][colour]
		}
	}
	return p
}

// spun is g p, for a matrix g on spins.
func (p spinor) spun(g [4][4]complex128) (q spinor) {
	for a := range 4 {
		for b := range 4 {
			for colour := range 3 {
				q[a][colour] += g[a][b] * p[b][colour]
			}
		}
	}
	return q
}

// rotated is u p, or u^+ p.
func (p spinor) rotated(u matrix, dagger bool) (q spinor) {
	for i := range 3 {
		for j := range 3 {
			entry := u[i][j]
			if dagger {
				entry = cmplx.Conj(u[j][i])
			}
			for spin := range 4 {
				q[spin][i] += entry * p[spin][j]
			}
		}
	}
	return q
}

type reference struct {
	extent site
	u      gauge
}

// forward is the field U_mu(x) psi(x+mu).
func (r reference) forward(mu int, psi field) field {
	return func(x site) spinor {
		y := x
		if y[mu]++; y[mu] == r.extent[mu] {
			y[mu] = 0
		}
		return psi(y).rotated(r.u(x, mu), false)
	}
}

// backward is the field U_mu(x-mu)^+ psi(x-mu).
func (r reference) backward(mu int, psi field) field {
	return func(y site) spinor {
		if y[mu]--; y[mu] < 0 {
			y[mu] = r.extent[mu] - 1
		}
		return psi(y).rotated(r.u(y, mu), true)
	}
}

// apply returns the field D psi.
func (r reference) apply(op string, psi field) field {
	switch op {
	case "staggered":
		return r.staggered(9.0/8, -1.0/24, psi)
	case "naive":
		return r.staggered(9.0/8, 0, psi)
	}
	return r.wilson(psi)
}

func (r reference) wilson(psi field) field {
	return func(x site) (sum spinor) {
		for mu := range 4 {
			ahead, behind := r.forward(mu, psi)(x), r.backward(mu, psi)(x)
			sum = sum.plus(-0.5, ahead.plus(-1, ahead.spun(gamma[mu])))
			sum = sum.plus(-0.5, behind.plus(1, behind.spun(gamma[mu])))
		}
		return sum
	}
}

func (r reference) staggered(c1, c2 complex128, chi field) field {
	return func(x site) (sum spinor) {
		eta := complex128(1)
		for mu := range 4 {
			ahead, behind := r.forward(mu, chi), r.backward(mu, chi)
			sum = sum.plus(eta*c1/2, ahead(x).plus(-1, behind(x)))
			if c2 != 0 {
				ahead, behind = r.forward(mu, r.forward(mu, ahead)), r.backward(mu, r.backward(mu, behind))
				sum = sum.plus(eta*c2/2, ahead(x).plus(-1, behind(x)))
			}
			if x[mu]%2 == 1 {
				eta = -eta
			}
		}
		return sum
	}
}
