package baseline

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// The change rewrites a file, adds one and deletes one.
func (f folder) overhaul() error {
	return f.update("pkg: p\nBenchmarkSum/n=8 1 55 ns/op\nBenchmarkAnother 1 1 ns/op\n", Change{Drop: func(result.ID) bool { return true }})
}

// dieAt is the killed process. Its moments are before and after each rename.
func dieAt(f folder, moment int) {
	usual := rename
	pass := func() {
		moment--
		if moment < 0 {
			self, _ := os.FindProcess(os.Getpid())
			require.NoError(f, self.Kill())
			time.Sleep(time.Hour)
		}
	}
	rename = func(from, to string) error {
		pass()
		defer pass()
		return usual(from, to)
	}
	require.NoError(f, f.overhaul())
}

func TestAKillAtAnyMomentLeavesAWholeBaseline(t *testing.T) {
	if moment, err := strconv.Atoi(os.Getenv("KILL_AT")); err == nil {
		dieAt(folder{t, os.Getenv("KILL_IN")}, moment)
		return
	}
	finished := recorded(t)
	before := finished.load()
	require.NoError(t, finished.overhaul())
	const moments = 10
	for moment := range moments {
		f := recorded(t)
		// The second kill meets what the first has left.
		for _, at := range []int{min(moment, moments-2), moment} {
			cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
			cmd.Env = append(os.Environ(), fmt.Sprint("KILL_AT=", at), "KILL_IN="+f.path)
			output, err := cmd.CombinedOutput()
			require.Error(t, err)
			require.Empty(t, string(output))
			if at < moments-1 {
				assert.Equal(t, before, f.load(), moment)
			} else {
				assert.Equal(t, finished.load(), f.load())
			}
		}
		require.NoError(t, f.overhaul())
		disk, _, err := readFiles(f.path)
		require.NoError(t, err)
		assert.Equal(t, files{environmentFile: finished.read(environmentFile), "sum.csv": finished.read("sum.csv"), "another.csv": finished.read("another.csv")}, disk)
		entries, _ := os.ReadDir(f.path)
		assert.Len(t, entries, len(disk), "no journal, staging or lock is left")
	}
}

func TestAJournalNamesOnlyItsFoldersTables(t *testing.T) {
	for _, name := range []string{"..", ".", "../other.csv"} {
		f := recorded(t)
		neighbour := filepath.Join(f.path, "../other.csv")
		require.NoError(t, os.Rename(filepath.Join(f.path, "rate.csv"), neighbour))
		journal, err := json.Marshal(map[string]undo{name: {[]byte(f.read("../other.csv")), []string{digestOf("")}}})
		require.NoError(t, err)
		f.write(journalFile, string(journal))
		assert.Len(t, f.load().Cases, 2, name)
		require.NoError(t, f.overhaul(), name)
		assert.FileExists(t, neighbour, name)
	}
}
