//! The posterior over kernels and noise levels, as a weighted set of models.

use gpcurves_model::Kernel;
use std::collections::BTreeMap;

/// One model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell {
    /// Its place in the engine's family.
    pub series: usize,
    pub kernel: Kernel,
    /// g.
    pub noise: f64,
    /// α².
    pub amplitude: f64,
    /// The logarithm of its prior probability times its likelihood.
    pub ln_weight: f64,
    /// The logarithm of the noise over the signal among the labelled nodes.
    pub ln_odds: f64,
}

/// The plausible models, by rising share of noise.
pub(crate) struct Models {
    pub cells: Vec<Cell>,
    /// The logarithm of the marginal likelihood of the whole family.
    pub ln_evidence: f64,
    pub kernels_tried: usize,
    /// Whether plausible series were left untried for want of time.
    pub was_cut_short: bool,
    /// Whether the next longer range after the best was beyond the sparse solver's accuracy.
    pub is_at_limit: bool,
}

impl Models {
    /// `count` models of equal weight that stand for the posterior. They lie at even quantiles of
    /// the noise's share, which matters most to the learning curve.
    pub fn draws(&self, count: usize) -> Vec<Cell> {
        let (mut draws, mut below) = (Vec::new(), 0.0);
        for cell in &self.cells {
            below += (cell.ln_weight - self.ln_evidence).exp();
            while (draws.len() as f64 + 0.5) < below * count as f64 {
                draws.push(*cell);
            }
        }
        draws
    }

    /// For each series its probability and its most probable model, the likeliest series first.
    pub fn leaders(&self) -> Vec<(f64, Cell)> {
        let mut leaders = BTreeMap::new();
        for cell in &self.cells {
            let (share, best) = leaders.entry(cell.series).or_insert((0.0, *cell));
            *share += (cell.ln_weight - self.ln_evidence).exp();
            if cell.ln_weight > best.ln_weight {
                *best = *cell;
            }
        }
        let mut leaders: Vec<(f64, Cell)> = leaders.into_values().collect();
        leaders.sort_by(|a, b| b.0.total_cmp(&a.0));
        leaders
    }
}
