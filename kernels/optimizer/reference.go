package optimizer

import (
	"fmt"
	"math"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf/device"
)

// The kernels have twins of these.
const (
	rate, beta1, beta2, epsilon = 1e-3, 0.9, 0.999, 1e-8
	decay                       = 0.01 // LAMB's, of the weights
)

const (
	checkedSteps = 3
	weightSeed   = 0
)

func gradientSeed(rank, step int) uint32 { return uint32(1 + rank*checkedSteps + step) }

// A parameter is one element of the reference.
type parameter struct {
	index     int64
	w, m, v   float64
	u         float64 // the direction of the step at hand
	noise     float64 // the most that rounding may have changed a gradient by
	slack     float64 // and u by
	tolerance float64 // and w by
}

// direction updates the moments with the mean of the ranks' gradients:
//
//	m = β1 m + (1-β1) g    v = β2 v + (1-β2) g²    u = m̂ / (√v̂ + ε)
//
// where m̂ = m / (1-β1^t) and v̂ = v / (1-β2^t). LAMB adds decay × w to u.
func (s spec) direction(p *parameter, step int, unbias [2]float64) {
	var g, magnitude float64
	for rank := range int(s.ranks()) {
		term := device.Value(s.gradient(), gradientSeed(rank, step), p.index) / float64(s.ranks())
		g, magnitude = g+term, magnitude+math.Abs(term)
	}
	p.m, p.v = beta1*p.m+(1-beta1)*g, beta2*p.v+(1-beta2)*g*g
	size := math.Sqrt(p.v*unbias[1]) + epsilon
	if p.u = p.m * unbias[0] / size; s.op == "lamb" {
		p.u += decay * p.w
	}
	// The sum of two gradients is exact. Where more nearly cancel, so that their
	// sum is mostly rounding, u can be anything between -1 and 1.
	if s.ranks() > 2 {
		p.noise = max(p.noise, 2*s.gradient().Epsilon()*magnitude)
	}
	p.slack = min(3*p.noise/size, 2.5) + 16*device.Float32.Epsilon()
}

// reference takes the steps in float64: w -= rate × u, and for LAMB times |w| / |u|.
// If the parameters are only a sample, so are those norms.
func (s spec) reference(parameters []parameter) {
	for step := range checkedSteps {
		t := float64(step + 1)
		unbias := [2]float64{1 / (1 - math.Pow(beta1, t)), 1 / (1 - math.Pow(beta2, t))}
		var ww, uu, doubt float64
		for i := range parameters {
			p := &parameters[i]
			s.direction(p, step, unbias)
			ww, uu, doubt = ww+p.w*p.w, uu+p.u*p.u, doubt+p.slack*(math.Abs(p.u)+p.slack)
		}
		length, lengthError := rate, 0.0
		if s.op == "lamb" {
			length, lengthError = rate*math.Sqrt(ww/uu), doubt/uu+1e-5
			if int64(len(parameters)) < s.n {
				lengthError += 4 / math.Sqrt(float64(len(parameters))) // six standard errors
			}
		}
		for i := range parameters {
			p := &parameters[i]
			p.w -= length * p.u
			p.tolerance += length*(p.slack+lengthError*math.Abs(p.u)) + device.Float32.Epsilon()*math.Abs(p.w)
		}
	}
}

// compare checks the weights after checkedSteps.
func (s spec) compare(d device.Device, w device.Buffer) error {
	var parameters []parameter
	var got []float64
	for first, length := range kit.Runs(s.n, max(1<<18/s.ranks(), 1<<13)) {
		got = append(got, make([]float64, length)...)
		if err := device.Floats(d, got[len(parameters):], w, device.Float32, first); err != nil {
			return err
		}
		for i := first; i < first+length; i++ {
			parameters = append(parameters, parameter{index: i, w: device.Value(device.Float32, weightSeed, i)})
		}
	}
	s.reference(parameters)
	for i, p := range parameters {
		if !(math.Abs(got[i]-p.w) <= p.tolerance) {
			return fmt.Errorf("after %d steps weight %d of %d is %v, not %v", checkedSteps, p.index, s.n, got[i], p.w)
		}
	}
	return nil
}
