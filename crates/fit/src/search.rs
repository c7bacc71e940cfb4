//! The search for the plausible kernels and noise levels.
//!
//! A priori every series of kernels is as likely as any other, the logarithm of its range is uniform,
//! and the noise's share of the labels' variance has Jeffreys' Beta(½, ½) distribution. The search
//! spreads from the best models found to their neighbours, and stops where they are implausible.

use crate::data::Data;
use crate::engine::{Engine, Observed};
use crate::error::{FitError, Result};
use crate::family::OCTAVE;
use crate::models::{Cell, Models};
use crate::progress::{Stage, Steps, Watcher};
use crate::regression::Regression;
use crate::statistics::ln_sum;
use gpcurves_exact::ExactError;
use gpcurves_model::Kernel;
use std::collections::BTreeMap;

/// A model is implausible this far below the best in log posterior: 1 to 150.
const CUT: f64 = 5.0;
/// The same where each model is costly: 1 to 20.
const COSTLY_CUT: f64 = 3.0;
/// Fewer labels than this cannot rule out a small noise, whose posterior then falls only as the prior does:
/// by a half for each unit of ln odds. That tail still holds 1% at the cut, so it is followed further.
/// Their predictions also depend most on the noise, and each level is cheap, so levels lie closer.
const FEW_LABELS: usize = 50;
const FEW_LABELS_CUT: f64 = 4.0;
const FEW_LABELS_SPACING: f64 = 0.5;
/// A series has its neighbours tried this far below the best, since a step between series is long.
const SERIES_CUT: f64 = 10.0;
/// Where each kernel is costly, no further series is begun after this many kernels.
const MOST_COSTLY_KERNELS: usize = 24;
/// A kernel with more than this share of the posterior has the ranges beside it filled in.
const COARSE_SHARE: f64 = 0.3;
/// The bounds of ln(noise/signal): from a label good to four digits to one that is 99% noise.
const LN_ODDS: (f64, f64) = (-18.0, 5.0);
/// Below this g, rounding in a kernel of unit variance would show in the likelihood.
const LEAST_NOISE: f64 = 1e-10;
/// A kernel whose function varies less than this among the labelled nodes is only a constant there.
const LEAST_SIGNAL: f64 = 1e-6;
/// The points at which the posterior is interpolated, for each noise level computed.
const SUBDIVISIONS: usize = 8;

/// One kernel at some noise levels.
struct Profile {
    kernel: Kernel,
    signal: f64,
    /// By the number of the level: the log posterior density in ln odds, and ln α².
    levels: BTreeMap<i32, [f64; 2]>,
    best_level: i32,
    best: f64,
}

struct Search<'a> {
    engine: &'a Engine<'a>,
    data: &'a Data,
    steps: Steps<'a>,
    /// The distance between noise levels, in ln odds.
    spacing: f64,
    /// By series and step of the range. `None` is a kernel that is beyond the arithmetic.
    profiles: BTreeMap<(usize, i32), Option<Profile>>,
    best: f64,
    last_failure: FitError,
    /// The kernels whose range was too long for the sparse solver.
    too_long: Vec<(usize, i32)>,
}

pub(crate) fn search(engine: &Engine<'_>, data: &Data, watcher: &Watcher<'_>) -> Result<Models> {
    let mut search = Search {
        engine,
        data,
        steps: Steps::start(watcher, Stage::Search, None)?,
        // A cubic's error grows as N times the fourth power of this, and is about 0.1 at N = 300.
        spacing: match data.total() {
            ..FEW_LABELS => FEW_LABELS_SPACING,
            total => (300.0 / total as f64).powf(0.25).clamp(0.7, 1.2),
        },
        profiles: BTreeMap::new(),
        best: f64::NEG_INFINITY,
        last_failure: FitError::singular(),
        too_long: Vec::new(),
    };
    let was_cut_short = search.spread()?;
    if search.best == f64::NEG_INFINITY {
        return Err(engine
            .odd_weights()
            .map_or(search.last_failure, FitError::Input));
    }
    for distance in [OCTAVE / 2, OCTAVE / 4] {
        search.refine(distance)?;
    }
    let mut cells: Vec<Cell> = search.cells().into_values().flatten().collect();
    cells.sort_by(|a, b| a.ln_odds.total_cmp(&b.ln_odds));
    let is_past_best = |&(series, step): &(usize, i32)| {
        let mut shorter = search
            .profiles
            .range((series, step - OCTAVE)..(series, step));
        shorter.any(|(_, found)| found.as_ref().is_some_and(|one| one.best >= search.best))
    };
    Ok(Models {
        is_at_limit: search.too_long.iter().any(is_past_best),
        ln_evidence: ln_sum(cells.iter().map(|cell| cell.ln_weight)),
        kernels_tried: search.profiles.values().flatten().count(),
        cells,
        was_cut_short,
    })
}

