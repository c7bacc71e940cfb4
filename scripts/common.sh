# What .ci/run and scripts/studies.sh share. They source it from the top of the checkout.

reproduce=target/debug/reproduce
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
skipped=()

step() { printf '\n== %s (at %d s)\n' "$1" "$SECONDS"; }

# Starts the step $1 if the file or folder $2 is there, and otherwise notes that it was skipped.
step_with() {
    if [[ ! -e $2 ]]; then
        skipped+=("$1, since $2 is absent")
        return 1
    fi
    step "$1"
}

finish() {
    step "Passed"
    for check in "${skipped[@]}"; do echo "Skipped: $check"; done
}

# Installs what MPI needs to compile, the Debian packages that are named, and the Python tools.
install_tools() {
    step "Install"
    local packages=(libopenmpi-dev libclang-dev pkg-config python3-venv "$@") as_root=()
    if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
        ((EUID == 0)) || as_root=(sudo)
        "${as_root[@]}" apt-get update -qq
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends "${packages[@]}"
    fi
    python3 -m venv .venv
    .venv/bin/pip install --quiet --disable-pip-version-check -r scripts/requirements.txt
    PATH=$PWD/.venv/bin:$PATH
}
