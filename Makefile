# FLAGS go to the command, and TESTFLAGS to go test:
#
#     make check FLAGS='--suite full --format json'

KERNELGATE := .build/kernelgate

.PHONY: gate check record build test lint ptx dist bundle figures peers slurm clean

## Check against the baseline. The first run records one.
gate: build
	@$(KERNELGATE) check --init $(FLAGS)

## The same, for CI: it never records.
check: build
	@$(KERNELGATE) check $(FLAGS)

record: build
	@$(KERNELGATE) record $(FLAGS)

build:
	@go build -o $(KERNELGATE) ./ci/kernelgate

test:
	go test $(TESTFLAGS) ./...

## These two need the tools that ci/install-tools.sh installs.
lint:
	ci/lint.sh

ptx:
	go run ./ci/ptx $$(find ci kernels perf -name '*.cu' -not -path 'ci/example/softmax/*')

## Archives of the command, in .build/dist. TARGETS='linux/amd64 darwin/arm64' chooses some.
dist:
	@ci/dist/pack.sh $(TARGETS)

## One archive for a GPU machine that has neither Go nor a network.
bundle:
	ci/bundle/pack.sh

## Runs the Slurm recipe, and srun with MPI, on a one-node cluster. It needs root and apt.
slurm: build
	ci/recipes/try-slurm.sh

## The figures of docs/performance.md. Run nothing else meanwhile.
figures:
	@go build -o .build/figures ./ci/figures
	@go build -ldflags=-randlayout=1 -o .build/figures-rebuilt ./ci/figures
	@.build/figures $(FLAGS)

## Measures the kernels beside their peers, and prints ratios. Run nothing else meanwhile.
peers:
	@go build -o .build/figures ./ci/figures
	@.build/figures $(FLAGS) peers

clean:
	rm -rf .build