/// Evaluates `start`, and goes on by `stride` each way while the value there is the best so far or
/// within `cut` of it and of `elsewhere`. `value` gives `None` out of bounds, and where rounding forbids.
fn climb(
    start: i32,
    stride: i32,
    (elsewhere, cut): (f64, f64),
    mut value: impl FnMut(i32) -> Result<Option<f64>>,
) -> Result<()> {
    let first = value(start)?.unwrap_or(f64::NEG_INFINITY);
    let (mut ends, mut best) = (
        [(start, Some(first), -stride), (start, Some(first), stride)],
        first,
    );
    loop {
        let is_open = |last: f64| last >= best || last >= best.max(elsewhere) - cut;
        let mut open = ends.iter_mut().filter(|end| end.1.is_some_and(is_open));
        let Some((place, last, stride)) = open.next() else {
            return Ok(());
        };
        *place += *stride;
        *last = value(*place)?;
        best = best.max(last.unwrap_or(best));
    }
}

impl Search<'_> {
    /// Tries series after series, each next to the best one that has such a neighbour left.
    fn spread(&mut self) -> Result<bool> {
        let family = &self.engine.family;
        // The labels are about this many edges apart on a sheet, and shorter ranges look like noise.
        let gap = (self.engine.graph.node_count() as f64 / self.data.nodes.len() as f64).sqrt();
        let first = (OCTAVE * (1 + gap.log2().round() as i32)).min(self.engine.longest_step);
        let mut untried: Vec<usize> = (0..family.len()).collect();
        while !untried.is_empty() {
            let mut plausible = Vec::from_iter(
                self.found()
                    .filter(|(_, profile)| profile.best >= self.best - SERIES_CUT),
            );
            plausible.sort_by(|a, b| b.1.best.total_cmp(&a.1.best));
            let next = plausible.iter().find_map(|&((parent, step), profile)| {
                let place = (untried.iter())
                    .position(|&other| family[parent].is_next_to(&family[other]))?;
                Some((place, step, profile.best_level))
            });
            let (place, step, level) = match next {
                Some(next) => next,
                None if plausible.is_empty() => (0, first, 0),
                None => break,
            };
            if self.engine.is_costly && self.profiles.len() >= MOST_COSTLY_KERNELS {
                return Ok(true);
            }
            let series = untried.remove(place);
            self.try_series(series, step, level)?;
            // A rough kernel may peak at the longest range, where a smooth one has false maxima.
            if step > first && !self.engine.is_costly {
                self.try_series(series, first, 0)?;
            }
        }
        Ok(false)
    }

    /// The best log posterior so far, and how far below it a model is still plausible.
    fn bar(&self) -> (f64, f64) {
        (
            self.best,
            if self.engine.is_costly {
                COSTLY_CUT
            } else {
                CUT
            },
        )
    }

    fn found(&self) -> impl Iterator<Item = ((usize, i32), &Profile)> {
        (self.profiles.iter()).filter_map(|(&key, profile)| Some((key, profile.as_ref()?)))
    }

    fn last_step(&self, series: usize) -> i32 {
        match self.engine.family[series].has_open_range() {
            true => self.engine.longest_step,
            false => 0,
        }
    }

    fn try_series(&mut self, series: usize, start: i32, mut level: i32) -> Result<()> {
        let mut start = start.min(self.last_step(series));
        // Rounding rules out long ranges first.
        while self.try_kernel(series, start, &mut level)?.is_none() && start > 0 {
            start -= OCTAVE;
        }
        climb(start, OCTAVE, self.bar(), |step| {
            self.try_kernel(series, step, &mut level)
        })
    }

    /// The kernel's best log posterior. `level` is the noise level to start from, and then its best.
    fn try_kernel(&mut self, series: usize, step: i32, level: &mut i32) -> Result<Option<f64>> {
        if !(0..=self.last_step(series)).contains(&step) {
            return Ok(None);
        }
        if !self.profiles.contains_key(&(series, step)) {
            let kernel = self.engine.family[series].kernel(step);
            let profile = match kernel.and_then(|kernel| self.profile(kernel, *level)) {
                Ok(profile) => Some(profile),
                Err(error) if error.is_rounding() => {
                    if matches!(error, FitError::Solver(ExactError::RangeTooLong { .. })) {
                        self.too_long.push((series, step));
                    }
                    self.last_failure = error;
                    None
                }
                Err(error) => return Err(error),
            };
            self.profiles.insert((series, step), profile);
            self.steps.advance(1)?;
        }
        Ok(self.profiles[&(series, step)].as_ref().map(|profile| {
            (*level, self.best) = (profile.best_level, self.best.max(profile.best));
            profile.best
        }))
    }

    fn profile(&self, kernel: Kernel, start: i32) -> Result<Profile> {
        let prior = self.engine.prior(&kernel)?;
        let observed = prior.at(&self.data.nodes, &self.data.repeats)?;
        let signal = observed.signal()?;
        if signal < LEAST_SIGNAL {
            return Err(FitError::Numerics(format!(
                "the kernel ({kernel}) is all but constant on the labelled nodes; use a shorter range"
            )));
        }
        let lowest = (LN_ODDS.0.max((LEAST_NOISE / signal).ln()) / self.spacing).ceil() as i32;
        let highest = (LN_ODDS.1 / self.spacing).floor() as i32;
        let mut levels = BTreeMap::new();
        let (best, mut cut) = self.bar();
        if self.data.total() < FEW_LABELS {
            cut += FEW_LABELS_CUT;
        }
        climb(start.clamp(lowest, highest), 1, (best, cut), |level| {
            if !(lowest..=highest).contains(&level) {
                return Ok(None);
            }
            self.steps.advance(0)?;
            match self.level(&observed, signal, f64::from(level) * self.spacing) {
                Ok(found) => Ok(Some(levels.entry(level).or_insert(found)[0])),
                Err(error) if error.is_rounding() => Ok(None),
                Err(error) => Err(error),
            }
        })?;
        let best = levels.iter().max_by(|a, b| a.1[0].total_cmp(&b.1[0]));
        let (&best_level, &[best, _]) = best.ok_or_else(FitError::singular)?;
        Ok(Profile {
            kernel,
            signal,
            levels,
            best_level,
            best,
        })
    }

    fn level(&self, observed: &Observed<'_>, signal: f64, ln_odds: f64) -> Result<[f64; 2]> {
        let given = observed.given(signal * ln_odds.exp())?;
        let likelihood = Regression::new(self.data, &given)?.likelihood;
        // The share ρ of noise has the density √(ρ (1 − ρ))/π in ln odds.
        let ln_prior = 0.5 * ln_odds - ln_odds.exp().ln_1p() - std::f64::consts::PI.ln();
        Ok([likelihood.ln() + ln_prior, likelihood.amplitude().ln()])
    }

    /// Tries the ranges at `distance` steps from each kernel that holds much of the posterior.
    fn refine(&mut self, distance: i32) -> Result<()> {
        let weight = |cells: &Vec<Cell>| ln_sum(cells.iter().map(|cell| cell.ln_weight));
        let weights = Vec::from_iter(
            self.cells()
                .iter()
                .map(|(&key, cells)| (key, weight(cells))),
        );
        let threshold = ln_sum(weights.iter().map(|kernel| kernel.1)) + COARSE_SHARE.ln();
        for ((series, step), _) in weights.into_iter().filter(|kernel| kernel.1 > threshold) {
            for step in [step - distance, step, step + distance] {
                let centre = self.found().filter(|(key, _)| key.0 == series);
                let centre = centre.min_by_key(|(key, _)| key.1.abs_diff(step));
                let mut level = centre.map_or(0, |(_, profile)| profile.best_level);
                self.try_kernel(series, step, &mut level)?;
            }
        }
        Ok(())
    }

    /// The models of each kernel, weighted by the stretch of ranges and noises that they stand for.
    fn cells(&self) -> BTreeMap<(usize, i32), Vec<Cell>> {
        let cells = |((series, step), profile): ((usize, i32), &Profile)| {
            let gap = |side: i32| {
                let is_tried = |gap: &i32| self.profiles.contains_key(&(series, step + side * gap));
                (1..OCTAVE).find(is_tried).unwrap_or(OCTAVE)
            };
            let ranges =
                0.5 * f64::from(gap(-1) + gap(1)) / f64::from(self.last_step(series) + OCTAVE);
            let noises = self.spacing / SUBDIVISIONS as f64;
            let ln_share = (ranges * noises / self.engine.family.len() as f64).ln();
            let cell = |(level, [ln_density, ln_amplitude]): (f64, [f64; 2])| Cell {
                series,
                kernel: profile.kernel,
                noise: profile.signal * (level * self.spacing).exp(),
                amplitude: ln_amplitude.exp(),
                ln_weight: ln_density + ln_share,
                ln_odds: level * self.spacing,
            };
            (
                (series, step),
                interpolate(&profile.levels).map(cell).collect(),
            )
        };
        self.found().map(cells).collect()
    }
}

/// The values at and between the levels, by the polynomial through the nearest four.
fn interpolate(levels: &BTreeMap<i32, [f64; 2]>) -> impl Iterator<Item = (f64, [f64; 2])> {
    let known = Vec::from_iter(
        levels
            .iter()
            .map(|(&level, &values)| (f64::from(level), values)),
    );
    (0..=(known.len() - 1) * SUBDIVISIONS).map(move |point| {
        let below = point / SUBDIVISIONS;
        let x = known[below].0 + (point % SUBDIVISIONS) as f64 / SUBDIVISIONS as f64;
        let first = below.saturating_sub(1).min(known.len().saturating_sub(4));
        let near = &known[first..known.len().min(first + 4)];
        let basis = |own: f64| {
            let others = near.iter().filter(|other| other.0 != own);
            others
                .map(|other| (x - other.0) / (own - other.0))
                .product::<f64>()
        };
        (
            x,
            [0, 1].map(|k| {
                near.iter()
                    .map(|(own, values)| basis(*own) * values[k])
                    .sum()
            }),
        )
    })
}
