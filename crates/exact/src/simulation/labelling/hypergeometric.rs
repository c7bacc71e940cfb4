//! How many of the labels fall in one group of the candidates.

/// Chances below this share of the largest are left out.
const NEGLIGIBLE: f64 = 1e-17;

/// The law of the labels among `group` of `all` candidates, when `labels` different ones get one.
pub(super) struct Hypergeometric {
    /// The smallest number that is kept.
    pub least: usize,
    /// The chance of each number from there on.
    pub chances: Vec<f64>,
}

impl Hypergeometric {
    pub fn new(all: usize, group: usize, labels: usize) -> Self {
        let (lowest, highest) = ((labels + group).saturating_sub(all), labels.min(group));
        let mode = ((labels + 1) as f64 * (group + 1) as f64 / (all + 2) as f64) as usize;
        let mode = mode.clamp(lowest, highest);
        // P(k + 1)/P(k).
        let ratio = |k: usize| {
            (group - k) as f64 * (labels - k) as f64
                / ((k + 1) as f64 * (all + k + 1 - group - labels) as f64)
        };
        let tail = |ratios: &mut dyn Iterator<Item = f64>| -> Vec<f64> {
            let products = ratios.scan(1.0, |chance, ratio| {
                *chance *= ratio;
                Some(*chance)
            });
            products.take_while(|&chance| chance > NEGLIGIBLE).collect()
        };
        let mut chances = tail(&mut (lowest..mode).rev().map(|k| ratio(k).recip()));
        let least = mode - chances.len();
        chances.reverse();
        chances.push(1.0);
        chances.extend(tail(&mut (mode..highest).map(ratio)));
        let total: f64 = chances.iter().sum();
        chances.iter_mut().for_each(|chance| *chance /= total);
        Self { least, chances }
    }

    /// The largest number that is kept.
    pub fn most(&self) -> usize {
        self.least + self.chances.len() - 1
    }

    /// The mean of `values[k]`. The last value stands for any beyond it.
    pub fn mean(&self, values: &[f64]) -> f64 {
        let terms = self.chances.iter().zip(self.least..);
        terms
            .map(|(chance, k)| chance * values[k.min(values.len() - 1)])
            .sum()
    }
}
