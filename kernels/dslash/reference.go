//go:build linux && cgo

package dslash

import "math/cmplx"

// This file computes the operators straight from their formulas. So that it cannot share
// a mistake with the kernels or their set-up, it shares only the gauge field with them.

// A spinor is indexed by spin, then colour. The staggered operators use only spin 0.
type spinor [4][3]complex128

// A field gives the spinor at a site.
type field func(site) spinor

// gamma has the gamma matrices, by direction, row and column.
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

// spinMultiplied is g p, for a matrix g on spins.
func (p spinor) spinMultiplied(g [4][4]complex128) (q spinor) {
	for a := range 4 {
		for b := range 4 {
			for colour := range 3 {
				q[a][colour] += g[a][b] * p[b][colour]
			}
		}
	}
	return q
}

// colourMultiplied is u p, or with dagger u^+ p.
func (p spinor) colourMultiplied(u matrix, dagger bool) (q spinor) {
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

// A reference applies the operators on a lattice with the links u.
type reference struct {
	extent site
	u      gauge
}

// forward is the field U_mu(x) psi(x+mu).
func (r reference) forward(mu int, psi field) field {
	return func(x site) spinor {
		y := x
		y[mu]++
		if y[mu] == r.extent[mu] {
			y[mu] = 0
		}
		return psi(y).colourMultiplied(r.u(x, mu), false)
	}
}

// backward is the field U_mu(x-mu)^+ psi(x-mu).
func (r reference) backward(mu int, psi field) field {
	return func(x site) spinor {
		y := x
		y[mu]--
		if y[mu] < 0 {
			y[mu] = r.extent[mu] - 1
		}
		return psi(y).colourMultiplied(r.u(y, mu), true)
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

// wilson is -1/2 times the sum over mu of (1 - gamma_mu) forward + (1 + gamma_mu) backward.
func (r reference) wilson(psi field) field {
	return func(x site) (sum spinor) {
		for mu := range 4 {
			ahead := r.forward(mu, psi)(x)
			behind := r.backward(mu, psi)(x)
			sum = sum.plus(-0.5, ahead.plus(-1, ahead.spinMultiplied(gamma[mu])))
			sum = sum.plus(-0.5, behind.plus(1, behind.spinMultiplied(gamma[mu])))
		}
		return sum
	}
}

// staggered is 1/2 times the sum over mu of eta_mu(x) (c1 (forward - backward) + c2 (the
// same over three sites)). eta_mu(x) is -1 to the sum of the coordinates before mu.
func (r reference) staggered(c1, c2 complex128, chi field) field {
	return func(x site) (sum spinor) {
		eta := complex128(1)
		for mu := range 4 {
			ahead := r.forward(mu, chi)
			behind := r.backward(mu, chi)
			sum = sum.plus(eta*c1/2, ahead(x).plus(-1, behind(x)))
			if c2 != 0 {
				ahead = r.forward(mu, r.forward(mu, ahead))
				behind = r.backward(mu, r.backward(mu, behind))
				sum = sum.plus(eta*c2/2, ahead(x).plus(-1, behind(x)))
			}
			if x[mu]%2 == 1 {
				eta = -eta
			}
		}
		return sum
	}
}
