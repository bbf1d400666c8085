#!/usr/bin/env bash
# Imitates srun on the nodes a, b and c, at a site that sets WaitTime. The node c is slow,
# and the node that DOWN names fails while its task runs.
options=' '
while [[ $1 == --* ]]; do
  options+="$1 "
  shift
done

worst=0
for node in a b c; do
  if [[ $node == "${DOWN:-}" ]]; then
    [[ $options == *' --no-kill '* ]] || exit 137
  elif [[ $node == c && $options != *' --wait=0 '* ]]; then
    exit 137
  else
    SLURMD_NODENAME=$node "$@" || worst=$?
  fi
done
exit "$worst"
