name: Nightly performance

on:
  schedule:
    - cron: 23 2 * * *
  workflow_dispatch:

permissions:
  contents: read

jobs:
  performance:
    strategy:
      fail-fast: false
      matrix:
        gpu: [a100, h100]
    runs-on: [self-hosted, "${{ matrix.gpu }}"]
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # the commit that recorded the baseline may have to be built
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false
      - uses: ./ci/github
        with:
          name: ${{ matrix.gpu }}
          args: --backend cuda --suite full
