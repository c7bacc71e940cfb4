#!/usr/bin/env bash
# Recomputes the stored results in results/: all of them, or those of the named configs.
#
#   scripts/regenerate.sh [NAME]...
set -euo pipefail
cd "$(dirname "$0")/.."

if (($# == 0)); then
    for config in configs/*.toml; do
        name=$(basename "$config" .toml)
        [[ $name == quick ]] || set -- "$@" "$name"
    done
fi

cargo build --locked --bin reproduce
for name in "$@"; do
    "${CARGO_TARGET_DIR:-target}/debug/reproduce" "configs/$name.toml" --out "results/$name" --fresh --force
done
