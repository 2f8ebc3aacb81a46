name: tilegate
description: Gate vector-tile archives against their baselines, and show what a pull request rotates.

inputs:
  gates:
    description: The commands that must pass, of verify, check and drift.
    default: verify check
  archive:
    description: The one archive to gate. Without it, the archive in each dataset.toml is gated.
    default: ""
  root:
    description: The folder that holds corpus/ and store/.
    default: .
  base:
    description: The revision whose merge base the baselines are compared with. Without one, they are not compared.
    default: ${{ github.base_ref && format('origin/{0}', github.base_ref) }}
  accept-no-verdict:
    description: Whether to pass when a rotation cannot be compared with the base, as after a change of policy.
    default: "false"
  wheel:
    description: A wheel's path or URL. Without it, the tilegate on the PATH runs, else one is compiled.
    default: ""
  artifact:
    description: The name under which the pages are uploaded.
    default: tile-review

runs:
  using: composite
  steps:
    - name: Install tilegate
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/install.sh"
      env:
        WHEEL: ${{ inputs.wheel }}
    - name: Run the gates
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/gate.sh"
      env:
        GATES: ${{ inputs.gates }}
        ARCHIVE: ${{ inputs.archive }}
        ROOT: ${{ inputs.root }}
        BASE: ${{ inputs.base }}
        ACCEPT_NO_VERDICT: ${{ inputs.accept-no-verdict }}
        PAGES: ${{ runner.temp }}/${{ inputs.artifact }}
    - name: Upload the pages
      if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/${{ inputs.artifact }}
        if-no-files-found: ignore
