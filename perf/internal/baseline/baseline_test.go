package baseline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/result"
)

const results = `pkg: p
device: D
host: one
BenchmarkSum/n=16 1 100 ns/op 800 flops/op 64 bytes/op 3 core-probe-ns 5 memory-probe-ns
BenchmarkSum/n=16 1 102.5 ns/op 800 flops/op 64 bytes/op 4 core-probe-ns 6 memory-probe-ns
BenchmarkSum/n=8 1 50 ns/op 400 flops/op 32 bytes/op
BenchmarkRate/a,"b" 1 7 GB/s
`

type folder struct {
	*testing.T
	path string
}

func recorded(t *testing.T) folder {
	t.Setenv("KERNELGATE_LOCK_DIR", t.TempDir())
	f := folder{t, filepath.Join(t.TempDir(), "class")}
	require.NoError(t, f.update(results, Change{}))
	return f
}

func (f folder) update(text string, change Change) (err error) {
	change.Record, err = result.Read(strings.NewReader(text), "results")
	require.NoError(f, err)
	_, err = Update(f.Context(), f.path, change)
	return err
}

func (f folder) read(name string) string {
	text, err := os.ReadFile(filepath.Join(f.path, name))
	require.NoError(f, err)
	return string(text)
}

func (f folder) write(name, text string) {
	require.NoError(f, os.WriteFile(filepath.Join(f.path, name), []byte(text), 0o600))
}

func (f folder) load() *result.Set {
	set, err := Load(f.path)
	require.NoError(f, err)
	return set
}

// testdata/format1 is what users have stored. It never changes.
func TestFormat1IsWrittenAndRead(t *testing.T) {
	f, stored := recorded(t), folder{t, "testdata/format1"}
	for _, name := range []string{"environment.csv", "sum.csv", "rate.csv"} {
		assert.Equal(t, stored.read(name), f.read(name))
	}
	set := stored.load()
	sum := set.Find(result.ID{Pkg: "p", Name: "Sum/n=16"})
	assert.Equal(t, []float64{100, 102.5}, sum.Values(result.Time))
	assert.Equal(t, []float64{800, 800}, sum.Values(result.Flops))
	assert.Equal(t, []float64{5, 6}, sum.Values(result.MemoryProbe))
	assert.Equal(t, []string{"one"}, sum.Settings("host"))
	metric, err := set.Metric(set.Find(result.ID{Pkg: "p", Name: `Rate/a,"b"`}))
	require.NoError(t, err)
	assert.Equal(t, result.Metric{Unit: "GB/s", Better: result.Higher, Values: []float64{7}}, metric)
}

func TestOtherRowsStayByteForByte(t *testing.T) {
	f := recorded(t)
	// As a spreadsheet saves it, with a column of the user's.
	edited := strings.NewReplacer(",", ";", "\n", ";\"a note\"\r\n").Replace(f.read("sum.csv"))
	f.write("sum.csv", edited)
	rate := f.read("rate.csv")
	require.NoError(t, f.update("pkg: p\nlibrary: 2\nBenchmarkSum/n=8 1 55 ns/op\nBenchmarkSum/n=9 1 1 ns/op\n", Change{}))

	was, is := strings.SplitAfter(edited, "\n"), strings.SplitAfter(f.read("sum.csv"), "\n")
	assert.Equal(t, []string{was[0], was[2]}, []string{is[0], is[3]})
	assert.Regexp(t, "^Sum/n=8;55;.*;a note\r\n$", is[1])
	assert.Regexp(t, "^Sum/n=9;", is[2])
	assert.Equal(t, rate, f.read("rate.csv"))
	assert.Equal(t, []string{"2"}, f.load().Settings("library"))
}

func TestAddAndDrop(t *testing.T) {
	f := recorded(t)
	require.NoError(t, f.update("pkg: p\nhost: two\nBenchmarkSum/n=8 1 60 ns/op 400 flops/op\n", Change{Add: true}))
	c := f.load().Find(result.ID{Pkg: "p", Name: "Sum/n=8"})
	assert.Equal(t, []float64{50, 60}, c.Values(result.Time))
	assert.Equal(t, []string{"one", "two"}, c.Settings("host"))

	require.NoError(t, f.update("pkg: p\nhost: three\nBenchmarkSum/n=8 1 70 ns/op\n", Change{Drop: func(result.ID) bool { return true }}))
	assert.Len(t, f.load().Cases, 1)
	assert.NoFileExists(t, filepath.Join(f.path, "rate.csv"))
	assert.NotRegexp(t, "one|two", f.read("environment.csv"))
}

func TestARefusedChangeWritesNothing(t *testing.T) {
	f := recorded(t)
	before := f.read("sum.csv") + f.read("environment.csv")
	for text, want := range map[string]string{
		"BenchmarkSum/n=8 1 60 ns/op 401 flops/op\n":                         "its work changed",
		"BenchmarkSum/n=8 1 60 GB/s\n":                                       "samples have GB/s",
		"device: E\nBenchmarkSum/n=9 1 60 ns/op\n":                           `would mix hardware (device "D" and "E")`,
		"BenchmarkSum/n=9 1 60 ns/op\nBenchmarkX 1 1 things\n":               "known direction",
		"BenchmarkX 1 1 ns/op 1 flops/op\nBenchmarkX 1 1 ns/op 2 flops/op\n": "different work",
		"BenchmarkX 1 1 ns/op -1 flops/op\n":                                 "not a count",
	} {
		require.ErrorContains(t, f.update("pkg: p\n"+text, Change{Add: true}), want)
		assert.Equal(t, before, f.read("sum.csv")+f.read("environment.csv"))
	}
}

