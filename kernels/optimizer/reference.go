package optimizer

import (
	"fmt"
	"math"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf/device"
)

// optimizer.c and optimizer.cu have the same constants.
const (
	rate    = 1e-3
	beta1   = 0.9
	beta2   = 0.999
	epsilon = 1e-8
	decay   = 0.01 // LAMB's weight decay
)

const (
	checkedSteps = 3 // the weights are checked after so many steps
	weightSeed   = 0
)

func gradientSeed(rank, step int) uint32 { return uint32(1 + rank*checkedSteps + step) }

// A parameter is one element of the reference.
type parameter struct {
	index   int64
	w, m, v float64
	u       float64 // the direction of the step at hand
	// The most by which rounding in a correct kernel may have changed g, u and w.
	gError, uError, wError float64
}

// direction updates a parameter's moments with g, the mean of the ranks' gradients:
//
//	m = β1 m + (1-β1) g    v = β2 v + (1-β2) g²    u = m̂ / (√v̂ + ε)
//
// where m̂ = m / (1-β1^t) and v̂ = v / (1-β2^t). unbias has those two factors.
// LAMB adds decay × w to u.
func (s spec) direction(p *parameter, step int, unbias [2]float64) {
	var g, magnitude float64
	for rank := range int(s.ranks()) {
		term := device.Value(s.gradientType(), gradientSeed(rank, step), p.index) / float64(s.ranks())
		g += term
		magnitude += math.Abs(term)
	}
	p.m = beta1*p.m + (1-beta1)*g
	p.v = beta2*p.v + (1-beta2)*g*g
	denominator := math.Sqrt(p.v*unbias[1]) + epsilon
	p.u = p.m * unbias[0] / denominator
	if s.op == "lamb" {
		p.u += decay * p.w
	}
	// The sum of two gradients is exact. More of them can nearly cancel, so that their
	// sum is mostly rounding error. Then u can be anything between -1 and 1.
	if s.ranks() > 2 {
		p.gError = max(p.gError, 2*s.gradientType().Epsilon()*magnitude)
	}
	p.uError = min(3*p.gError/denominator, 2.5) + 16*device.Float32.Epsilon()
}

// stepLength returns the factor by which a step multiplies u, and the relative error that
// a correct kernel may have in it. For Adam that is the rate, and for LAMB rate × |w| / |u|.
// If the parameters are only a sample, LAMB's norms are estimated from it.
func (s spec) stepLength(parameters []parameter) (length, relativeError float64) {
	if s.op != "lamb" {
		return rate, 0
	}
	var wSquared, uSquared, uSquaredError float64
	for i := range parameters {
		p := &parameters[i]
		wSquared += p.w * p.w
		uSquared += p.u * p.u
		uSquaredError += p.uError * (math.Abs(p.u) + p.uError)
	}
	relativeError = uSquaredError/uSquared + 1e-5
	if int64(len(parameters)) < s.n {
		relativeError += 4 / math.Sqrt(float64(len(parameters))) // six standard errors
	}
	return rate * math.Sqrt(wSquared/uSquared), relativeError
}

// reference takes the checked steps in float64.
func (s spec) reference(parameters []parameter) {
	for step := range checkedSteps {
		t := float64(step + 1)
		unbias := [2]float64{1 / (1 - math.Pow(beta1, t)), 1 / (1 - math.Pow(beta2, t))}
		for i := range parameters {
			s.direction(&parameters[i], step, unbias)
		}
		length, lengthError := s.stepLength(parameters)
		for i := range parameters {
			p := &parameters[i]
			p.w -= length * p.u
			p.wError += length*(p.uError+lengthError*math.Abs(p.u)) + device.Float32.Epsilon()*math.Abs(p.w)
		}
	}
}

// compare checks the weights after checkedSteps: all of them, or a sample of many.
func (s spec) compare(d device.Device, w device.Buffer) error {
	// The reference's cost for a weight grows with the ranks.
	budget := max(1<<18/s.ranks(), 1<<13)
	parameters := make([]parameter, 0, min(s.n, budget))
	var got []float64
	for first, length := range kit.Runs(s.n, budget) {
		run := make([]float64, length)
		if err := device.Floats(d, run, w, device.Float32, first); err != nil {
			return err
		}
		got = append(got, run...)
		for i := first; i < first+length; i++ {
			parameters = append(parameters, parameter{index: i, w: device.Value(device.Float32, weightSeed, i)})
		}
	}
	s.reference(parameters)
	for i, p := range parameters {
		if !(math.Abs(got[i]-p.w) <= p.wError) { // so that NaN fails too
			return fmt.Errorf("after %d steps weight %d of %d is %v, not %v", checkedSteps, p.index, s.n, got[i], p.w)
		}
	}
	return nil
}
