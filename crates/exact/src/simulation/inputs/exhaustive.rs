//! Every data set of a fixed total, for graphs that have so few that sampling is pointless.

use super::Inputs;
use gpcurves_model::Sampling;

impl Inputs {
    /// A data set is a choice of N among these many slots. For `distinct` they are the open nodes.
    /// For `fixed` the k-th choice, less k, is an open node, so that nodes can repeat.
    fn slots(&self) -> usize {
        match self.sampling {
            Sampling::Distinct => self.open,
            _ => self.open + self.total - 1,
        }
    }

    /// The number of different data sets, which may be infinite.
    pub(crate) fn data_set_count(&self) -> f64 {
        if self.is_poisson() {
            return f64::INFINITY;
        }
        let slots = self.slots();
        let ratio = |k: usize| (slots - k) as f64 / (k + 1) as f64;
        let ratios = (0..self.total.min(slots - self.total)).map(ratio);
        ratios.product::<f64>().round()
    }

    /// Each data set, with its probability.
    pub(crate) fn data_sets(&self) -> impl Iterator<Item = (Vec<u32>, f64)> {
        let (total, slots, count) = (self.total, self.slots(), self.data_set_count());
        let open = Vec::from_iter((0..self.nodes as u32).filter(|&node| self.is_open(node)));
        let next = move |chosen: &Vec<usize>| {
            let last = (0..total).rfind(|&k| chosen[k] < slots - total + k)?;
            let kept = chosen[..last].iter().copied();
            Some(kept.chain(chosen[last] + 1..).take(total).collect())
        };
        let repeats = self.sampling != Sampling::Distinct;
        std::iter::successors(Some((0..total).collect()), next).map(move |chosen| {
            // The multinomial probability N! Π (r_i/V)^n_i / n_i!, one example at a time.
            let (mut counts, mut ln_chance) = (self.in_hand(), 0.0);
            for (k, slot) in chosen.into_iter().enumerate() {
                let node = open[slot - k * usize::from(repeats)];
                let count = &mut counts[node as usize];
                ln_chance += self.relative_rate(node).ln();
                *count += 1;
                ln_chance += ((k + 1) as f64 / (self.open as f64 * f64::from(*count))).ln();
            }
            (
                counts,
                if repeats {
                    ln_chance.exp()
                } else {
                    1.0 / count
                },
            )
        })
    }
}
