#!/usr/bin/env bash
# The format checks and the linters.
set -euo pipefail
cd "$(dirname "$0")/.."

sources() { git ls-files --cached --others --exclude-standard -z -- "$@"; }

go mod tidy -diff
go -C ci/example mod tidy -diff

# In one workspace, what both modules import is analysed once.
workspace=$(mktemp -d)
trap 'rm -rf "$workspace"' EXIT
export GOWORK=$workspace/go.work
go work init "$PWD" "$PWD/ci/example"
golangci-lint run ./... ./ci/example/... # it runs go vet and gofmt too

sources '*.c' '*.h' '*.cc' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run -Werror
sources '*.sh' '*.sbatch' .ci/run | xargs -0 shellcheck
actionlint
actionlint -config-file ci/github/actionlint.yaml ci/github/workflows/*.yml
