//! The search for the plausible kernels, with the sites held fixed.
//!
//! A priori every series of kernels is as likely as any other, and the logarithm of its range is
//! uniform. The search spreads from the best series to their neighbours, and along each to longer and
//! shorter ranges, until what borders on the untried holds little of the posterior.

mod models;
mod profile;

pub(crate) use models::{Cell, Models, Place, quantiles};
pub(crate) use profile::{Profile, Start, ln_prior_of_variance};

use crate::distances::spacing;
use crate::engine::{Priors, side_by_side};
use crate::error::{FitError, Result};
use crate::family::{OCTAVE, step_of};
use crate::likelihood::Observations;
use crate::progress::{Stage, Steps};
use crate::statistics::ln_sum;
use gpcurves_exact::Workload;
use gpcurves_model::Kernel;
use models::ln_weight;
use std::collections::BTreeMap;

/// The search ends when the series that have untried neighbours hold less than this together.
const LEFT_OVER: f64 = 0.01;
/// A range is not tried if its log posterior is bound to lie this far below the best: 1 to 55.
const CUT: f64 = 4.0;
/// A kernel with more than this share of the posterior has the ranges beside it filled in.
const COARSE_SHARE: f64 = 0.3;
/// A kernel is made accurate enough for a noise this many times less than its neighbour's best.
const NOISE_MARGIN: f64 = 10.0;
/// The last resort: a kernel is passed over, with a note, if by its count of operations it takes more
/// than this many seconds, and this many times as long as the first one.
const UNAFFORDABLE: (f64, f64) = (120.0, 20.0);

/// What came of trying a kernel.
type Outcome = std::result::Result<(Kernel, Profile), FitError>;

/// How far to search.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    /// The range and the noise of the series that the search starts in.
    Series,
    Family,
}

struct Search<'a> {
    priors: &'a Priors<'a>,
    observations: &'a Observations<'a>,
    steps: Steps<'a>,
    /// The step of about twice the labels' spacing. Much shorter ranges look like noise.
    natural_step: i32,
    most_seconds: f64,
    /// By series and step of the range.
    tried: BTreeMap<(usize, i32), Outcome>,
    best: f64,
}

/// Searches from `from`, or else from the roughest kernel.
pub(crate) fn search(
    priors: &Priors<'_>,
    observations: &Observations<'_>,
    from: Option<Place>,
    extent: Extent,
) -> Result<Models> {
    let engine = priors.engine;
    let mut search = Search {
        priors,
        observations,
        steps: engine.steps(Stage::Search, None)?,
        natural_step: step_of(2.0 * spacing(engine.graph, &observations.data.nodes)),
        most_seconds: f64::INFINITY,
        tried: BTreeMap::new(),
        best: f64::NEG_INFINITY,
    };
    search.most_seconds = UNAFFORDABLE
        .0
        .max(UNAFFORDABLE.1 * search.seconds(search.natural(0)));
    let first = match from {
        Some(place) => Place {
            step: place.step - place.step % OCTAVE,
            ..place
        },
        None => search.first_shape()?,
    };
    search.try_series(&[first])?;
    while let Some(next) = search.next_series(extent) {
        search.try_series(&next)?;
    }
    if search.best == f64::NEG_INFINITY {
        let failure = search.tried.into_values().find_map(Outcome::err);
        let failure = failure.unwrap_or_else(FitError::singular);
        return Err(engine.odd_weights().map_or(failure, FitError::Input));
    }
    if extent == Extent::Family {
        search.refine(OCTAVE / 2)?;
        search.refine(OCTAVE / 4)?;
    }
    Ok(Models::new(search.cells(), search.notes()))
}

