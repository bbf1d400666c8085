# shellcheck shell=bash
# What a command of the manual finds. Any other program is absent, so that none
# can touch the machine.

# Two stand-in GPUs, whose clock is exact. It runs fast, so that a few launches fill a sample.
export KERNELGATE_STANDIN='devices=2 slow=1000'
export KERNELGATE_CASE=Bandwidth/op=h2d/bytes=4096/host=pinned KERNELGATE_PAUSE=0 KERNELGATE_MPI=none
export KERNELGATE_HOST=node1 KERNELGATE_LOCK_DIR=$PWD/.locks KERNELGATE_CACHE=$PWD/.cache KERNELGATE_BASELINES=$PWD/baselines
export GOFLAGS="${GOFLAGS:-} -buildvcs=false -ldflags=-s -vet=off" GOGC=400 GOWORK=off GOBIN=$PWD/.bin
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GITHUB_STEP_SUMMARY=summary.md
rounds=6

machine=$PROGRAMS:$PATH
# shellcheck disable=SC2123
PATH=/nonexistent
real() { PATH=$machine command "$@"; }
for program in cat chmod cp git grep head ls mkdir mv paste rm sed tail tee; do
  eval "$program() { real $program \"\$@\"; }"
done
hostname() { echo "$KERNELGATE_HOST"; }

# publish makes the folder's files those of origin/main.
publish() {
  git add .
  git -c user.name=user -c user.email=user@example.com commit --quiet --message published
  git update-ref refs/remotes/origin/main HEAD
}

kernelgate() {
  local -x KERNELGATE_STANDIN=$KERNELGATE_STANDIN
  [[ "$* " != 'upgrade before '* ]] || KERNELGATE_STANDIN+=' version=12080' # the old driver
  case "$* " in
    *' --rounds '* | *' --from '*) ;;
    'run '* | 'record '* | 'upgrade before '*) set -- "$@" --rounds "$rounds" ;;
    'tune --measure '*) set -- "$@" --rounds 1 ;;
  esac
  real kernelgate "$@"
}

# The checkout is only read: what these build goes to the scratch folder.
make() { real make --no-print-directory -C "$CHECKOUT" KERNELGATE="$PWD/.build/kernelgate" "$@"; }
go() {
  case $* in
    'test -c ./kernels/'*) real go -C "$CHECKOUT" test -o "$PWD/" "${@:2}" ;;
    *' ./kernels/'* | *' ./ci/'*) real go -C "$CHECKOUT" "$@" ;;
    *) real go "$@" ;;
  esac
}

# A launcher starts one process, which has both GPUs. perf/cli tests the real ones.
mpirun() {
  while [[ $1 != *kernelgate && $1 != ./* ]]; do shift; done
  "$@"
}
srun() { mpirun "$@"; }
