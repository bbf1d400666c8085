name: Performance

# Never pull_request_target, which runs without approval and with a token that can write.
on: pull_request

permissions: {}

concurrency:
  group: performance-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  performance:
    # A fork's commit reaches the GPU only when somebody with write access runs its job again. Until then the job
    # fails on a hosted runner, as a skipped one would satisfy a required check. A fork can edit this file, so the
    # repository must also require approval for all external contributors.
    runs-on: >-
      ${{ (github.event.pull_request.head.repo.full_name == github.repository || github.run_attempt > 1)
      && fromJSON('["self-hosted", "gpu"]') || 'ubuntu-24.04' }}
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: write
    steps:
      - name: Wait for approval
        if: runner.environment != 'self-hosted'
        env:
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          echo "::error::Not measured. To approve the commit $COMMIT for the GPU runner, read it and run this job again."
          exit 1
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
          command: check # or ab, which needs no baseline
          args: --backend cuda
