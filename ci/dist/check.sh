#!/usr/bin/env bash
# Tries what a user gets, outside the checkout: the five archives that make dist
# has left, and the command from go install. It needs an amd64 machine with
# qemu-aarch64 and Debian's C library for arm64.
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$PWD

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# shows PATTERN COMMAND... runs a command, which must succeed and print a match.
shows() {
  local pattern=$1 output
  shift
  if ! output=$("$@" 2>&1) || ! grep -E -m 1 -e "$pattern" <<<"$output"; then
    printf '%s\n%s failed, or printed no match of %s\n' "$output" "$*" "$pattern" >&2
    return 1
  fi
}

# gates COMMAND uses it in an empty folder, with no Go or compiler to be found. Every
# family computes a right result, and a case that needs no ceilings, which take long,
# is recorded and checked. Its speed is not the question, hence the margin.
gates() (
  cd "$(mktemp -d "$scratch/empty.XXXXXX")"
  kernelgate=(env -i PATH=/nonexistent KERNELGATE_BACKEND=cpu KERNELGATE_PAUSE=0 "$1")
  "${kernelgate[@]}" run --rounds 1 \
    --bench 'Bandwidth/axpy/=786432|GEMM//complex64/m=16|Dslash/wilson/float32|Collective/sendrecv|Optimizer/adam/local|Training/dp=2' >results.txt
  shows '^6$' grep -c '^Benchmark.* ns/op' results.txt >/dev/null
  rm results.txt
  shows '^PASS  1 case' "${kernelgate[@]}" check --init --bench Collective/sendrecv --margin 1000%
  [[ -s baselines/local/collective.csv ]]
)

(cd .build/dist && sha256sum --check --strict SHA256SUMS)
for target in linux-amd64 linux-arm64 darwin-arm64 darwin-amd64 windows-amd64; do
  folder=$scratch/$target
  mkdir "$folder"
  if [[ $target == windows-* ]]; then
    unzip -q .build/dist/kernelgate-*-"$target".zip -d "$folder"
    mv "$folder"/kernelgate-*/* "$folder"
  else
    tar -xzf .build/dist/kernelgate-*-"$target".tar.gz -C "$folder" --strip-components 1
  fi
  cmp README.md "$folder/README.md"
  diff -r docs "$folder/docs"
  for script in kernelgate.bash _kernelgate kernelgate.fish kernelgate.ps1; do
    shows 'completion (V2 )?for kernelgate' cat "$folder/completions/$script" >/dev/null
  done
  notices=("Go's runtime and standard library: LICENSE" 'github.com/spf13/cobra@\S+: LICENSE' 'Apache License')
  cgo=0
  if [[ $target == linux-* ]]; then
    cgo=1
    notices+=('U.S. Government End Users')
  fi
  for notice in "${notices[@]}"; do
    shows "$notice" cat "$folder/THIRD-PARTY-NOTICES.txt" >/dev/null
  done
  for setting in "GOOS=${target%-*}" "GOARCH=${target#*-}" "CGO_ENABLED=$cgo"; do
    shows "$setting\$" go version -m "$folder/kernelgate$(GOOS=${target%-*} go env GOEXE)" >/dev/null
  done
done

echo "from the archive:"
cd "$scratch"
version='v[0-9]\S+'
[[ -d $root/.git ]] || version='\S+' # Go finds no commit in a worktree or a submodule
shows "^kernelgate version $version go\S+ linux/amd64\$" linux-amd64/kernelgate --version
shows '^complete .* kernelgate$' bash -c '. linux-amd64/completions/kernelgate.bash && complete -p kernelgate'
shows '^check' linux-amd64/kernelgate __complete che
gates "$scratch/linux-amd64/kernelgate"

echo "from the archive for arm64:"
shows ' linux/arm64$' qemu-aarch64 -L /usr/aarch64-linux-gnu linux-arm64/kernelgate --version

echo "from go install:"
"$root/ci/dist/install.sh" v0.0.1-check installed
shows '^kernelgate version v0\.0\.1-check go\S+ linux/amd64$' installed/kernelgate --version
gates "$scratch/installed/kernelgate"
