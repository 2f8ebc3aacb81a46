#!/usr/bin/env bash
# Puts tilegate on the PATH of the job's later steps. It installs WHEEL if that is set. If it is not set, and the PATH
# has no tilegate, it compiles this action's own source.
# With the argument `key`, it only prints the cache key of the compiled binary, or nothing if none will be compiled.
set -euo pipefail

folder="$RUNNER_TEMP/tilegate-install"
source=$(cd "$(dirname "$0")/../.." && pwd)

# Prints everything that the binary depends on. That includes the system, because the binary links to its C library.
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
  # rustup uses any rust-toolchain.toml in or above the current folder. The user's file must not apply to tilegate.
  cd "$RUNNER_TEMP"
  cargo install --locked --force --root "$folder" --path "$source"
fi
echo "$folder/bin" >>"$GITHUB_PATH"
