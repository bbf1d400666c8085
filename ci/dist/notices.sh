#!/usr/bin/env bash
# Prints the licence notices of everything that is linked into some Go programs.
#
#     notices.sh PROGRAM...
#
# A module without a licence file is an error.
set -euo pipefail
export LC_ALL=C

heading() { printf '\n======== %s ========\n\n' "$1"; }

# notices NAME FOLDER prints the licence files at the top of a folder.
notices() {
  local file files
  mapfile -t files < <(find "$2/" -maxdepth 1 -type f -iregex '.*/\(licen[cs]e\|copying\|notice\|patents\)[^/]*' | sort)
  if ((${#files[@]} == 0)); then
    echo "$1 has no licence file in $2" >&2
    return 1
  fi
  for file in "${files[@]}"; do
    heading "$1: ${file##*/}"
    cat "$file"
  done
}

modules=$(go version -m "$@" | awk '$1 == "dep" { print $2 "@" $3 }' | sort -u)

echo "kernelgate includes the following software, under the terms that stand with each."
notices "Go's runtime and standard library" "$(go env GOROOT)"
for module in $modules; do
  folder=$(go list -m -f '{{.Dir}}' "${module%@*}")
  notices "$module" "$folder"
  if [[ $module == github.com/NVIDIA/go-nvml@* ]]; then
    # That header has terms of its own, and asks that they go with any program that uses it.
    heading "$module: pkg/nvml/nvml.h"
    sed -n '/^ \* Copyright/,/^ \*\//{p;/^ \*\//q}' "$folder/pkg/nvml/nvml.h"
  fi
done