impl Search<'_> {
    fn last_step(&self, series: usize) -> i32 {
        let engine = self.priors.engine;
        engine.longest_step * i32::from(engine.family[series].has_open_range())
    }

    fn natural(&self, series: usize) -> Place {
        let (step, start) = (
            self.natural_step.min(self.last_step(series)),
            Start::default(),
        );
        Place {
            series,
            step,
            start,
        }
    }

    fn workload(&self, start: Start) -> Workload {
        Workload::likelihood(start.noise_to_signal(self.observations) / NOISE_MARGIN)
    }

    /// The rough time of a kernel, or 0 if it will be refused.
    fn seconds(&self, place: Place) -> f64 {
        let kernel = self.priors.engine.family[place.series].kernel(place.step);
        let cost = |kernel| {
            self.priors
                .of(place.series)
                .cost(&kernel, &self.workload(place.start))
                .ok()
        };
        kernel
            .ok()
            .and_then(cost)
            .map_or(0.0, |(_, cost)| cost.seconds)
    }

    fn try_kernel(&self, place: Place, bar: f64) -> Result<Outcome> {
        let profile = || {
            let kernel = self.priors.engine.family[place.series].kernel(place.step)?;
            if self.seconds(place) > self.most_seconds {
                return Err(FitError::Numerics(
                    "it would take too long on this graph".into(),
                ));
            }
            let mut start = place.start;
            loop {
                let workload = self.workload(start);
                let prior = self.priors.prior(place.series, &kernel, &workload)?;
                let profile = Profile::new(Some(&prior), self.observations, start, bar)?;
                if profile.peak.noise_to_signal(self.observations) >= workload.noise {
                    return Ok((kernel, profile));
                }
                start = profile.peak;
            }
        };
        let outcome = profile();
        self.steps.advance(1)?;
        match outcome {
            Err(error) if !error.is_rounding() => Err(error),
            outcome => Ok(outcome),
        }
    }

    fn record(&mut self, key: (usize, i32), outcome: Outcome) {
        self.best = (outcome.iter()).fold(self.best, |best, found| best.max(found.1.best));
        self.tried.insert(key, outcome);
    }

    /// The kernels of `series` that could be computed, by step.
    fn found(&self, series: usize) -> impl Iterator<Item = (Place, f64)> {
        let tried = self.tried.range((series, 0)..=(series, i32::MAX));
        tried.filter_map(|(&(series, step), outcome)| {
            let (_, profile) = outcome.as_ref().ok()?;
            Some((
                Place {
                    series,
                    step,
                    start: profile.peak,
                },
                profile.best,
            ))
        })
    }

    fn peak(&self, series: usize) -> Option<(Place, f64)> {
        self.found(series).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Goes from rough to smooth shapes at the natural range while that helps. It spares a poor shape
    /// the long ranges, which cost most.
    fn first_shape(&mut self) -> Result<Place> {
        let (family, mut best) = (&self.priors.engine.family, self.natural(0));
        let mut place = best;
        loop {
            let (bar, outcome) = (self.best, self.try_kernel(place, self.best)?);
            self.record((place.series, place.step), outcome);
            match self.peak(place.series) {
                Some((peak, value)) if value > bar => best = peak,
                _ => return Ok(best),
            }
            let own = &family[place.series];
            let smoother = family
                .iter()
                .position(|other| other.shape > own.shape && other.is_next_to(own));
            let Some(series) = smoother.filter(|_| own.has_open_range()) else {
                return Ok(best);
            };
            place = Place { series, ..best };
        }
    }

    /// Follows the range of each of these series, side by side.
    fn try_series(&mut self, starts: &[Place]) -> Result<()> {
        let mut wanted = starts.to_vec();
        wanted.retain(|place| !self.tried.contains_key(&(place.series, place.step)));
        loop {
            self.try_kernels(&wanted)?;
            wanted = starts
                .iter()
                .filter_map(|&start| self.next_range(start))
                .collect();
            wanted.dedup_by_key(|place| place.series);
            if wanted.is_empty() {
                return Ok(());
            }
        }
    }

    fn try_kernels(&mut self, places: &[Place]) -> Result<()> {
        let bytes = |place: &Place| {
            let kernel = self.priors.engine.family[place.series]
                .kernel(place.step)
                .ok()?;
            Some(
                self.priors
                    .bytes(place.series, &kernel, &self.workload(place.start)),
            )
        };
        let bytes = places.iter().filter_map(bytes).fold(0.0, f64::max);
        let outcomes = side_by_side(places, bytes, |&place| self.try_kernel(place, self.best))?;
        (places.iter().zip(outcomes))
            .for_each(|(place, own)| self.record((place.series, place.step), own));
        Ok(())
    }

    /// The next range worth trying in the series of `start`.
    ///
    /// The log posterior is about concave in the logarithm of the range. So a line through the last
    /// two ranges bounds those beyond, and a side is done when that line stays far below the best.
    fn next_range(&self, start: Place) -> Option<Place> {
        let last = self.last_step(start.series);
        let is_new = |place: &Place| {
            (0..=last).contains(&place.step)
                && !self.tried.contains_key(&(place.series, place.step))
        };
        let Some((peak, _)) = self.peak(start.series) else {
            // Rounding rules out long ranges first.
            let shorter = (0..=start.step).rev().step_by(OCTAVE as usize);
            return shorter.map(|step| Place { step, ..start }).find(is_new);
        };
        let found = BTreeMap::from_iter(self.found(start.series).map(|own| (own.0.step, own)));
        [-OCTAVE, OCTAVE].into_iter().find_map(|side| {
            let onward = (0..).map_while(|k| found.get(&(peak.step + k * side)));
            let &(end, value) = onward.last()?;
            let left = f64::from((if side < 0 { end.step } else { last - end.step }) / OCTAVE);
            let bound = found
                .get(&(end.step - side))
                .map_or(f64::INFINITY, |inner| match value - inner.1 {
                    rise if rise > 0.0 => value + rise * left,
                    // A tail flattens towards the evidence of noise alone.
                    fall => value + 0.5 * fall,
                });
            Some(Place {
                step: end.step + side,
                ..end
            })
            .filter(|next| is_new(next) && bound >= self.best - CUT)
        })
    }

    /// The untried neighbours of the likeliest series that has any: first those of another shape.
    fn next_series(&self, extent: Extent) -> Option<Vec<Place>> {
        let family = &self.priors.engine.family;
        let is_done = |series: usize| {
            let is_begun = self
                .tried
                .range((series, 0)..=(series, i32::MAX))
                .next()
                .is_some();
            is_begun
                && self
                    .next_range(Place {
                        step: 0,
                        ..self.natural(series)
                    })
                    .is_none()
        };
        let open = Vec::from_iter((0..family.len()).filter(|&series| !is_done(series)));
        if self.best == f64::NEG_INFINITY {
            return open.first().map(|&series| vec![self.natural(series)]);
        }
        if extent == Extent::Series {
            return None;
        }
        let neighbours = |series: usize| {
            Vec::from_iter(
                open.iter()
                    .copied()
                    .filter(|&other| family[series].is_next_to(&family[other])),
            )
        };
        let mut border = Models::new(self.cells(), Vec::new()).leaders();
        border.retain(|(_, cell)| !neighbours(cell.place.series).is_empty());
        if border.iter().map(|own| own.0).sum::<f64>() < LEFT_OVER {
            return None;
        }
        let parent = border[0].1.place;
        let (shape, mut next) = (family[parent.series].shape, neighbours(parent.series));
        if next.iter().any(|&series| family[series].shape != shape) {
            next.retain(|&series| family[series].shape != shape);
        }
        // The posterior may have one peak near the labels' spacing and another at a long range, so both
        // are tried. But a rough kernel may peak at the longest range, where a smoother one is constant.
        let starts = |series: usize| {
            let near = parent.step.min(self.natural(series).step);
            let far = parent.step.min(self.last_step(series));
            let has_far = far > near && family[series].shape <= shape;
            let steps = [near].into_iter().chain(has_far.then_some(far));
            steps.map(move |step| Place {
                series,
                step,
                ..parent
            })
        };
        Some(next.into_iter().flat_map(starts).collect())
    }

    /// Tries the ranges at `distance` steps from each kernel that holds much of the posterior.
    fn refine(&mut self, distance: i32) -> Result<()> {
        let kernels = self.cells();
        let threshold = ln_sum(kernels.iter().map(|cells| ln_weight(cells))) + COARSE_SHARE.ln();
        let heavy = kernels.iter().filter(|cells| ln_weight(cells) > threshold);
        let beside = heavy.flat_map(|cells| {
            let place = cells[0].place;
            [-distance, distance].map(|side| ((place.series, place.step + side), place.start))
        });
        let places =
            BTreeMap::from_iter(beside)
                .into_iter()
                .filter_map(|((series, step), start)| {
                    let is_new = (0..=self.last_step(series)).contains(&step)
                        && !self.tried.contains_key(&(series, step));
                    is_new.then_some(Place {
                        series,
                        step,
                        start,
                    })
                });
        self.try_kernels(&Vec::from_iter(places))
    }

    /// The models of each kernel, weighted by the stretch of ranges and noises that they stand for.
    fn cells(&self) -> Vec<Vec<Cell>> {
        let cells = |(&(series, step), outcome): (&(usize, i32), &Outcome)| {
            let (kernel, profile) = outcome.as_ref().ok()?;
            let gap = |side: i32| {
                let is_tried = |gap: &i32| self.tried.contains_key(&(series, step + side * gap));
                (1..OCTAVE).find(is_tried).unwrap_or(OCTAVE)
            };
            let ranges =
                0.5 * f64::from(gap(-1) + gap(1)) / f64::from(self.last_step(series) + OCTAVE);
            let ln_share = (ranges / self.priors.engine.family.len() as f64).ln();
            let cell = |(setting, ln_mass)| Cell {
                place: Place {
                    series,
                    step,
                    start: profile.peak,
                },
                kernel: *kernel,
                setting,
                ln_weight: ln_mass + ln_share,
                noise_to_signal: self.observations.new_variance(setting) / profile.signal,
            };
            Some(profile.settings().into_iter().map(cell).collect())
        };
        self.tried.iter().filter_map(cells).collect()
    }

    /// Says so, if a kernel next to the best one could not be tried.
    fn notes(&self) -> Vec<String> {
        let family = &self.priors.engine.family;
        let is_best = |own: &(Place, f64)| own.1 >= self.best;
        let best = (0..family.len()).find_map(|series| self.peak(series).filter(is_best));
        let note = |(&(series, step), outcome): (&(usize, i32), &Outcome)| {
            let (best, _) = best?;
            let is_beside = match series == best.series {
                true => step == best.step + OCTAVE,
                false => {
                    family[series].is_next_to(&family[best.series]) && self.peak(series).is_none()
                }
            };
            let (why, kernel) = (outcome.as_ref().err()?, family[series].kernel(step).ok()?);
            is_beside
                .then(|| format!("a kernel next to the best one was not tried ({kernel}): {why}"))
        };
        self.tried.iter().rev().filter_map(note).take(1).collect()
    }
}
