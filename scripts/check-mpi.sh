#!/usr/bin/env bash
# Shows that three MPI ranks on this machine give the same bytes as one process, also when resuming.
# On Debian it needs: libopenmpi-dev openmpi-bin libclang-dev pkg-config
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cargo build --locked --workspace --bin reproduce --features gpcurves/mpi
cp "${CARGO_TARGET_DIR:-target}/debug/reproduce" "$work"
cd "$work"

launch() {
    local as_root=()
    if ((EUID == 0)); then as_root=(--allow-run-as-root); fi
    mpirun "${as_root[@]}" --oversubscribe --host localhost:3 --mca btl self,vader --mca oob_tcp_if_include lo \
        -n 3 "$@"
}

ranks() { launch ./reproduce "$@"; }

same() {
    for file in results.json curves.csv verdicts.csv comparison.md figure.svg figure.png; do
        cmp "$1/$file" "$2/$file"
    done
}

./reproduce quick --out one --quiet >/dev/null
ranks quick --out three >/dev/null
same one three

mkdir resumed
head -c "$(($(wc -c <three/gpcurves.checkpoint) / 2))" three/gpcurves.checkpoint >resumed/gpcurves.checkpoint
ranks quick --out resumed >/dev/null 2>resumed.log
grep -q "saved earlier" resumed.log
same one resumed

# Ranks share one shard, or each computes its own.
ranks quick --shard 1/1 --out only >/dev/null
./reproduce merge only --out shared >/dev/null
same one shared
# shellcheck disable=SC2016
launch sh -c './reproduce quick --shard $((OMPI_COMM_WORLD_RANK + 1))/3 --threads 1' >/dev/null
./reproduce merge out/quick-shard-{1,2,3}-of-3 --out apart >/dev/null
same one apart

# Bad input stops every rank, and is reported once.
status=0
ranks quick --set kernel.a=1 2>refused.log || status=$?
[[ $status == 2 && $(grep -c "^error:" refused.log) == 1 ]]

echo "Three ranks give the same bytes as one process."
