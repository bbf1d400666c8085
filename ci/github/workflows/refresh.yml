name: Refresh the baselines

# This does not work on GitHub Enterprise Server, which has neither these artifact actions nor hosted runners.
on:
  workflow_dispatch:
    inputs:
      add:
        description: Add to the samples instead of replacing them
        type: boolean
        default: false

permissions: {}

concurrency: refresh-baselines

jobs:
  record:
    runs-on: [self-hosted, gpu]
    timeout-minutes: 360
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false
      - run: go run ./ci/kernelgate record --backend cuda --suite full --add="$ADD"
        env:
          ADD: ${{ inputs.add }}
      - uses: actions/upload-artifact@v7
        with:
          name: baselines
          path: baselines
          if-no-files-found: error

  # A job of its own keeps the token that can push away from the GPU runner.
  propose:
    needs: record
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v7
        with:
          name: baselines
          path: baselines
      - uses: ./ci/github/propose
