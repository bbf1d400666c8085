package mlp

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestErrorsSayWhatIsNotDivided(t *testing.T) {
	const model = "/layers=12/width=8/batch=8"
	for text, want := range map[string]string{
		"dp=3/hp=1/pp=1/microbatches=1" + model:                                    "dp=3 does not divide the batch of 8",
		"dp=2/hp=1/pp=1/microbatches=8" + model:                                    "microbatches=8 does not divide a rank's 4 samples",
		"dp=1/hp=3/pp=1/microbatches=1" + model:                                    "hp=3 does not divide the model's width of 8",
		"dp=1/hp=1/pp=5/microbatches=1" + model:                                    "pp=5 does not divide the model's 12 layers",
		"dp=1/hp=2/pp=4/microbatches=1" + model:                                    "in pairs, and a stage has 3",
		"dp=0/hp=1/pp=1/microbatches=1" + model:                                    `dp is "0"`,
		"dp=1/hp=1/pp=1" + model:                                                   "microbatches is absent",
		"dp=1/dp=1":                                                                `"dp" is unknown or repeated`,
		"dp=1,hp=1,pp=1,microbatches=1,layers=1048576,width=1048576,batch=1048576": "64 bits",
	} {
		_, err := Parse(text)
		assert.ErrorContains(t, err, want)
	}
	s, err := Parse("width=8, batch=8,layers=12/microbatches=2/pp=3/hp=4/dp=1")
	require.NoError(t, err)
	assert.Equal(t, "dp=1/hp=4/pp=3/microbatches=2"+model, s.String())
}

// The stages run their tasks, and wait for each other at every transfer.
func TestEveryScheduleEnds(t *testing.T) {
	for i := range int64(49) {
		l := Layout{1, 1, 1 + i/7, 1 + i%7}
		left := make([][]Task, l.PP)
		forward := make([]int64, l.PP)
		backward := make([]int64, l.PP)
		for stage := range l.PP {
			left[stage] = l.Schedule(stage)
		}
		for moved := true; moved; {
			moved = false
			for stage := range l.PP {
				if len(left[stage]) == 0 {
					continue
				}
				switch task := left[stage][0]; task.Kind {
				case Forward:
					require.Equal(t, forward[stage], task.Microbatch)
					require.True(t, stage == 0 || forward[stage-1] > task.Microbatch)
					forward[stage]++
					require.LessOrEqual(t, forward[stage]-backward[stage], l.InFlight(stage))
				case Backward:
					require.Equal(t, backward[stage], task.Microbatch)
					require.True(t, stage == l.PP-1 || backward[stage+1] > task.Microbatch)
					backward[stage]++
				case Downstream:
					if left[stage+1][0].Kind != Upstream {
						continue
					}
					require.Equal(t, Task{Upstream, task.Received, task.Microbatch}, left[stage+1][0])
					left[stage+1] = left[stage+1][1:]
				case Upstream:
					continue
				}
				left[stage] = left[stage][1:]
				moved = true
			}
		}
		assert.Empty(t, slices.Concat(left...), l)
		assert.Equal(t, slices.Repeat([]int64{l.Microbatches}, int(l.PP)), backward)
	}
}
