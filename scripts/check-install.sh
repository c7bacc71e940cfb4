#!/usr/bin/env bash
# Installs the program, and runs it in an empty folder outside the checkout.
#
#   scripts/check-install.sh [--full] [path] [git] [package] [wheel] [pip] [pip-git]
#
# Cargo's routes are `cargo install --path`, `cargo install --git` from the last commit, and a build of
# what `cargo package` makes. Python's, each into a fresh virtual environment, are a built wheel,
# `pip install .` and the last commit's git URL. With none named, all are checked. Each `reproduce`
# recomputes Figure 1 at two values of nu and checks it against the stored results; with --full, the
# whole figure. The wheel also runs pytest and the notebook.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD

grid=(--set "nu=[0.01, 10]")
if [[ ${1:-} == --full ]]; then
    grid=()
    shift
fi
(($#)) || set -- path git package wheel pip pip-git

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The routes share one target folder, so that dependencies are built once.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}

from_package() {
    cargo package --workspace --exclude gpcurves-python --no-verify --allow-dirty --exclude-lockfile --target-dir "$work/packed"
    mkdir "$work/unpacked"
    local crate name patches=()
    for crate in "$work"/packed/package/*.crate; do
        name=$(basename "$crate" | sed -E 's/-[0-9]+\.[0-9]+\.[0-9]+.*\.crate$//')
        mkdir "$work/unpacked/$name"
        # Fresh times, or cargo would take the sources for ones that it has built.
        tar -xzmf "$crate" -C "$work/unpacked/$name" --strip-components=1
        # The packed libraries stand in for those that a registry would hold.
        [[ $name == gpcurves ]] || patches+=(--config "patch.crates-io.$name.path=\"$work/unpacked/$name\"")
    done
    cp Cargo.lock "$work/unpacked/gpcurves"
    (cd "$work/unpacked/gpcurves" && cargo build --release --bin reproduce "${patches[@]}")
    mkdir -p "$work/package/bin"
    cp "$CARGO_TARGET_DIR/release/reproduce" "$work/package/bin"
    rm -r "$work/unpacked"
}

# Runs pip in the route's own virtual environment.
pip() {
    [[ -d $work/$route ]] || python3 -m venv "$work/$route"
    "$work/$route/bin/pip" --quiet --disable-pip-version-check "$@"
}

for route in "$@"; do
    case $route in
    path) cargo install --locked --path crates/runner --root "$work/path" ;;
    git) cargo install --locked --git "file://$root" gpcurves --root "$work/git" ;;
    package) from_package ;;
    wheel)
        pip wheel --no-deps --wheel-dir "$work/built" .
        pip install "$work"/built/*.whl
        ;;
    pip) pip install . ;;
    pip-git) pip install "git+file://$root@$(git rev-parse HEAD)" ;;
    *)
        echo "unknown route $route; use path, git, package, wheel, pip or pip-git" >&2
        exit 2
        ;;
    esac
    mkdir "$work/$route/empty"
    (
        cd "$work/$route/empty"
        ../bin/reproduce --version
        ../bin/reproduce configs fig1 | cmp - "$root/configs/fig1.toml"
        for config in $(../bin/reproduce configs | cut -d ' ' -f 1); do
            ../bin/reproduce "$config" --dry-run=0 --memory 16 --quiet >/dev/null
        done
        ../bin/reproduce fig1 "${grid[@]}" --strict --check "$root/results/fig1"
        test -s out/fig1/figure.png
        if [[ -e ../bin/python ]]; then
            ../bin/python -c 'import gpcurves; print(gpcurves.load("out/fig1").verdicts["verdict"])'
        fi
        if [[ $route == wheel ]]; then
            pip install --requirement "$root/crates/python/tests/requirements.txt"
            ../bin/pytest --quiet -p no:cacheprovider "$root/crates/python/tests"
        fi
    )
    echo "The command from the $route route reproduces Figure 1."
done
