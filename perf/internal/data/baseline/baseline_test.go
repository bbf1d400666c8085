package baseline

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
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

func TestFormat1IsWritten(t *testing.T) {
	f := recorded(t)
	assert.Equal(t, "format,recording,date,commit,host,driver,device,recorded-cases\n"+
		"1,r45b36cae,,,one,,D,[Rate+p: 21321a0f Sum+p: 4d779489 5077bb1d]\n", f.read("environment.csv"))
	stored := folder{t, "testdata/format1"}
	for _, name := range []string{"sum.csv", "rate.csv"} {
		assert.Equal(t, strings.ReplaceAll(stored.read(name), "rbd26ea94", "r45b36cae"), f.read(name))
	}
}

// testdata/format1 is what users have stored. It never changes.
func TestFormat1IsRead(t *testing.T) {
	stored := folder{t, "testdata/format1"}
	set := stored.load()
	assert.Empty(t, set.Lost)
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

func TestATripThroughASpreadsheet(t *testing.T) {
	commas := strings.NewReplacer(",", ";", "102.5", "102,5", "50.5", "50,5", "\n", "\r\n")
	for name, save := range map[string]func(text string) string{
		"decimal commas": commas.Replace,
		"a title":        func(text string) string { return "Our baseline,,\n,,\n" + strings.Replace(text, "\n", "\n,,\n", 1) },
		"a BOM":          func(text string) string { return "\ufeff" + text },
		"tabs":           strings.NewReplacer(",", "\t").Replace,
		"headings":       strings.NewReplacer("name,", " Name ,", "core_probes", "Core Probes", ",host,", ",HOST,").Replace,
		"a web page": func(text string) string {
			return "Raw\n| " + strings.NewReplacer(",", " | ", "\n", " |\n| ").Replace(strings.TrimSpace(text)) + " |\nSign in to comment"
		},
	} {
		f := recorded(t)
		require.NoError(t, f.update("pkg: p\nBenchmarkSum/n=8 1 50.5 ns/op\n", Change{}))
		before := f.load()
		for _, file := range []string{"sum.csv", "environment.csv"} {
			f.write(file, save(f.read(file)))
		}
		assert.Equal(t, before, f.load(), name)
		saved := f.read("sum.csv")
		require.NoError(t, f.update("pkg: p\nflags: -O3\nBenchmarkSum/n=32 1 1.234 ns/op\n", Change{}), name)
		assert.Equal(t, []float64{1.234}, f.load().Cases[3].Values(result.Time), name)
		assert.Equal(t, name != "a web page", strings.HasPrefix(f.read("sum.csv"), saved), name)
		assert.Equal(t, before.Cases, f.load().Cases[:3], name)
	}
}

func TestACountThatASpreadsheetShortenedStillFits(t *testing.T) {
	const line = "BenchmarkBig 1 5 ns/op 137438953472 flops/op\n"
	f := recorded(t)
	require.NoError(t, f.update(line, Change{}))
	f.write("big.csv", strings.Replace(f.read("big.csv"), "137438953472", "1.37439E+11", 1))
	require.ErrorContains(t, f.update(strings.Replace(line, "1374389", "1374489", 1), Change{Add: true}), "its work changed")
	require.NoError(t, f.update(line, Change{Add: true}))
	assert.Equal(t, []float64{137438953472, 137438953472}, f.load().Find(result.ID{Name: "Big"}).Values(result.Flops))
}

func TestNamesAreNoFormulas(t *testing.T) {
	f := recorded(t)
	require.NoError(t, f.update("pkg: @p\nhost: +h\nBenchmark=1+1 1 1 ns/op\n", Change{}))
	assert.Regexp(t, `\n'=1\+1,.*,'@p,`, f.read("_1_1.csv"))
	assert.Contains(t, f.read("environment.csv"), ",'+h,")
	assert.Equal(t, []string{"+h"}, f.load().Find(result.ID{Pkg: "@p", Name: "=1+1"}).Settings("host"))
}

func TestThePublishedTablesAreNoClass(t *testing.T) {
	f := recorded(t)
	root := filepath.Dir(f.path)
	require.NoError(t, os.CopyFS(filepath.Join(root, "published"), os.DirFS(f.path)))
	assert.Equal(t, []string{"class"}, Classes(root))
	require.ErrorContains(t, CheckClass("Published"), "no machine's baseline")
	_, err := Load(filepath.Join(root, "published"))
	require.ErrorContains(t, err, "is no baseline")
}

func FuzzParse(f *testing.F) {
	text := func(name string) string {
		data, err := os.ReadFile("testdata/format1/" + name)
		require.NoError(f, err)
		return string(data)
	}
	f.Add(text(environmentFile), text("sum.csv"))
	f.Fuzz(func(t *testing.T, environment, family string) {
		s, err := parse("", nil, files{environmentFile: environment, "sum.csv": family})
		if err != nil {
			return
		}
		set, err := result.Read(strings.NewReader("key: v\nBenchmarkSum/n=0 1 1 ns/op\n"), "results")
		require.NoError(t, err)
		if _, err := s.apply("", Change{Record: set}); err == nil {
			require.Contains(t, s.families["sum.csv"].text(), "Sum/n=0")
		}
	})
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
	oneDevice := func(set *result.Set) error {
		if devices := set.Settings(result.Device); len(devices) > 1 {
			return fmt.Errorf("would mix the devices %v", devices)
		}
		return nil
	}
	for text, want := range map[string]string{
		"BenchmarkSum/n=8 1 60 ns/op 401 flops/op\n":                         "its work changed",
		"BenchmarkSum/n=8 1 60 GB/s\n":                                       "samples have GB/s",
		"device: E\nBenchmarkSum/n=9 1 60 ns/op\n":                           "would mix the devices [D E]",
		"BenchmarkSum/n=9 1 60 ns/op\nBenchmarkX 1 1 things\n":               "known direction",
		"BenchmarkX 1 1 ns/op 1 flops/op\nBenchmarkX 1 1 ns/op 2 flops/op\n": "different work",
		"for-mat: 1\nBenchmarkX 1 1 ns/op\n":                                 "would not read back",
		"BenchmarkX 1 1 ns/op -1 flops/op\n":                                 "not a count",
	} {
		require.ErrorContains(t, f.update("pkg: p\n"+text, Change{Add: true, Validate: oneDevice}), want)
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
			left--
			if left < 0 {
				return assert.AnError
			}
			return usual(from, to)
		}
		err := f.update("pkg: p\nBenchmarkSum/n=8 1 55 ns/op\nBenchmarkAnother 1 1 ns/op\n", Change{Drop: func(result.ID) bool { return true }})
		rename = usual
		if err == nil {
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
		{"environment.csv", "]", "", "environment.csv:2: its recorded-cases are cut off or damaged"},
		{"environment.csv", "[Rate+p:", "[", "environment.csv:2: its recorded-cases are cut off or damaged"},
		{"sum.csv", "100 102.5", "100", "sum.csv:3: recordings"},
		{"sum.csv", "100 102.5", "100 NaN", "sum.csv:3: NaN ns/op is not a measurement"},
		{"sum.csv", "100 102.5", "100 0", "not a measurement"},
		{"sum.csv", "100 102.5", "100 fast", `"fast" in samples is not a number`},
		{"sum.csv", "3 4", "3", "1 core_probes for 2 samples"},
		{"sum.csv", "n=16", "n=8", "sum.csv:3: Sum/n=8 has a second row"},
		{"sum.csv", "lower", "higher", "contradicts"},
		{"sum.csv", ",800,", ",many,", "expected a count"},
		{"sum.csv", "samples", "values", "sum.csv:1: the header lacks samples"},
		{"sum.csv", "Sum/n=16", "=======\n>>>>>>> theirs\nSum/n=16", "sum.csv:4: merge-conflict"},
		{"sum.csv", "Sum/n=16", "=======\nSum/n=16", "sum.csv:3: merge-conflict"},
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
