name: kernelgate
description: Gates performance, and reports in the job's summary, annotations, an artifact and one comment.

inputs:
  command:
    description: check, ab, compare, fleet, upgrade after or upgrade compare.
    default: check
  args:
    description: Further flags and packages, separated by white space. No shell reads them.
    default: ""
  base:
    description: The revision that check and ab judge by. In a pull request it is the target branch, as merged.
    default: ${{ github.event_name == 'pull_request' && format('{0}^', github.sha) || '' }}
  binary:
    description: A kernelgate command to use. Without it, Go builds the one beside this action.
    default: ""
  name:
    description: Names the comment and the artifact. Each use in a workflow needs its own.
    default: ${{ github.job }}-${{ strategy.job-index }}
  comment:
    description: Whether to comment on the pull request.
    default: "true"
  working-directory:
    description: Where the command runs.
    default: .

outputs:
  exit-code:
    description: 0 for a pass, 1 for a regression, 2 for an error and 3 for no verdict.
    value: ${{ steps.gate.outputs.exit-code }}
  reports:
    description: The folder of report.html, report.md, report.json and report.xml.
    value: ${{ steps.gate.outputs.reports }}

runs:
  using: composite
  steps:
    # Only this step decides the result, and it is not given the token.
    - id: gate
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/gate.sh"
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_DIRECTORY: ${{ inputs.working-directory }}

    - id: artifact
      if: always() && steps.gate.outputs.reports != ''
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.gate.outputs.artifact }}
        path: ${{ steps.gate.outputs.reports }}
        overwrite: true

    - id: publish
      if: always()
      continue-on-error: true
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/publish.sh"
      env:
        INPUT_NAME: ${{ inputs.name }}
        INPUT_COMMENT: ${{ inputs.comment }}
        REPORTS: ${{ steps.gate.outputs.reports }}
        EXIT_CODE: ${{ steps.gate.outputs.exit-code }}
        ARTIFACT_URL: ${{ steps.artifact.outputs.artifact-url }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        HEAD_COMMIT: ${{ github.event.pull_request.head.sha }}
        GH_TOKEN: ${{ github.token }}
        # On GitHub Enterprise Server, gh reads this one instead.
        GH_ENTERPRISE_TOKEN: ${{ github.token }}
