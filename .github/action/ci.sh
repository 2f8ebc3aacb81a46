#!/usr/bin/env bash
# Runs `tilegate ci` with the action's inputs, and adds its report to the job's summary. action.yml sets the variables.
set -uo pipefail

flags=(--root="$ROOT" --gates="$GATES" --format=markdown --html="$OUTPUT/pages" --patch="$OUTPUT/$PATCH.patch")
[[ -z $BASE ]] || flags+=(--base="$BASE")
[[ $ACCEPT_NO_VERDICT != true ]] || flags+=(--accept-no-verdict)
[[ $ACCEPT_STYLE_BROKEN != true ]] || flags+=(--allow=style-broken)
case $REQUIRE_EXPECT in
  true) flags+=(--require-expect) ;;
  false | "") ;;
  *)
    echo "::error::The input require-expect must be true or false."
    exit 2
    ;;
esac
[[ -z $ARCHIVE ]] || flags+=(-- "$ARCHIVE")

# The job of a pull request checks out the merge of the branch and its base, so the patch applies to that merge.
export TILEGATE_PATCH_DOWNLOAD="gh run download $GITHUB_RUN_ID --repo $GITHUB_REPOSITORY --name $PATCH"
TILEGATE_PATCH_DOWNLOAD+="  # if the base branch has new commits, merge it first"

mkdir -p "$OUTPUT"
tilegate ci "${flags[@]}" >"$OUTPUT/summary.md"
code=$?
tee -a "$GITHUB_STEP_SUMMARY" <"$OUTPUT/summary.md"
((code == 0)) || echo "::error::tilegate ci exited with code $code. The job's summary says why, and what to do next."
exit "$code"
