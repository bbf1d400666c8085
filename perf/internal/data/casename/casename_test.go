package casename

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernelgate/kernelgate/perf/comm"
)

func TestFields(t *testing.T) {
	const name Name = "Collective/op=allreduce/bytes=1024/ranks=4/nodes=2/warm"
	assert.Equal(t, "Collective", name.Family())
	assert.Equal(t, "op=allreduce/bytes=1024/ranks=4/nodes=2/warm", name.WithinFamily())
	assert.True(t, name.Is("Collective", "op", "bytes", "ranks", "nodes", "warm"))
	assert.False(t, name.Is("Collective", "op", "bytes"))
	assert.Equal(t, "allreduce", name.Value("op"))
	assert.Empty(t, name.Value("rank"))
	assert.Equal(t, comm.World{Ranks: 4, Nodes: 2, Launched: true}, name.World())
	assert.Equal(t, Name("Collective/op=halo/bytes=1024/warm"), name.With("op", "halo").With("absent", "1").Without("ranks", "nodes"))
	assert.Empty(t, Name("Plain").Keys())
}

func TestANumberIsOnlyDigits(t *testing.T) {
	number, ok := Name("A/n=1024").Number("n")
	assert.True(t, ok)
	assert.EqualValues(t, 1024, number)
	for _, name := range []Name{"A", "A/n=", "A/n=-1", "A/n=+1", "A/n=1.5", "A/n=1_0", "A/n=9223372036854775808"} {
		_, ok := name.Number("n")
		assert.False(t, ok, name)
	}
}

func TestNumericSuffix(t *testing.T) {
	for name, want := range map[Name]string{"A-8": "-8", "A/size-64-16": "-16", "A/n=8": "", "A-": "", "8": "", "": ""} {
		assert.Equal(t, want, name.NumericSuffix(), name)
	}
}

func TestParents(t *testing.T) {
	assert.Equal(t, []Name{"A", "A/b"}, slices.Collect(Name("A/b/c=1").Parents()))
	assert.Empty(t, slices.Collect(Name("A").Parents()))
}

func TestShapes(t *testing.T) {
	shape := Shape{Family: "A", Fields: []Field{
		{Key: "op", Accepts: OneOf("x", "y")},
		{Key: "impl", Accepts: Word, Optional: true},
		{Key: "n", Accepts: Digits},
	}}
	for _, name := range []Name{"A/op=x/n=1", "A/op=y/impl=my_2/n=007"} {
		assert.True(t, name.Fits(shape), name)
	}
	for _, name := range []Name{"A", "B/op=x/n=1", "A/op=z/n=1", "A/n=1/op=x", "A/op=x/n", "A/op=x/n=1.5", "A/op=x/impl=a-b/n=1", "A/op=x/n=1/"} {
		assert.False(t, name.Fits(shape), name)
	}
	shape.AllowsMore = true
	assert.True(t, Name("A/op=x/n=1/warm").Fits(shape))
}
