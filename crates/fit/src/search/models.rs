//! The posterior over kernels and noise levels, as a weighted set of models.

use super::profile::Start;
use crate::likelihood::Setting;
use crate::statistics::ln_sum;
use gpcurves_model::Kernel;
use std::collections::BTreeMap;

/// Models differ by less the more labels there are, and each kernel costs more. So these numbers over
/// N of kernels, and of noises for each, are averaged, within these bounds.
const KERNELS: (usize, usize, usize) = (1000, 3, 12);
const NOISES: (usize, usize, usize) = (600, 1, 4);

/// A kernel in the family, and the best point of its profile.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub series: usize,
    /// The step of its range.
    pub step: i32,
    pub start: Start,
}

/// One model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell {
    pub place: Place,
    pub kernel: Kernel,
    pub setting: Setting,
    /// The logarithm of its prior probability times its likelihood.
    pub ln_weight: f64,
    /// A typical label's variance about the kernel's function, over that function's own.
    pub noise_to_signal: f64,
}

/// The plausible models.
pub(crate) struct Models {
    /// Those of each kernel, by rising noise. The kernels are in the order of their mean noise.
    kernels: Vec<Vec<Cell>>,
    /// The logarithm of the marginal likelihood of the whole family.
    pub ln_evidence: f64,
    /// Why plausible kernels could not be tried.
    pub notes: Vec<String>,
}

pub(super) fn ln_weight(cells: &[Cell]) -> f64 {
    ln_sum(cells.iter().map(|cell| cell.ln_weight))
}

/// The places of `count` even quantiles among items of these log weights.
pub(crate) fn quantiles(ln_weights: &[f64], count: usize) -> Vec<usize> {
    let (ln_total, mut places, mut below) = (ln_sum(ln_weights.iter().copied()), Vec::new(), 0.0);
    for (place, ln_weight) in ln_weights.iter().enumerate() {
        below += (ln_weight - ln_total).exp();
        while (places.len() as f64 + 0.5) < below * count as f64 {
            places.push(place);
        }
    }
    places
}

impl Models {
    pub(super) fn new(mut kernels: Vec<Vec<Cell>>, notes: Vec<String>) -> Self {
        let ln_noise = |cells: &[Cell]| -> f64 {
            let ln_total = ln_weight(cells);
            let weighted =
                |cell: &Cell| (cell.ln_weight - ln_total).exp() * cell.noise_to_signal.ln();
            cells.iter().map(weighted).sum()
        };
        kernels.sort_by(|a, b| ln_noise(a).total_cmp(&ln_noise(b)));
        let ln_evidence = ln_sum(kernels.iter().map(|cells| ln_weight(cells)));
        Self {
            kernels,
            ln_evidence,
            notes,
        }
    }

    pub fn kernels_tried(&self) -> usize {
        self.kernels.len()
    }

    /// Models of equal weight that stand for the posterior of a fit to this many labelled nodes, in
    /// groups that share a kernel. They lie at even quantiles of the noise, which matters most to the
    /// learning curve. The first group has the leading kernel.
    pub fn draws(&self, labelled: usize) -> Vec<Vec<Cell>> {
        let [kernels, noises] =
            [KERNELS, NOISES].map(|(at_one, least, most)| (at_one / labelled).clamp(least, most));
        let ln_weights = Vec::from_iter(self.kernels.iter().map(|cells| ln_weight(cells)));
        let mut drawn = quantiles(&ln_weights, kernels);
        let leader = self.leader().place;
        let is_leader = |k: &usize| {
            let place = self.kernels[*k][0].place;
            (place.series, place.step) == (leader.series, leader.step)
        };
        if !drawn.iter().any(is_leader) {
            let lightest = drawn
                .iter_mut()
                .min_by(|a, b| ln_weights[**a].total_cmp(&ln_weights[**b]));
            lightest
                .into_iter()
                .zip((0..ln_weights.len()).find(is_leader))
                .for_each(|(own, leader)| *own = leader);
        }
        drawn.sort_by_key(|k| (!is_leader(k), *k));
        let group = |same: &[usize]| {
            let cells = &self.kernels[same[0]];
            let ln_weights = Vec::from_iter(cells.iter().map(|cell| cell.ln_weight));
            Vec::from_iter(
                quantiles(&ln_weights, same.len() * noises)
                    .into_iter()
                    .map(|k| cells[k]),
            )
        };
        drawn.chunk_by(|a, b| a == b).map(group).collect()
    }

    /// For each series its probability and its most probable model, the likeliest series first.
    pub fn leaders(&self) -> Vec<(f64, Cell)> {
        let mut leaders = BTreeMap::new();
        for cell in self.kernels.iter().flatten() {
            let (share, best) = leaders.entry(cell.place.series).or_insert((0.0, *cell));
            *share += (cell.ln_weight - self.ln_evidence).exp();
            if cell.ln_weight > best.ln_weight {
                *best = *cell;
            }
        }
        let mut leaders: Vec<(f64, Cell)> = leaders.into_values().collect();
        leaders.sort_by(|a, b| b.0.total_cmp(&a.0));
        leaders
    }

    pub fn leader(&self) -> Cell {
        self.leaders()[0].1
    }
}
