name: tfstage
description: Run terraform or tofu in as many stages as it takes. The engine and Go 1.21 or later have to be on PATH.

inputs:
  command:
    description: apply, destroy or plan
    default: apply
  args:
    description: Flags for the command, split as a shell would but with no expansion. apply and destroy need -auto-approve or a saved plan.
    default: ""
  working-directory:
    description: The folder of the root module
    default: .
  init:
    description: Whether to run init first
    default: "true"

outputs:
  outcome:
    description: converged, incomplete, declined, refused, failed or interrupted
    value: ${{ steps.run.outputs.outcome }}
  report:
    description: The path of the JSON report
    value: ${{ steps.run.outputs.report }}
  summary:
    description: The path of the Markdown summary
    value: ${{ steps.run.outputs.summary }}

runs:
  using: composite
  steps:
    - name: Build tfstage
      shell: bash
      run: |
        # Go fetches the release that tfstage needs for this one command, and the job keeps its own.
        GOTOOLCHAIN=auto GOFLAGS=-mod=readonly go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/tfstage-bin/" .
        echo "$RUNNER_TEMP/tfstage-bin" >>"$GITHUB_PATH"
    - id: run
      name: Run tfstage
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ inputs.command }}
        ARGS: ${{ inputs.args }}
        INIT: ${{ inputs.init }}
      run: |
        # An engine's wrapper script would copy what it prints, plans included, into this step's outputs.
        outputs=$GITHUB_OUTPUT
        export GITHUB_OUTPUT=/dev/null
        if [ "$INIT" = true ]; then tfstage init -input=false; fi
        summary=$(mktemp "$RUNNER_TEMP/tfstage-summary.XXXXXX")
        report=$(mktemp "$RUNNER_TEMP/tfstage-report.XXXXXX")
        status=0
        # The flags go through the engine's own variable, so that no shell interprets them.
        env "TF_CLI_ARGS_$COMMAND=$(printenv "TF_CLI_ARGS_$COMMAND" || true) $ARGS" \
          tfstage "$COMMAND" -input=false -report="$report" -summary="$summary" || status=$?
        cat "$summary" >>"$GITHUB_STEP_SUMMARY"
        printf 'report=%s\nsummary=%s\n' "$report" "$summary" >>"$outputs"
        sed -n 's/^  "outcome": "\(.*\)",$/outcome=\1/p' "$report" >>"$outputs"
        exit "$status"
