name: tilegate
description: Decide whether a pull request may merge, by comparing its vector tiles with those of its base.

inputs:
  gates:
    description: The commands that must pass, separated by spaces. Choose from verify, check and drift.
    default: verify check
  archive:
    description: The archive to check. By default, the action checks the archive that each dataset.toml names.
    default: ""
  root:
    description: The folder that contains corpus/ and store/.
    default: .
  base:
    description: The git revision to compare with, through its merge base. By default, it comes from the pull request, merge queue or push.
    default: ""
  accept-no-verdict:
    description: Whether to pass when a change cannot be checked, for example because policy.toml changed.
    default: "false"
  accept-style-broken:
    description: Whether to pass when a change removes something that the map's style draws.
    default: "false"
  require-expect:
    description: Whether to fail when the tiles change and no commit of the branch declares a change in a Tilegate-Expect trailer.
    default: "false"
  comment:
    description: Whether to post the report as a comment on the pull request, and update it on each run. A pull request from a fork gets no comment.
    default: "false"
  wheel:
    description: The path or URL of a Python wheel of tilegate. By default, the action uses the tilegate on the PATH, or compiles and caches one if there is none.
    default: ""
  artifact:
    description: The name of the artifact that contains the HTML reports. If that name is already used, a number is added to it.
    default: tile-review

runs:
  using: composite
  steps:
    - name: Choose a number for this use of the action, and find the cache key of the binary
      id: use
      shell: bash
      run: |
        echo "number=$RANDOM$RANDOM" >>"$GITHUB_OUTPUT"
        bash "$GITHUB_ACTION_PATH/.github/action/install.sh" key >>"$GITHUB_OUTPUT"
      env:
        WHEEL: ${{ inputs.wheel }}
    - name: Restore the binary
      id: restore
      if: ${{ steps.use.outputs.key != '' }}
      uses: actions/cache/restore@v5
      with:
        key: ${{ steps.use.outputs.key }}
        path: ${{ runner.temp }}/tilegate-install
    - name: Install tilegate
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/install.sh"
      env:
        WHEEL: ${{ inputs.wheel }}
    # The binary is saved now, so that it is cached even if the gate then fails.
    - name: Save the binary
      if: ${{ steps.use.outputs.key != '' && steps.restore.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.use.outputs.key }}
        path: ${{ runner.temp }}/tilegate-install
    - name: Run tilegate ci
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/ci.sh"
      env:
        GATES: ${{ inputs.gates }}
        ARCHIVE: ${{ inputs.archive }}
        ROOT: ${{ inputs.root }}
        BASE: ${{ inputs.base }}
        ACCEPT_NO_VERDICT: ${{ inputs.accept-no-verdict }}
        ACCEPT_STYLE_BROKEN: ${{ inputs.accept-style-broken }}
        REQUIRE_EXPECT: ${{ inputs.require-expect }}
        OUTPUT: ${{ runner.temp }}/tilegate-${{ steps.use.outputs.number }}
        PATCH: tilegate-${{ steps.use.outputs.number }}
    - name: Upload the patch
      if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v7
      with:
        name: tilegate-${{ steps.use.outputs.number }}
        path: ${{ runner.temp }}/tilegate-${{ steps.use.outputs.number }}/tilegate-${{ steps.use.outputs.number }}.patch
        if-no-files-found: ignore
    - name: Upload the pages
      id: upload
      if: ${{ !cancelled() }}
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/tilegate-${{ steps.use.outputs.number }}/pages
        if-no-files-found: ignore
    # Artifact names are unique in a workflow run. Overwriting one would lose the pages of an earlier use of the action.
    - name: Upload the pages under an unused name
      if: ${{ !cancelled() && steps.upload.outcome == 'failure' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}-${{ steps.use.outputs.number }}
        path: ${{ runner.temp }}/tilegate-${{ steps.use.outputs.number }}/pages
        if-no-files-found: ignore
    # The token of a pull request from a fork cannot write a comment.
    - name: Update the comment
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request.head.repo.full_name == github.repository }}
      uses: actions/github-script@v8
      with:
        script: |
          const updateComment = require(process.env.SCRIPT);
          await updateComment({ github, context, core }, { summary: process.env.SUMMARY, name: process.env.NAME });
      env:
        SCRIPT: ${{ github.action_path }}/.github/action/comment.cjs
        SUMMARY: ${{ runner.temp }}/tilegate-${{ steps.use.outputs.number }}/summary.md
        NAME: ${{ github.job }} ${{ inputs.artifact }}
