//go:build linux && cgo

package manual

import "regexp"

// The small cases that stand for a suite. The first whose pattern a command matches
// counts, and shell.sh has the one for the rest. Our own kernels run once, on the
// CPU, because the stand-in is slow at them.
var narrowings = []struct{ pattern, settings string }{
	{`--bench Training`, "KERNELGATE_BACKEND=cpu KERNELGATE_CASE= rounds=1"},
	{`--case`, "KERNELGATE_BACKEND=cpu rounds=1"},
	{`GEMM/native`, "KERNELGATE_BACKEND=cpu KERNELGATE_CASE=GEMM/impl=native/dtype=float32/m=8/n=8/k=8/batch=1 rounds=1"},
	{`Dslash`, "KERNELGATE_BACKEND=cpu KERNELGATE_CASE=Dslash/op=wilson/dtype=float32/L=8 rounds=1"},
	{`GEMM`, "KERNELGATE_CASE=GEMM/impl=cublas/dtype=tf32/m=128/n=128/k=1/batch=1"},
	{`[Cc]ollective`, "KERNELGATE_CASE=Collective/op=allreduce/bytes=1024/ranks=2/nodes=1"},
}

// narrow returns the settings that keep a command's work small.
func narrow(command string) string {
	for _, n := range narrowings {
		if regexp.MustCompile(n.pattern).MatchString(command) {
			return "export " + n.settings + "\n"
		}
	}
	return ""
}

// An exception says how a command differs from one that runs as it stands and exits with 0.
type exception struct {
	before string   // a script that does what the prose assumes
	swap   []string // pairs of what the page says and what runs instead
	code   int
	prints string // a pattern for what the prose promises
}

const (
	before   = "kernelgate upgrade before --force"
	upgraded = "[[ -d kernelgate-upgrade ]] || { " + before + " && kernelgate upgrade after; }"
)

var exceptions = map[string]exception{
	"make gate": {before: "mv baselines kept", prints: `(?s)recording a first one.*\nPASS  1 case`},
	"go test -run '^$' -bench . ./kernels/...": {prints: `PASS  1 case: 1 same`},
	"go test -c ./kernels/collective && mpirun -np 2 ./collective.test -test.run '^$' -test.bench .": {
		before: "kernelgate record", prints: `PASS  1 case`,
	},

	"kernelgate compare baselines/local new.txt":               {before: "mv baselines/stand-in* baselines/local"},
	"kernelgate record --from /tmp/kernelgate-unsaved-123.txt": {swap: []string{"/tmp/kernelgate-unsaved-123.txt", "old.txt"}},
	"kernelgate check --bench GEMM":                            {before: "kernelgate record"},
	"kernelgate check --suite full --bench GEMM --format json": {before: "kernelgate record", prints: `"verdict": "pass"`},
	"kernelgate check --base origin/main ./...":                {before: "sed 's|^pkg: .*|pkg: example.com/user|' old.txt | kernelgate record --from - --prune && publish"},
	"kernelgate ab --old old.test --new new.test":              {before: "go test -c -o old.test && cp old.test new.test"},
	"kernelgate ab --bench GEMM/cublas --old-env KERNELGATE_LIBRARY_PATH=/opt/cuda-12.8/lib64 --new-env KERNELGATE_LIBRARY_PATH=/opt/cuda-13.0/lib64": {
		swap: []string{"/opt/cuda-12.8/lib64", `"$KERNELGATE_LIBRARY_PATH"`, "/opt/cuda-13.0/lib64", `"$KERNELGATE_LIBRARY_PATH"`},
	},

	"kernelgate upgrade after":                                                      {before: "[[ -d kernelgate-upgrade ]] || " + before, prints: `(?m)^GO `},
	"kernelgate upgrade after | tee ticket.txt":                                     {prints: `(?m)^GO `},
	"kernelgate upgrade compare kernelgate-upgrade/before kernelgate-upgrade/after": {before: upgraded, prints: `^GO `},

	"kernelgate plan --devices 64 --profile full.txt --profile all_reduce.log --format html > plan.html": {before: "kernelgate convert sendrecv.log >>full.txt"},

	// A CPU's verdict beside Frontier depends on the CPU, so the table stands for the run.
	"kernelgate compare --any-hardware baselines/published/usqcd.csv dslash.txt --bench Dslash": {
		before: "kernelgate convert baselines/published/usqcd.csv >dslash.txt", prints: `^PASS  20 cases`,
	},

	// These would take long as they stand.
	"model=layers=8/width=256/batch=256":                       {swap: []string{"256", "4"}},
	"kernelgate calibrate":                                     {swap: []string{"calibrate", "calibrate --runs 1 --slowdowns 50%"}},
	"kernelgate calibrate --gate check --runs 20":              {swap: []string{"20", "1 --slowdowns 50%"}},
	"kernelgate calibrate --gate check --runs 20 --bench GEMM": {swap: []string{"20", "1 --slowdowns 50%"}},
	"kernelgate tune --measure > sweep.csv":                    {swap: []string{"--measure", "--measure --sizes 1024 --channels 2 --bench Collective/allreduce////ring"}},
	"mpirun -np 16 kernelgate tune --measure sweep.csv --sizes 65536,16777216 --channels 4,8,16": {
		before: "rm sweep.csv", swap: []string{"65536,16777216", "1024", "4,8,16", "4 --bench Collective/allreduce////ring"},
	},
	"kernelgate tune --measure --bench 'Collective/allreduce////(ring|tree)'":               {swap: []string{"--measure", "--measure --sizes 1024 --channels 2"}},
	"kernelgate record --case Dslash/op=dwf4/dtype=float32/L=24x24x24x48/Ls=16":             {swap: []string{"24x24x24x48", "4x4x4x8"}},
	"kernelgate run --suite full --bench Training --model layers=12/width=1024/batch=512":   {swap: []string{"1024", "32", "512", "2"}},
	"KERNELGATE_SUITE=full go test -run '^$' -bench 'GEMM/native' -count 10 ./kernels/gemm": {swap: []string{"native", "cublas"}, prints: `PASS  1 case`},
}