func TestACrashAtAnyStepLeavesTheOldBaseline(t *testing.T) {
	usual := rename
	defer func() { rename = usual }()
	for steps := 0; ; steps++ {
		f := recorded(t)
		before, text := f.load(), f.read("sum.csv")
		left := steps
		rename = func(from, to string) error {
			if left--; left < 0 {
				return assert.AnError
			}
			return usual(from, to)
		}
		err := f.update("pkg: p\nBenchmarkSum/n=8 1 55 ns/op\nBenchmarkAnother 1 1 ns/op\n", Change{Drop: func(result.ID) bool { return true }})
		if rename = usual; err == nil {
			assert.Equal(t, 5, steps)
			return
		}
		assert.Equal(t, before, f.load())
		require.NoError(t, f.update(results, Change{}))
		assert.Equal(t, before, f.load())
		assert.Equal(t, text, f.read("sum.csv"))
		assert.NoFileExists(t, filepath.Join(f.path, journalFile))
	}
}

func TestFilesThatArriveAfterACrashAreKept(t *testing.T) {
	usual := rename
	defer func() { rename = usual }()
	pulled := recorded(t)
	f := folder{t, t.TempDir()}
	rename = func(from, to string) error {
		if filepath.Base(to) == "sum.csv" {
			return assert.AnError
		}
		return usual(from, to)
	}
	require.Error(t, f.update("BenchmarkSum/n=1 1 1 ns/op\n", Change{}))
	rename = usual
	_, err := Load(f.path)
	require.ErrorIs(t, err, ErrAbsent)

	for _, name := range []string{"environment.csv", "sum.csv", "rate.csv"} {
		f.write(name, pulled.read(name))
	}
	assert.Equal(t, pulled.load(), f.load())
	require.NoError(t, f.update("BenchmarkAnother 1 1 ns/op\n", Change{}))
	assert.Len(t, f.load().Cases, 4)
}

func TestTimeWithoutACoreIsNotRecorded(t *testing.T) {
	f := recorded(t)
	require.NoError(t, f.update("BenchmarkA 1 2000 ns/op 25 %preempted\n", Change{}))
	assert.Equal(t, []float64{1500}, f.load().Find(result.ID{Name: "A"}).Values(result.Time))
}

func TestAnyFamilyGetsAPlainFile(t *testing.T) {
	f := recorded(t)
	require.NoError(t, f.update("BenchmarkEnvironment 1 1 ns/op\nBenchmark../up 1 1 ns/op\nBenchmark/x 1 1 ns/op\n", Change{}))
	assert.Len(t, f.load().Cases, 6)
	for _, name := range []string{"_environment.csv", "__.csv", "_.csv"} {
		assert.FileExists(t, filepath.Join(f.path, name))
	}
}

func TestDamageIsAnErrorWithItsLine(t *testing.T) {
	for _, c := range []struct{ file, old, new, want string }{
		{"environment.csv", "\n1,", "\n2,", "environment.csv:2: format version 2 is newer than 1"},
		{"environment.csv", "\n1,r", "\n1,x", "is not in environment.csv"},
		{"sum.csv", "100 102.5", "100", "sum.csv:3: recordings"},
		{"sum.csv", "100 102.5", "100 NaN", "sum.csv:3: NaN ns/op is not a measurement"},
		{"sum.csv", "100 102.5", "100 0", "not a measurement"},
		{"sum.csv", "100 102.5", "100 fast", `"fast" in samples is not a number`},
		{"sum.csv", "3 4", "3", "1 core_probes for 2 samples"},
		{"sum.csv", "n=16", "n=8", "sum.csv:3: Sum/n=8 has a second row"},
		{"sum.csv", "lower", "higher", "contradicts"},
		{"sum.csv", ",800,", ",many,", "expected a count"},
		{"sum.csv", "samples", "values", "no column is named samples"},
		{"sum.csv", "Sum/n=16", "=======\n>>>>>>> theirs\nSum/n=16", "sum.csv:4: merge-conflict"},
		{"sum.csv", "Sum/n=16", "\x00", "binary"},
	} {
		f := recorded(t)
		require.Contains(t, f.read(c.file), c.old)
		f.write(c.file, strings.Replace(f.read(c.file), c.old, c.new, 1))
		_, err := Load(f.path)
		require.ErrorContains(t, err, c.want)
		require.NotErrorIs(t, err, ErrAbsent)
		require.ErrorContains(t, f.update(results, Change{}), c.want)
	}
}

func TestAFileCutOffWithinALineIsRefused(t *testing.T) {
	for _, name := range []string{"sum.csv", "environment.csv"} {
		f := recorded(t)
		whole := f.read(name)
		for size := range len(whole) - 1 {
			if afterARow := strings.Count(whole[:size+1], "\n") > 1 && strings.Contains(whole[size-1:size+1], "\n"); !afterARow {
				f.write(name, whole[:size])
				_, err := Load(f.path)
				require.Error(t, err, "%q", whole[:size])
				require.NotErrorIs(t, err, ErrAbsent)
			}
		}
	}
}

func TestRowsWithoutTheirEnvironmentAreNotAnAbsentBaseline(t *testing.T) {
	f := recorded(t)
	require.NoError(t, os.Remove(filepath.Join(f.path, "environment.csv")))
	_, err := Load(f.path)
	require.ErrorContains(t, err, "environment.csv")
	require.NotErrorIs(t, err, ErrAbsent)
	_, err = Load(filepath.Join(f.path, "nothing"))
	require.ErrorIs(t, err, ErrAbsent)
}
