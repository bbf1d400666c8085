package rank

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernelgate/kernelgate/perf/device"
)

func TestALostTransportIsAFailureWhateverTheRankHadToSay(t *testing.T) {
	lost := errors.New("the transport is lost")
	for _, own := range []error{nil, device.ErrUnsupported, errors.New("wrong result")} {
		a := &Agreement{Ranks: 2, Progress: new(atomic.Int64), Max: func([]int64) error { return lost }}
		err := a.Settle(own)
		assert.ErrorIs(t, err, lost)
		assert.ErrorIs(t, err, ErrBroken)
		assert.Equal(t, err, a.Agree(nil), "it is remembered")
	}
}
