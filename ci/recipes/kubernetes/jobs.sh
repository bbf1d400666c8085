#!/usr/bin/env bash
# Prints a copy of the Job in fleet.yaml for each node.
#
#     jobs.sh run|before|after NODE... | kubectl create -f -
#
# One Job of many pods would not do. The scheduler forgets a pod that has finished, so it
# could put a later pod on the same node, and leave another node out.
set -euo pipefail

stage=${1:-}
if [[ ! $stage =~ ^(run|before|after)$ ]] || (($# < 2)); then
  echo "usage: jobs.sh run|before|after NODE..." >&2
  exit 2
fi
shift
for node; do
  if [[ ! $node =~ ^[a-z0-9][a-z0-9.-]*$ ]]; then
    echo "'$node' is not a node's name; kubectl get nodes lists them" >&2
    exit 2
  fi
done

for node in $(printf '%s\n' "$@" | sort -u); do
  echo ---
  sed -e "s/name: .* # jobs.sh$/generateName: kernelgate-$stage-/" \
    -e "s/values: .* # jobs.sh$/values: [\"$node\"]/" \
    -e "s/value: .* # jobs.sh$/value: $stage/" \
    -e '/^#/d' "$(dirname "$0")/fleet.yaml"
done
