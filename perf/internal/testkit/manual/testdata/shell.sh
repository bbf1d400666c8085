# shellcheck shell=bash
# The environment in which the manual's commands run. They can use only the programs
# that this file names, so that none can change the machine.

# Two simulated GPUs with an exact clock. Each launch seems slow, so that a few fill a sample.
export KERNELGATE_STANDIN='devices=2 slow=1000'
export KERNELGATE_CASE=Bandwidth/op=h2d/bytes=4096/host=pinned KERNELGATE_PAUSE=0 KERNELGATE_MPI=none
export KERNELGATE_HOST=node1 KERNELGATE_LOCK_DIR=$PWD/.locks KERNELGATE_CACHE=$PWD/.cache KERNELGATE_BASELINES=$PWD/baselines
export GOFLAGS="${GOFLAGS:-} -buildvcs=false -ldflags=-s -vet=off" GOGC=400 GOWORK=off GOBIN=$PWD/.bin
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GITHUB_STEP_SUMMARY=summary.md
export GIT_{AUTHOR,COMMITTER}_NAME=user GIT_{AUTHOR,COMMITTER}_EMAIL=user@example.com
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
  git commit --quiet --message published
  git update-ref refs/remotes/origin/main HEAD
}

# kernelgate is the real command, with fewer rounds.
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

# put_command FOLDER copies the command that prepare.sh built into a folder. A build that
# would write the same file there then finds it up to date, which saves linking it again.
put_command() {
  mkdir -p "$1"
  [[ -e $1/kernelgate ]] || cp "$PROGRAMS/kernelgate" "$1"
}

# make and go only read the checkout. What they build goes to the scratch folder.
make() {
  [[ $1 == --dry-run ]] || put_command .build
  real make --no-print-directory -C "$CHECKOUT" KERNELGATE="$PWD/.build/kernelgate" "$@"
}
go() {
  [[ $1 != install ]] || put_command "$GOBIN"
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
