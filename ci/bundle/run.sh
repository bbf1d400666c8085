#!/usr/bin/env bash
# Tests the kernels on this machine's GPU, records a baseline, checks against it,
# measures the gate's own error rates, and leaves kernelgate-results.tar.gz in
# FOLDER. It ends within 8 minutes, and keeps going after a step that fails.
#
#     run.sh [--rehearse] [FOLDER]
#
# --rehearse tries the script itself, briefly, on the CPU.
set -uo pipefail

bundle=$(cd "$(dirname "$0")" && pwd)
rehearse=false
if [[ ${1:-} == --rehearse ]]; then
  rehearse=true
  shift
fi
mkdir -p "${1:-.}" && destination=$(realpath "${1:-.}") && work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
tar -xJf "$bundle/tests.tar.xz" -C "$work" || exit 2
results=$work/kernelgate-results
mkdir "$results" "$results/baselines" && cd "$results" || exit 2

export KERNELGATE_BACKEND=cuda KERNELGATE_BASELINES=$results/baselines KERNELGATE_CACHE=$work/cache KERNELGATE_TIMEOUT=60s
read -r KERNELGATE_COMMIT <"$bundle/commit"
export KERNELGATE_COMMIT
tests=/gpu
if $rehearse; then
  export KERNELGATE_BACKEND=cpu KERNELGATE_CASE=Bandwidth/op=axpy/bytes=786432 KERNELGATE_MARGIN=1000% KERNELGATE_PAUSE=0
  tests='/portable-on-[12]'
fi

deadline=460
failed=0
trap 'deadline=0' INT TERM HUP PIPE # the remaining steps are left out, and the results are kept

# step NAME SECONDS COMMAND... writes NAME.txt and NAME.log.
step() {
  local name=$1 limit=$2 began=$SECONDS code=124
  shift 2
  limit=$((limit < deadline - SECONDS ? limit : deadline - SECONDS))
  touch "$name.txt" "$name.log"
  if ((limit > 0)); then
    timeout --foreground --kill-after 5 "$limit" "$@" >"$name.txt" 2>"$name.log"
    code=$?
  fi
  echo "$name: exit code $code after $((SECONDS - began)) s" | tee -a summary.txt
  if ((code != 0)); then
    failed=1
    tail -n 30 "$name.txt" "$name.log"
  fi
  return "$code"
}

if command -v nvidia-smi >/dev/null; then
  timeout 10 nvidia-smi --query >nvidia-smi.txt 2>&1
fi
if step doctor 40 "$bundle/kernelgate" doctor; then
  # These check real NCCL too: on every GPU, or with two processes on the only one.
  for test in "$work"/tests/*.test; do
    step "$(basename "$test")" 60 "$test" -test.v -test.run "$tests"
  done
  if ! $rehearse && ! grep -q -e '--- PASS: TestCollectives/gpu' collective.test.txt; then
    echo "NCCL: not checked; see doctor.txt and collective.test.txt" | tee -a summary.txt
  fi
  gating=$SECONDS
  step record 120 "$bundle/kernelgate" record
  step check 60 "$bundle/kernelgate" check --save check-samples.txt && cat check.txt
  gating=$((SECONDS - gating))
  step full 170 "$bundle/kernelgate" run --suite full --rounds 1
  step calibrate 60 "$bundle/kernelgate" calibrate --bench Bandwidth/axpy --runs 1 --slowdowns 3% && cat calibrate.txt
  if ! $rehearse; then
    step copy 30 "$bundle/figures" copy && cat copy.txt
    step telemetry 40 "$bundle/figures" telemetry && cat telemetry.txt
    step adam 40 "$bundle/figures" -runs 3 adam && cat adam.txt
    step gemm 90 "$bundle/figures" -runs 1 gemm && cat gemm.txt
    step dslash 150 "$bundle/figures" -runs 2 dslash && cat dslash.txt
    if ((deadline - SECONDS > 4 * gating + 30)); then
      step gate "$deadline" "$bundle/figures" -within "$((deadline - SECONDS - 10))s" gate && cat gate.txt
    else
      echo "gate: left out, for lack of time" | tee -a summary.txt
    fi
  fi
fi

tar -czf "$destination/kernelgate-results.tar.gz" -C "$work" kernelgate-results || exit 2
echo "the results are in $destination/kernelgate-results.tar.gz"
exit "$failed"
