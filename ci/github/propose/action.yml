name: Propose baselines
description: Commits the working tree's changed baselines to a branch, and opens a pull request with the performance diff.

inputs:
  baselines:
    description: The folder of classes.
    default: baselines
  branch:
    description: The branch to overwrite. Its open pull request is updated.
    default: kernelgate/baselines
  binary:
    description: A kernelgate command to use. Without it, Go builds the one beside this action.
    default: ""

runs:
  using: composite
  steps:
    - id: propose
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/propose.sh"
      env:
        INPUT_BASELINES: ${{ inputs.baselines }}
        INPUT_BRANCH: ${{ inputs.branch }}
        INPUT_BINARY: ${{ inputs.binary }}
        GH_TOKEN: ${{ github.token }}
        # On GitHub Enterprise Server, gh reads this one instead.
        GH_ENTERPRISE_TOKEN: ${{ github.token }}
