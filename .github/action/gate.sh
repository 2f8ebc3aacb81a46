#!/usr/bin/env bash
# Runs every gate, even after one fails, and exits with the greatest code. action.yml describes the variables.
# It needs nothing of GitHub's: elsewhere the summary goes to standard output.
set -uo pipefail

read -r -a gates <<<"${GATES-verify check}"
root=${ROOT:-.}
pages=${PAGES:-tile-review}
worst=0

if [[ -n ${GITHUB_STEP_SUMMARY:-} ]]; then
  exec 3>>"$GITHUB_STEP_SUMMARY"
else
  exec 3>&1
fi

# fail CODE MESSAGE
fail() {
  echo "::error::$2"
  printf '> [!CAUTION]\n> %s\n\n' "$2" >&3
  worst=$(($1 > worst ? $1 : worst))
}

# Runs tilegate with its report going to the summary, and returns its exit code.
report() {
  local code=0
  tilegate --root "$root" --format markdown "$@" >&3 || code=$?
  echo >&3
  return "$code"
}

run_gate() {
  local target=--all
  [[ -z ${ARCHIVE:-} ]] || target="--file=$ARCHIVE"
  case $1 in
    verify | check | drift) report "$1" "$target" --html "$pages/$1.html" || fail $? "tilegate $1 did not pass" ;;
    *) fail 2 "the gates are verify, check and drift" ;;
  esac
}

# The datasets that have a baseline in a commit.
datasets_at() {
  git -C "$root" -c core.quotePath=false ls-tree -r --name-only "$1" -- corpus |
    sed -n 's|^corpus/\([^/]*\)/roots$|\1|p'
}

# A rotation passes `check` by construction, so this is what shows it to the reviewer. Any verdict will do.
show_rotation() {
  local base=$1 dataset=$2 code=0
  report diff "$base" --dataset "$dataset" --html "$pages/diff-$dataset.html" || code=$?
  local message="The baseline of $dataset cannot be compared with the base branch's, so its tiles are not shown."
  if ((code <= 1)); then
    return
  elif ((code <= 3)) && [[ ${ACCEPT_NO_VERDICT:-} == true ]]; then
    echo "::warning::$message"
    printf '> [!WARNING]\n> %s\n\n' "$message" >&3
  else
    fail "$code" "$message Review them with tilegate regress, then set accept-no-verdict."
  fi
}

show_rotations() {
  local base old dataset
  if ! base=$(git -C "$root" merge-base --end-of-options "$BASE" HEAD) || ! old=$(datasets_at "$base"); then
    fail 2 "git finds no merge base with the base branch: check out with fetch-depth: 0"
    return
  fi
  for dataset in $old; do
    show_rotation "$base" "$dataset"
  done
  for dataset in $(datasets_at HEAD); do
    grep -qxF -- "$dataset" <<<"$old" || printf 'Dataset %s is new: the base has no baseline of it.\n\n' "$dataset" >&3
  done
}

((${#gates[@]})) || fail 2 "no gate is named"
for gate in ${gates[@]+"${gates[@]}"}; do
  run_gate "$gate"
done
report store gc --check || fail $? "tilegate store gc --check did not pass"
[[ -z ${BASE:-} ]] || show_rotations
exit "$worst"