const (
	byDist   = "it takes minutes of cross builds; ci/dist/check.sh does the like in CI"
	byBundle = "it takes minutes, and a GPU; CI rehearses it on the CPU"
	bySlurm  = "it needs Slurm; make slurm runs the script"
)

// notRun has the reason for each command that is only parsed.
var notRun = map[string]string{
	"make dist": byDist,
	"make dist TARGETS='linux/amd64 darwin/arm64'":                           byDist,
	"sha256sum --check --ignore-missing SHA256SUMS":                          byDist,
	"tar -xzf kernelgate-*-linux-amd64.tar.gz":                               byDist,
	"install -D kernelgate-*-linux-amd64/kernelgate ~/.local/bin/kernelgate": "it writes to the user's home",

	"git config --global url.https://git.example.com/kernelgate.insteadOf https://github.com/kernelgate/kernelgate": "it changes the user's settings; ci/dist/install.sh has scratch ones",
	"GOPRIVATE=github.com/kernelgate go install github.com/kernelgate/kernelgate/ci/kernelgate@main":                "it needs a git server; ci/dist/install.sh has a scratch repository",

	`eval "$(ci/install-tools.sh)"`:     "it needs micromamba and apt; CI starts with it",
	"make bundle":                       byBundle,
	"tar -xzf kernelgate-bundle.tar.gz": byBundle,
	"kernelgate-bundle/run.sh":          byBundle,

	"sbatch --nodes 16 --gpus-per-node 8 ci/recipes/fleet.sbatch run /shared/results":                 bySlurm,
	"sbatch --nodelist 'gpu[01-04]' --gpus-per-node 8 ci/recipes/fleet.sbatch before /shared/upgrade": bySlurm,
	"kubectl apply -f ci/recipes/kubernetes/fleet.yaml":                                               "it needs a cluster; the manifest has a test of its own",

	"kernelgate ab --backend cpu --old-env KERNELGATE_ISA=avx2 --new-env KERNELGATE_ISA=avx512": "it needs AVX-512",

	"nvidia-smi --format=csv -l 1 > gpus.csv --query-gpu=index,utilization.gpu,utilization.memory,memory.used,power.draw,temperature.gpu,clocks.sm,clocks.mem": "it needs a real GPU",
	"mpirun -np 16 kernelgate check --case Training/dp=2/hp=4/pp=2/microbatches=8/layers=64/width=8192/batch=8192/ranks=16/nodes=2":                            "it needs 16 GPUs on two nodes",
}

// printedBy has a script for output that its page shows without the command, by its opening.
var printedBy = map[string]struct {
	script       string
	code         int
	otherFigures bool // the stand-in's differ, so only the words must agree
}{
	"with a lower": {code: 1, otherFigures: true, script: `KERNELGATE_STANDIN='slow=1250 clock=1410 events=4 others=1' kernelgate check | sed 's/; attempts.*//'`},
	"Prediction: the training": {code: 1, script: `sed '/allreduce/s/ 1024 ns/ 1536 ns/' step.txt >slower.txt
		kernelgate compare step.txt slower.txt --step dp=2/hp=1/pp=1/microbatches=1/layers=2/width=12/batch=12`},
}

// drawings are the openings of the blocks that are not output.
var drawings = []string{"perf/ the harness:", "Wilson D ψ(x)", "m = 0.9"}

// checkedInCI are those of output that takes two builds. ci/example_test.go checks its words.
var checkedInCI = []string{"REGRESSION 27 cases:"}
