name: Performance

# Never pull_request_target, which runs without approval and with a token that can write.
on: pull_request

permissions: {}

concurrency:
  group: performance-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  performance:
    # A fork's job waits until a required reviewer of this environment approves it. A fork can edit this file, so
    # the repository must also require approval for all external contributors.
    environment: ${{ github.event.pull_request.head.repo.full_name != github.repository && 'gpu-for-forks' || '' }}
    runs-on: [self-hosted, gpu]
    timeout-minutes: 30
    permissions:
      actions: read
      contents: read
      pull-requests: write
    steps:
      # GitHub creates an environment that does not exist, and without reviewers it lets every job through. So
      # before a fork's code is checked out, this step makes sure that somebody did approve it.
      - name: Confirm the approval
        if: github.event.pull_request.head.repo.full_name != github.repository
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          GH_ENTERPRISE_TOKEN: ${{ github.token }}
        run: |
          export GH_HOST=${GITHUB_SERVER_URL#*://}
          approved=$(gh api "repos/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID/approvals" \
            --template '{{range .}}{{if eq .state "approved"}}{{range .environments}}{{println .name}}{{end}}{{end}}{{end}}')
          if ! grep -qx gpu-for-forks <<<"$approved"; then
            echo "::error::Not measured: nobody has approved this fork's code. Give the environment gpu-for-forks required reviewers, and run the job again."
            exit 1
          fi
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
