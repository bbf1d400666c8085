package comm

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAWorldIsReadBackFromAName(t *testing.T) {
	for name, want := range map[string]World{
		"ranks=2/nodes=1":              {2, 1, false},
		"ranks=2/nodes=1/launcher=mpi": {2, 1, true},
		"ranks=16/nodes=2":             {16, 2, true},
		"ranks=1/nodes=1":              {},
	} {
		assert.Equal(t, name, want.String())
		assert.Equal(t, want, WorldOf("F/op=a/"+name))
		assert.Equal(t, want, WorldOf(name+"/dir=3"))
	}
	for _, name := range []string{"", "F/n=2", "F/cranks=2/nodes=1", "ranks=2/nodes=3", "ranks=2/nodes=0", "ranks=99999999999999999999/nodes=1"} {
		assert.Zero(t, WorldOf(name), name)
	}
}
