#!/usr/bin/env bash
# The long checks, which a change must pass if it alters numbers, and a release in any case.
# Needs Rust, Python 3.11 or later, and Debian or Ubuntu.
#
#   scripts/studies.sh [STUDY]...
#
# With none named, it runs all of those in `studies` below.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh

studies=(reference stored published calibration verdicts backtests overflow latex mpi install)

study_reference() {
    step "The reference tables"
    $reproduce configs/reference.toml --seed 2 --set cavity.precision=0.002 --out "$work/reference" --quiet
    python scripts/check_reference.py "$work/reference"
}

study_stored() {
    step "A part of each other stored result"
    python scripts/check_stored.py fig1-fixed-n vary-a kernels closure mismatch wrong-graph fixed-target \
        communities 2013-fig{2,3,4,5,7,8} two-tasks many-tasks evolving log-loss hubs rewired-ring wrong-spectrum
}

study_published() {
    local curves=../shared/reference/published-2013.csv
    if step_with "The published curves of 2013" $curves; then
        python scripts/check_published.py $curves
    fi
}

study_calibration() {
    step "The calibration of error bars"
    cargo run --locked --example calibrate 60
}

study_verdicts() {
    step "The power and false alarms of the verdicts"
    cargo run --locked --example verdicts small
    python scripts/verdict_study.py $reproduce
}

study_backtests() {
    if step_with "The forecasts of fit, on real data" ../shared/labelled; then
        python scripts/backtests.py ../shared/labelled
    fi
}

study_overflow() {
    step "The solvers' tests, with overflow checks"
    cargo test --locked --workspace --lib --test={graphs,files,exact,cavity} \
        --config=profile.dev.package.gpcurves-{graphs,files,model,exact,cavity}.overflow-checks=true
}

study_latex() {
    step "The LaTeX tables"
    scripts/check-latex.sh "$reproduce"
}

study_mpi() {
    step "MPI"
    scripts/check-mpi.sh
}

study_install() {
    step "An installed binary and a release wheel, outside the checkout"
    scripts/check-install.sh path wheel
}

(($#)) || set -- "${studies[@]}"
for study in "$@"; do
    if ! declare -F "study_$study" >/dev/null; then
        echo "unknown study $study; use one of: ${studies[*]}" >&2
        exit 2
    fi
done

install_tools openmpi-bin texlive-latex-base
cargo build --locked --bin reproduce
for study in "$@"; do "study_$study"; done
finish
