package baseline

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

var (
	lostSum  = result.LostRow{Family: result.ID{Pkg: "p", Name: "Sum"}, File: "sum.csv", Key: result.ID{Pkg: "p", Name: "Sum/n=8"}.Key()}
	lostRate = result.LostRow{Family: result.ID{Pkg: "p", Name: "Rate"}, File: "rate.csv", Key: result.ID{Pkg: "p", Name: `Rate/a,"b"`}.Key()}
)

func (f folder) remove(name string) { require.NoError(f, os.Remove(filepath.Join(f.path, name))) }

func damaged(t *testing.T) folder {
	f := recorded(t)
	f.write("sum.csv", regexp.MustCompile(`Sum/n=8,.*\n`).ReplaceAllString(f.read("sum.csv"), ""))
	f.remove("rate.csv")
	return f
}

func forgetAll(result.LostRow) bool { return true }

func TestADeletedRowOrFileIsMissed(t *testing.T) {
	f := damaged(t)
	assert.ElementsMatch(t, []result.LostRow{lostSum, lostRate}, f.load().Lost)
	family, err := LoadFamily(filepath.Join(f.path, "sum.csv"))
	require.NoError(t, err)
	assert.Equal(t, []result.LostRow{lostSum}, family.Lost)

	f.remove("sum.csv")
	assert.Len(t, f.load().Lost, 3, "it is not an absent baseline, which check --init would replace")
}

func TestALostRowIsMissedUntilItIsRecordedOrGivenUp(t *testing.T) {
	f := damaged(t)
	require.NoError(t, f.update("pkg: p\nhost: two\nBenchmarkSum/n=16 1 1 ns/op\n", Change{}))
	assert.ElementsMatch(t, []result.LostRow{lostSum, lostRate}, f.load().Lost)

	require.NoError(t, f.update("pkg: p\nhost: two\nBenchmarkSum/n=8 1 1 ns/op\n", Change{}))
	assert.Equal(t, []result.LostRow{lostRate}, f.load().Lost)

	require.NoError(t, f.update("pkg: p\nhost: two\nBenchmarkSum/n=8 1 1 ns/op\n", Change{Forget: forgetAll}))
	assert.Empty(t, f.load().Lost)
	assert.NotContains(t, f.read(environmentFile), "one")
}

func TestADroppedRowIsNotMissed(t *testing.T) {
	f := recorded(t)
	isSmall := func(id result.ID) bool { return id.Name == "Sum/n=8" }
	require.NoError(t, f.update("BenchmarkAnother 1 1 ns/op\n", Change{Drop: isSmall}))
	assert.Len(t, f.load().Cases, 3)
	assert.Empty(t, f.load().Lost)
}

func TestARecordingWithoutAnInventoryIsMissedWhenAllItsRowsAreGone(t *testing.T) {
	f := folder{t, filepath.Join(t.TempDir(), "class")}
	for _, name := range []string{environmentFile, "sum.csv", "rate.csv"} {
		require.NoError(t, os.MkdirAll(f.path, 0o700))
		f.write(name, folder{t, "testdata/format1"}.read(name))
	}
	require.NoError(t, f.update("BenchmarkAnother 1 1 ns/op\n", Change{}))
	f.remove("sum.csv")
	f.remove("rate.csv")
	require.NoError(t, f.update("BenchmarkAnother 1 2 ns/op\n", Change{}))
	assert.Equal(t, []result.LostRow{{}}, f.load().Lost)

	require.NoError(t, f.update("BenchmarkAnother 1 2 ns/op\n", Change{Forget: forgetAll}))
	assert.Empty(t, f.load().Lost)
}

func TestTraitsAreStored(t *testing.T) {
	f := recorded(t)
	require.NoError(t, f.update("BenchmarkA 1 1 ns/op 1 restartable 1 quick\nBenchmarkA 1 1 ns/op 1 stalls\nBenchmarkB 1 1 ns/op 1 repeatable\n", Change{}))
	traitsOf := func(name string) []result.Trait { return entryOf(f.load().Find(result.ID{Name: name})).traits }
	assert.Equal(t, []result.Trait{result.QuickSuite, result.Restartable, result.Stalls}, traitsOf("A"))
	assert.Equal(t, []result.Trait{result.Repeatable}, traitsOf("B"))

	require.NoError(t, f.update("host: two\nBenchmarkA 1 1 ns/op 1 full\n", Change{}))
	assert.Equal(t, []result.Trait{result.FullSuite}, traitsOf("A"))
}

func TestAnyFamilyAndPackageAreListed(t *testing.T) {
	f := recorded(t)
	require.NoError(t, f.update("pkg: a b+c/d:%]\nBenchmarkE+f:/n=1 1 1 ns/op\n", Change{}))
	f.remove("e_f_.csv")
	assert.Equal(t, result.ID{Pkg: "a b+c/d:%]", Name: "E+f:"}, f.load().Lost[0].Family)
}
