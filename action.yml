name: helm-validate
description: Check Helm charts, manifests and GitOps repositories as the Kubernetes API server would, and annotate the lines to edit.
inputs:
  paths:
    description: Charts, manifests or folders of either, one on each line.
    default: "."
  args:
    description: Further flags, such as --kube-version 1.34 --explore. They are split at white space.
    default: ""
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - id: source
      shell: bash
      working-directory: ${{ github.action_path }}
      run: echo "digest=$(find . -type f \( -name '*.go' -o -name '*.tsv' -o -name '*.yaml' -o -name go.sum \) | sort | xargs cat | git hash-object --stdin)" >>"$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/helm-validate
        key: helm-validate-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: scripts/build "$RUNNER_TEMP/helm-validate/"
    - shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
      run: |
        paths=()
        while IFS= read -r path; do [ -z "$path" ] || paths+=("$path"); done <<<"$PATHS"
        set -f
        # shellcheck disable=SC2086
        "$RUNNER_TEMP/helm-validate/helm-validate" --output github --output "markdown=$RUNNER_TEMP/helm-validate.md" $ARGS -- "${paths[@]}" ||
          status=$?
        if [ -f "$RUNNER_TEMP/helm-validate.md" ]; then
          cat "$RUNNER_TEMP/helm-validate.md" >>"$GITHUB_STEP_SUMMARY"
          rm "$RUNNER_TEMP/helm-validate.md"
        fi
        exit "${status:-0}"
