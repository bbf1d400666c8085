#!/usr/bin/env bash
# Runs fleet.sbatch, and srun with each MPI, on a real Slurm of two nodes. The
# cluster lives in namespaces of its own: it has only loopback, and ends with
# this script. It needs root, and installs Debian's packages.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [[ ${1:-} != --inside ]]; then
  if ! hash slurmctld slurmd munged ip mpirun.openmpi mpirun.mpich 2>/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends slurm-wlm munge iproute2 openmpi-bin mpich
  fi
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  unshare --net --uts --pid --mount-proc --fork --kill-child "$0" --inside "$work"
  exit
fi

work=$2
chmod 755 "$work"
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # or the C library's resolver finds no IPv4
export SLURM_CONF=$work/slurm.conf KERNELGATE=$PWD/.build/kernelgate
cat >"$SLURM_CONF" <<END
ClusterName=kernelgate
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool-%n
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd-%n.pid
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd-%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
SlurmdParameters=config_overrides
WaitTime=1
NodeName=node1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs=2
NodeName=node2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs=2
PartitionName=all Nodes=node[1-2] Default=YES State=UP
END
echo CgroupPlugin=cgroup/v1 >"$work/cgroup.conf" # which, unlike v2, needs no systemd
mkdir "$work/state" "$work"/spool-node{1,2}
mungekey --keyfile "$work/munge.key"
munged --force --key-file "$work/munge.key" --socket "$work/munge.socket" --pid-file "$work/munge.pid" \
  --log-file "$work/munge.log" --seed-file "$work/munge.seed"
slurmctld
slurmd -N node1
slurmd -N node2
until [[ $(sinfo --noheader --format %t) == idle ]]; do
  if ((SECONDS > 60)); then
    tail "$work"/*.log
    exit 1
  fi
  sleep 1
done

# expect CODE PATTERN COMMAND... checks the exit code and the output, a batch job's included.
expect() {
  local wanted=$1 pattern=$2 code=0
  shift 2
  echo "== $*"
  : >"$work/job.out"
  timeout 300 "$@" >"$work/out" 2>&1 || code=$?
  cat "$work/job.out" >>"$work/out"
  cat "$work/out"
  if ((code != wanted)) || ! grep -qE "$pattern" "$work/out"; then
    echo "expected exit code $wanted and /$pattern/, and got $code" >&2
    exit 1
  fi
}

mkdir "$work/baselines"
batch=(sbatch --wait --nodelist node1 --output "$work/job.out" ci/recipes/fleet.sbatch)
export KERNELGATE_BACKEND=cpu KERNELGATE_BASELINES=$work/baselines KERNELGATE_LOCK_DIR=$work KERNELGATE_CACHE=$work/cache KERNELGATE_PAUSE=0
export KERNELGATE_CASE=Bandwidth/op=axpy/bytes=201326592 KERNELGATE_MARGIN=1000%
expect 3 'nothing was compared' "${batch[@]}" run "$work/results"
expect 0 'recorded 1 case' "$KERNELGATE" record --from "$work/results/1/node1.txt"
# The suite's other cases are not in that baseline, so they are not expected.
expect 0 '^PASS +results of 1 device' "${batch[@]}" run "$work/results"
expect 3 'expected node sent nothing: node1' "${batch[@]}" run "$work/results" --rounds 0
expect 0 'kept in .*before/node1.txt' "${batch[@]}" before "$work/upgrade"
expect 2 'holds earlier results' "${batch[@]}" before "$work/upgrade"
expect 0 '^GO ' "${batch[@]}" after "$work/upgrade"

export KERNELGATE_CASE=Collective/op=allreduce/bytes=4096/ranks=2/nodes=1/launcher=mpi
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader UCX_TLS=self,sm
expect 0 '^mpi: Open MPI' srun --mpi=pmix --ntasks 2 "$KERNELGATE" run --rounds 2
expect 0 '^mpi: MPICH' srun --mpi=pmi2 --ntasks 2 "$KERNELGATE" run --rounds 2

# In this program node1 takes longer than the site's WaitTime. If asked, it takes node2 down meanwhile.
cat >"$work/uneven" <<END
#!/bin/bash
case \${SLURM_STEP_ID:+\$SLURMD_NODENAME}:\${DOWN:-} in
node1:) sleep 5 ;;
node1:yes) sleep 2 && scontrol update nodename=node2 state=down reason=test && sleep 3 ;;
node2:yes) sleep 60 ;;
esac
exec "$KERNELGATE" "\$@"
END
chmod +x "$work/uneven"
export KERNELGATE=$work/uneven KERNELGATE_CASE=Bandwidth/op=axpy/bytes=786432
batch=(sbatch --wait --nodes 2 --output "$work/job.out" ci/recipes/fleet.sbatch)
expect 0 'kept in .*before/node1.txt' "${batch[@]}" before "$work/uneven-upgrade"
expect 0 '^GO ' "${batch[@]}" after "$work/uneven-upgrade"
expect 3 '^CANNOT TELL after all' env DOWN=yes "${batch[@]}" after "$work/uneven-upgrade"
echo "== passed"
