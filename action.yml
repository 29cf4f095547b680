name: tfstage
description: Run terraform or tofu in as many stages as it takes. PATH needs the engine, and tfstage or Go 1.21+.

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
    value: ${{ steps.finish.outputs.outcome }}
  report:
    description: The path of the JSON report
    value: ${{ steps.finish.outputs.report }}
  summary:
    description: The path of the Markdown summary
    value: ${{ steps.finish.outputs.summary }}

runs:
  using: composite
  steps:
    - id: source
      name: Look for tfstage
      shell: bash
      run: |
        if command -v tfstage; then exit 0; fi
        cd "$GITHUB_ACTION_PATH"
        if [ ! -f go.mod ]; then
          echo "::error::tfstage is not on PATH, and its source is not beside action.yml. Install a release first."
          exit 1
        fi
        sum=(sha256sum)
        command -v sha256sum >/dev/null || sum=(shasum -a 256)
        digest=$(find . -type f \( -name '*.go' -o -name go.mod -o -name go.sum \) -exec "${sum[@]}" {} + |
          LC_ALL=C sort | "${sum[@]}")
        # Go does not name the commit of a submodule.
        release=$(test -e .git && git describe --tags --match 'v[0-9]*.*.*' --always || true)
        echo "release=$release" >>"$GITHUB_OUTPUT"
        echo "key=tfstage-$RUNNER_OS-$RUNNER_ARCH-$release-${digest%% *}" >>"$GITHUB_OUTPUT"
        # The next use in this job finds it there.
        echo "$RUNNER_TEMP/tfstage-bin" >>"$GITHUB_PATH"
    - id: cache
      if: steps.source.outputs.key
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.source.outputs.key }}
        path: ${{ runner.temp }}/tfstage-bin
    - name: Build tfstage
      if: steps.source.outputs.key && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        RELEASE: ${{ steps.source.outputs.release }}
      run: |
        # Go fetches the release that tfstage needs for this one command, and the job keeps its own.
        GOTOOLCHAIN=auto GOFLAGS=-mod=readonly go build -C "$GITHUB_ACTION_PATH" \
          -ldflags "-X tfstage/cli.release=$RELEASE" -o "$RUNNER_TEMP/tfstage-bin/" .
    # Plain actions/cache would save nothing in a job that fails, as one with a refused plan does.
    - if: steps.source.outputs.key && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.source.outputs.key }}
        path: ${{ runner.temp }}/tfstage-bin
    - id: run
      name: Run tfstage
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ inputs.command }}
        ARGS: ${{ inputs.args }}
        INIT: ${{ inputs.init }}
      run: |
        files=$(mktemp -d "$RUNNER_TEMP/tfstage.XXXXXX")
        touch "$files/report.json" "$files/summary.md"
        echo "files=$files" >>"$GITHUB_OUTPUT"
        # An engine's wrapper script would copy what it prints, plans included, into this step's outputs.
        export GITHUB_OUTPUT=/dev/null

        # To cancel a job, the runner signals only this shell. We pass that on once, since repeats abort the engine.
        trap 'trap "" INT TERM; touch "$files/interrupted"; kill "$!" && wait "$!"; exit 1' INT TERM
        trap 'rm -f "$files/pid"' EXIT
        # A trap does not run while a command is in the foreground.
        run() {
          "$@" &
          echo "$!" >"$files/pid"
          wait "$!"
        }

        if [ "$INIT" = true ]; then run tfstage init -input=false; fi
        # The flags go through the engine's own variable, so that no shell interprets them.
        run env "TF_CLI_ARGS_$COMMAND=$(printenv "TF_CLI_ARGS_$COMMAND" || true) $ARGS" \
          tfstage "$COMMAND" -input=false -report="$files/report.json" -summary="$files/summary.md"
    # The runner kills the shell above 10 seconds after a cancel. It kills tfstage when the job ends, within 5 minutes.
    - id: finish
      name: Wait for tfstage and publish its results
      if: always() && steps.run.outputs.files
      shell: bash
      env:
        FILES: ${{ steps.run.outputs.files }}
      run: |
        # The file is left only by a shell that did not see tfstage end, and which may not have signalled it.
        if [ -e "$FILES/pid" ]; then
          pid=$(cat "$FILES/pid")
          touch "$FILES/interrupted"
          kill "$pid" 2>/dev/null || true
          for ((left = 270; left > 0; left--)); do
            kill -0 "$pid" 2>/dev/null || break
            sleep 1
          done
          if [ "$left" = 0 ]; then echo "::error::tfstage has not stopped in time. The state may stay locked, and lack what was being created."; fi
        fi
        cat "$FILES/summary.md" >>"$GITHUB_STEP_SUMMARY"
        outcome=$(sed -n 's/^  "outcome": "\(.*\)",$/\1/p' "$FILES/report.json")
        if [ -e "$FILES/interrupted" ]; then outcome=${outcome:-interrupted}; fi
        printf 'outcome=%s\nreport=%s\nsummary=%s\n' "$outcome" "$FILES/report.json" "$FILES/summary.md" >>"$GITHUB_OUTPUT"
