//go:build linux && cgo

package cli

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kernelgate/kernelgate/perf/internal/sys/lock"
	"github.com/kernelgate/kernelgate/perf/internal/testkit/standin"
)

// shell runs a script in the folder, with tmp for its temporary files. It is bound by
// files' modes, even as root.
func (p place) shell(script string) (output string, code int) {
	require.NoError(p, os.MkdirAll(p.path("tmp"), 0o700))
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = p.folder, append(environment(standin.Folder(p.T), p.folder), "PATH="+os.Getenv("PATH"), "TMPDIR="+p.path("tmp"))
	var text strings.Builder
	cmd.Stdout, cmd.Stderr = &text, &text
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends here
		if os.Geteuid() == 0 {
			_ = unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_DAC_OVERRIDE, 0, 0, 0) // root may lack it already
		}
		started <- cmd.Start()
	}()
	require.NoError(p, <-started)
	code = exitCode(cmd)
	return text.String(), code
}

func (p place) succeed(script string) string {
	output, code := p.shell("set -e; " + script)
	require.Zero(p, code, output)
	return output
}

func (p place) path(name string) string { return filepath.Join(p.folder, name) }

// tree has the names and the contents of all that is below a folder.
func (p place) tree(folder string) map[string]string {
	files := map[string]string{}
	require.NoError(p, fs.WalkDir(os.DirFS(p.folder), folder, func(name string, _ fs.DirEntry, err error) error {
		files[name] = p.read(name)
		return err
	}))
	return files
}

// rescued returns the file to which a message says that the samples went.
func (p place) rescued(message string) string {
	match := regexp.MustCompile(`the samples are in (.*\.txt)`).FindStringSubmatch(message)
	require.NotNil(p, match, message)
	return match[1]
}

func TestAnUnwritableFolderIsFoundBeforeMeasuring(t *testing.T) {
	slow(t)
	for obstacle, want := range map[string]string{
		"chmod -R a-w baselines": "permission denied; make the folder writable",
		"ulimit -f 1":            "file too large; make room",
	} {
		p := newPlace(t)
		t.Cleanup(func() { p.succeed("chmod -R u+w .") })
		p.succeed("kernelgate record --class c --rounds 1")
		before := p.tree("baselines")
		for _, command := range []string{
			"record --class c", "check --init", "check --class c --save baselines/x", "check --class c --report baselines/x.md",
			"ab --new-env A=1 --save-old baselines/x", "upgrade before --dir baselines/u", "tune --measure baselines/x",
			"fleet baselines/c/fake.csv --report baselines/x.md", "watch -o baselines/x true",
		} {
			output, code := p.shell(obstacle + "; exec kernelgate " + command)
			assert.Equal(t, exitUsage, code, command)
			assert.Regexp(t, `kernelgate: .*write .*baselines/.*: `+want, output, command)
			assert.NotContains(t, output, "measuring", command)
			assert.Equal(t, before, p.tree("baselines"), command)
		}
	}
}

func TestSamplesOutliveAFolderThatFailsMeanwhile(t *testing.T) {
	slow(t)
	for command, samples := range map[string]int{
		"record --class c --rounds 3 --baselines out": 3, "upgrade before --rounds 3 --dir out": 3, "upgrade after --dir out": 20,
		"check --save out/x": 5, "ab --new-env A=1 --save out/x": 6,
	} {
		p := newPlace(t)
		t.Cleanup(func() { p.succeed("chmod -R u+w .") })
		p.succeed(`mkdir out; case "` + command + `" in
			check*) kernelgate record --rounds 8 --bench Fake/n=1;;
			*after*) kernelgate upgrade before --rounds 8 --dir out --bench Fake/n=1;; esac`)
		before := p.tree("out")
		output, code := p.shell(`(until [ -e log ] || [ -e ended ]; do sleep 0.01; done; chmod -R a-w out; touch log.go) &
			FAKE=1=wait FAKE_LOG=$PWD/log kernelgate ` + command + ` --bench Fake/n=1; code=$?; touch ended; exit $code`)
		assert.Equal(t, exitUsage, code, output)
		assert.Contains(t, output, "permission denied", command)
		assert.Equal(t, before, p.tree("out"), command)
		p.succeed("kernelgate record --class rescued --from " + p.rescued(output))
		assert.Regexp(t, fmt.Sprintf(`\nFake/n=1,.*:%d\n`, samples), p.read("baselines/rescued/fake.csv"), command)
	}
}

func TestTwoRecordsShareAClass(t *testing.T) {
	slow(t)
	p := newPlace(t)
	p.succeed("ln -s baselines alias")
	// As from three containers: neither the folder's path nor that of the locks is the same.
	record := func(name string, args ...string) *exec.Cmd {
		env := []string{"KERNELGATE_STANDIN=devices=2", "FAKE=1=wait 2=wait 3=wait", "KERNELGATE_LOCK_DIR=" + p.path(name), "TMPDIR=" + p.folder}
		cmd := p.start(name, env, append([]string{"record", "--class", "c", "--suite", "full", "--rounds", "2"}, args...)...)
		p.await(name+".log", "n=")
		return cmd
	}
	first := record("first", "--bench", "Fake/n=1", "--device", "0")
	second := record("second", "--bench", "Fake/n=2", "--device", "1", "--baselines", p.path("alias"))
	other := record("other", "--bench", "Fake/n=3", "--backend", "cpu")

	release, err := lock.Within(t.Context(), p.path("baselines/c"), nil)
	require.NoError(t, err)
	p.succeed("touch first.log.go second.log.go")
	p.await("first.err", "waiting for another record")
	p.await("second.err", "waiting for another record")
	release()
	assert.Zero(t, exitCode(first), p.read("first.err"))
	assert.Zero(t, exitCode(second), p.read("second.err"))
	both := p.tree("baselines")
	assert.Len(t, both, 4)
	assert.Regexp(t, `\nFake/n=1,.*\nFake/n=2,`, both["baselines/c/fake.csv"])

	p.succeed("touch other.log.go")
	assert.Equal(t, exitUsage, exitCode(other))
	assert.Contains(t, p.read("other.err"), "would mix hardware")
	assert.FileExists(t, p.rescued(p.read("other.err")))
	assert.Equal(t, both, p.tree("baselines"))
}
