#!/usr/bin/env bash
# Runs the command, leaves its reports in a new folder, prints its annotations
# and exits with its code.
set -euo pipefail

name=${INPUT_NAME:-$GITHUB_JOB}
# A self-hosted runner keeps files, and a new folder has none of an earlier job's.
reports=$(mktemp -d "$RUNNER_TEMP/kernelgate.XXXXXX")
printf 'reports=%s\nartifact=kernelgate-%s\n' "$reports" "${name//[^A-Za-z0-9._-]/-}" >>"$GITHUB_OUTPUT"

gate() {
  local kernelgate words base
  kernelgate=$("$(dirname "$0")/build.sh" "$INPUT_BINARY") || return 2
  cd -- "$INPUT_DIRECTORY" || return 2
  read -r -d '' -a words <<<"$INPUT_COMMAND $INPUT_ARGS" || true # there is no delimiter to find
  if [[ -n $INPUT_BASE && ${words[0]:-} =~ ^(check|ab)$ ]]; then
    if ! base=$(git rev-parse --verify --quiet --end-of-options "$INPUT_BASE^{commit}"); then
      echo "the base $INPUT_BASE is not in the checkout; a pull request needs actions/checkout with fetch-depth: 0 and no ref"
      return 2
    fi
    words+=(--base "$base")
  fi
  TMPDIR=$RUNNER_TEMP exec "$kernelgate" "${words[@]}" --report "github=$reports/annotations" \
    --report "$reports/report.md" --report "$reports/report.html" --report "$reports/report.json" --report "$reports/report.xml"
}

# Names and libraries' output could look like workflow commands.
resume=$(od -An -N16 -tx8 /dev/urandom | tr -d ' ')
echo "::stop-commands::$resume"
code=0
exec 3> >(tee "$reports/log.txt")
log=$!
gate >&3 2>&1 3>&- &
command=$!
exec 3>&-
trap 'kill "$command"' INT TERM # a cancelled job signals only this script
wait "$command" || code=$?
wait "$log" || true
printf '\n::%s::\n' "$resume"

if [[ $code == [013] && -s $reports/report.md ]]; then
  cat "$reports/annotations"
else
  ((code != 0)) || code=2
  rm -f "$reports"/report.*
  echo "::error title=kernelgate::The run ended with exit code $code and no report. The log above says why."
fi
rm -f "$reports/annotations"
echo "exit-code=$code" >>"$GITHUB_OUTPUT"
exit "$code"
