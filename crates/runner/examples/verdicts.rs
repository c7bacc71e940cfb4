//! Measures the power and the false alarms of the verdicts, on Figure 1 with fresh seeds.
//!
//! `cargo run --example verdicts [SEEDS [FOLDER]]` runs 30 seeds by default, and keeps their work in
//! `out/verdicts`, so that it can be stopped and resumed. `small` in place of `SEEDS` runs ten seeds
//! of a smaller figure. It fails if the cavity is not found to agree on every curve, or a planted
//! error escapes on more than a tenth of the seeds.

use gpcurves::results::{Outcome, PanelResults, Point, method};
use gpcurves::{Job, Results, RunOptions, TheoryPoint};
use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

const FIGURE_1: &str = include_str!("../configs/fig1.toml");

const SMALL: &str = r#"
seed = 1
noise = [0.1, 0.001]
nu = { from = 0.01, to = 10, points = 16 }
graph = { kind = "regular", degree = 3 }
kernel = { kind = "random-walk", p = 3, a = 2 }
simulation.nodes = 256
"#;

/// Seeds up to here went into the design of the verdicts, or into stored results.
const FIRST_SEED: usize = 2001;

/// The relative error at ν, given the ν of the curve's widest error bar.
type Planted = fn(f64, f64) -> f64;

const PLANTED: [(&str, Planted); 4] = [
    ("0.5% throughout", |_, _| 0.005),
    ("2% over 0.3 ≤ ν ≤ 3", |nu, _| {
        0.02 * f64::from((0.3..=3.0).contains(&nu))
    }),
    ("10% at the least precise point", |nu, widest| {
        0.1 * f64::from(nu == widest)
    }),
    ("1% per decade", |nu, _| 0.01 * (nu.log10() + 0.5)),
];

/// The cavity's values with an error planted, as a table without error bars.
fn plant(panel: &PanelResults, error: Planted, sign: f64) -> Vec<TheoryPoint> {
    let of = |name| panel.points.iter().filter(move |p| p.method == name);
    let width = |point: &&Point| point.std_error / point.error;
    let planted = |point: &Point| {
        let limits = of(method::EXTRAPOLATED).filter(|limit| limit.noise == point.noise);
        let widest = limits.max_by(|a, b| width(a).total_cmp(&width(b)));
        let factor = 1.0 + sign * error(point.nu, widest.map_or(0.0, |limit| limit.nu));
        TheoryPoint::new(point.noise, point.nu, factor * point.error)
    };
    of(method::CAVITY).map(planted).collect()
}

/// The curves on which `theory` has this outcome, and all its curves.
fn tally(results: &Results, theory: &str, outcome: Outcome) -> (usize, usize) {
    let own = || results.verdicts().filter(|one| one.method == theory);
    (
        own().filter(|v| v.outcome == outcome).count(),
        own().count(),
    )
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let (config, seeds) = match std::env::args().nth(1).as_deref() {
        Some("small") => (SMALL, 10),
        seeds => (FIGURE_1, seeds.unwrap_or("30").parse()?),
    };
    let folder = std::env::args().nth(2).unwrap_or("out/verdicts".into());
    let (mut agreed, mut condemned) = (0, 0);
    let mut caught = [[0; 2]; PLANTED.len()];
    for seed in (FIRST_SEED..).take(seeds) {
        let mut options = RunOptions::default();
        options.out = (config != SMALL).then(|| PathBuf::from(&folder).join(seed.to_string()));
        let config = config.replace("\nseed = 1\n", &format!("\nseed = {seed}\n"));
        let results = Job::from_toml(&config)?.run_with(&options)?;
        assert_eq!(results.config["seed"], seed);
        let (some, all) = tally(&results, method::CAVITY, Outcome::Agrees);
        println!("seed {seed}: the cavity agrees on {some} of {all} curves");
        agreed += usize::from(some == all);
        condemned += tally(&results, method::CAVITY, Outcome::Disagrees).0.min(1);
        for ((name, error), counts) in PLANTED.iter().zip(&mut caught) {
            for (sign, count) in [1.0, -1.0].into_iter().zip(counts) {
                let mut judged = results.clone();
                for panel in &results.panels {
                    judged.add_theory(&panel.name, name, &plant(panel, *error, sign))?;
                }
                match tally(&judged, name, Outcome::Disagrees) {
                    (some, all) if some == all => *count += 1,
                    (some, all) => println!("  {sign:+} × {name}: caught on {some} of {all}"),
                }
            }
        }
    }
    println!(
        "\nOf {seeds} seeds, the cavity agrees throughout on {agreed}, and is condemned on {condemned}.\n"
    );
    println!(
        "| Planted error | Seeds with every curve caught, upwards | Downwards |\n|---|---|---|"
    );
    for ((name, _), [up, down]) in PLANTED.iter().zip(caught) {
        println!("| {name} | {up} | {down} |");
    }
    let is_sharp = (caught.as_flattened().iter()).all(|&count| 10 * count >= 9 * seeds);
    Ok(ExitCode::from(u8::from(agreed < seeds || !is_sharp)))
}
