#!/usr/bin/env bash
# Puts tilegate on the PATH of the job's later steps: from WHEEL if that is set, else from this action's own source.
# With the argument `key`, it only prints the key under which that source's binary is cached, if one is needed.
set -euo pipefail

folder="$RUNNER_TEMP/tilegate-install"
source=$(cd "$(dirname "$0")/../.." && pwd)

# Prints all that decides the binary. That includes the system, since the binary links to its C library.
ingredients() {
  uname -sm
  cat /etc/os-release 2>/dev/null || true
  cd "$source"
  find Cargo.toml Cargo.lock src -type f | LC_ALL=C sort | while IFS= read -r file; do
    echo "$file"
    cat "$file"
  done
}

if [[ -z $WHEEL ]] && command -v tilegate >/dev/null; then
  exit 0
fi
if [[ ${1:-} == key ]]; then
  [[ -n $WHEEL ]] || echo "key=tilegate-$(ingredients | git hash-object --stdin)"
  exit 0
fi
if [[ -n $WHEEL ]]; then
  python3 -m pip install --quiet --upgrade --only-binary :all: --target "$folder" -- "$WHEEL"
elif ! "$folder/bin/tilegate" --version 2>/dev/null; then
  # rustup obeys a rust-toolchain.toml in or above the current folder, and the workspace's is not meant for tilegate.
  cd "$RUNNER_TEMP"
  cargo install --locked --force --root "$folder" --path "$source"
fi
echo "$folder/bin" >>"$GITHUB_PATH"
