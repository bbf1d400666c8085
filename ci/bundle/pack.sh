#!/usr/bin/env bash
# Packs the command, the tests that need a GPU, and run.sh. The binaries need a C library
# at least as new as this machine's. Packing needs xz.
set -euo pipefail
cd "$(dirname "$0")/../.."

bundle=.build/kernelgate-bundle
programs=$PWD/.build/kernelgate-programs
rm -rf "$bundle" "$programs"
trap 'rm -rf "$programs"' EXIT
mkdir -p "$bundle" "$programs"/{tests,cubins}
cp ci/bundle/{run,steps,stages}.sh "$bundle"

go build -ldflags=-s -o "$bundle/kernelgate" ./ci/kernelgate
go build -ldflags=-s -o "$programs/figures" ./ci/figures
go build -ldflags='-s -randlayout=1' -o "$programs/figures-rebuilt" ./ci/figures
mapfile -t families < <(dirname ./kernels/*/bench_test.go)
go test -c -vet=off -ldflags=-s -o "$programs/tests/" "${families[@]}" ./perf/perftest ./perf/internal/backend/cudadevice
ci/dist/notices.sh "$bundle/kernelgate" "$programs"/{figures,tests/*} >"$bundle/THIRD-PARTY-NOTICES.txt"

# The examples link no module that the command does not.
go -C ci/example test -c -vet=off -ldflags=-s -o "$programs/tests/" ./...
cp ci/example/softmax/{Makefile,softmax.cu,softmax.cuh} "$programs"

# A cubin runs on the GPUs of one major version.
tools=${KERNELGATE_TOOLS:-}/cuda/bin
if [[ -x $tools/ptxas ]]; then
  images=()
  for sm in 75 80 90 100 120; do
    cubin=$programs/cubins/everyday.sm_$sm.cubin
    "$tools/ptxas" -O0 -arch="sm_$sm" -o "$cubin" perf/internal/backend/cudadevice/testdata/everyday.ptx
    images+=("--image3=kind=elf,sm=$sm,file=$cubin")
  done
  "$tools/fatbinary" --create="$programs/cubins/everyday.fatbin" "${images[@]}"
else
  echo "the bundle will not test cubins, as NVIDIA's tools are absent; ci/install-tools.sh installs them" >&2
fi

# The programs share most of their code. gzip cannot see that, but a dictionary as large as two of them can.
tar -c --sort=name -C "$programs" . | xz --threads=1 --lzma2=preset=0,dict=32MiB >"$bundle/programs.tar.xz"
git describe --always --dirty --abbrev=12 --exclude='*' >"$bundle/commit" 2>/dev/null || echo unknown >"$bundle/commit"
tar -c -C .build kernelgate-bundle | gzip --fast >"$bundle.tar.gz"

size=$(stat -c %s "$bundle.tar.gz")
echo "$bundle.tar.gz has $size bytes; unpack it on the GPU machine, and run its run.sh"
if ((size >= 50000000)); then
  echo "that is over 50 MB" >&2
  exit 1
fi
