#!/usr/bin/env bash
# Packs the command, the kernels' tests and run.sh. The binaries need a C library
# at least as new as this machine's.
set -euo pipefail
cd "$(dirname "$0")/../.."

bundle=.build/kernelgate-bundle
rm -rf "$bundle"
mkdir -p "$bundle/tests"
cp ci/bundle/run.sh "$bundle"
go build -ldflags=-s -o "$bundle/kernelgate" ./ci/kernelgate
go test -c -ldflags=-s -o "$bundle/tests/" ./kernels/... ./perf/perftest >/dev/null
rm "$bundle"/tests/{kit,kernels}.test # they run no kernel
go build -ldflags=-s -o "$bundle/figures" ./ci/figures
go build -ldflags='-s -randlayout=1' -o "$bundle/figures-rebuilt" ./ci/figures
ci/dist/notices.sh "$bundle"/{kernelgate,figures} "$bundle"/tests/* >"$bundle/THIRD-PARTY-NOTICES.txt"
# The tests share most of their code. gzip cannot see that, but a dictionary as large as two of them can.
tar -c -C "$bundle" tests | xz --threads=1 --lzma2=preset=0,dict=32MiB >"$bundle/tests.tar.xz"
rm -r "$bundle/tests"
git describe --always --dirty --abbrev=12 --exclude='*' >"$bundle/commit" 2>/dev/null || echo unknown >"$bundle/commit"
tar -czf "$bundle.tar.gz" -C .build kernelgate-bundle

size=$(stat -c %s "$bundle.tar.gz")
echo "$bundle.tar.gz has $size bytes; unpack it on the GPU machine, and run its run.sh"
if ((size >= 50000000)); then
  echo "that is over 50 MB" >&2
  exit 1
fi
