#!/usr/bin/env bash
# The format checks and the linters.
set -euo pipefail
cd "$(dirname "$0")/.."

sources() { git ls-files --cached --others --exclude-standard -z -- "$@"; }

go mod tidy -diff
go vet ./...
golangci-lint run ./... # it runs gofmt too
sources '*.c' '*.h' '*.cc' '*.cu' | xargs -0 clang-format --dry-run -Werror
sources '*.sh' '*.sbatch' .ci/run | xargs -0 shellcheck
actionlint
