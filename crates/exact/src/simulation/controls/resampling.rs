//! Control variates from redrawing one node's count.
//!
//! Under Poisson sampling, let g_i be a function of node i's held-out variance, and E_j the average
//! over the count of another node j. Then h (E_j g_i − g_i) has mean zero for any h that does not
//! depend on that count. Summed over j, it is −k times each part of g_i in which k counts interact,
//! so it follows the error far beyond the first order. Changing a count is an update of rank one,
//! which needs only the posterior covariance of the pair.

use crate::posterior::{Columns, HeldOut};
use crate::simulation::inputs::CountLaw;
use faer::Mat;
use std::array::from_fn;

/// Below this noise, the update that removes an example can lose too many digits.
pub(crate) const LOWEST_NOISE: f64 = 1e-6;
/// Counts fall into classes: 0, and thirds of the other counts' law. Each acts as its mean count.
const CLASSES: usize = 4;

/// For g the error, and then for g = v_i: the sums with h = 1, with h the pair's squared prior
/// correlation, and with h = ln v_j.
pub(crate) type Moves = [f64; 6];

/// Two nodes, and their squared prior correlation.
pub(crate) type Pair = (u32, u32, f64);

/// The law of one count, coarsened.
struct Classes {
    /// The least count of each class.
    starts: [f64; CLASSES],
    chances: [f64; CLASSES],
    means: [f64; CLASSES],
}

impl Classes {
    fn new(law: &CountLaw) -> Self {
        let mut occupied = law.occupied.clone();
        occupied.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut starts, mut chances, mut sums) =
            ([f64::INFINITY; CLASSES], [0.0; CLASSES], [0.0; CLASSES]);
        (starts[0], chances[0]) = (0.0, law.empty);
        let mut below = 0.0;
        for (count, chance) in occupied {
            let class = (1 + ((CLASSES - 1) as f64 * below) as usize).min(CLASSES - 1);
            starts[class] = starts[class].min(count);
            chances[class] += chance;
            sums[class] += chance * count;
            below += chance / (1.0 - law.empty);
        }
        let means = from_fn(|c| sums[c] / chances[c].max(f64::MIN_POSITIVE));
        Self {
            starts,
            chances,
            means,
        }
    }

    /// The weights of the classes in E_j g − g, for a node j with this count.
    fn contrast(&self, count: f64) -> [f64; CLASSES] {
        let own = self.starts.iter().rposition(|&start| start <= count);
        from_fn(|c| self.chances[c] - f64::from(own == Some(c)))
    }
}

struct Node {
    /// 1/v, from the other nodes' examples, and n/σ², from its own.
    others: f64,
    own: f64,
    prior_precision: f64,
    ln_variance: f64,
    contrast: [f64; CLASSES],
}

/// One data set on one component, solved at one noise level.
pub(crate) struct Solved<'a> {
    pub prior: &'a Mat<f64>,
    pub counts: &'a [u32],
    pub noise: f64,
    pub columns: &'a Columns,
    pub held: &'a [HeldOut],
}

impl Solved<'_> {
    /// Adds the controls for redrawing either node of each pair from `law`.
    pub fn add_moves(&self, pairs: &[Pair], law: &CountLaw, moves: &mut Moves) {
        let classes = Classes::new(law);
        let precisions = classes.means.map(|count| count / self.noise);
        // The precision of its own that gives a well-known node the mean variance of observed ones.
        let inverse_count = law.mean(|n| if n > 0.0 { 1.0 / n } else { 0.0 });
        let typical = (1.0 - law.empty) / (inverse_count * self.noise);
        let node = |(i, held): (usize, &HeldOut)| {
            let (prior, count) = (self.prior[(i, i)].max(1e-100), f64::from(self.counts[i]));
            let variance = held.variance.max(f64::EPSILON * prior);
            Node {
                others: variance.recip(),
                own: count / self.noise,
                prior_precision: prior.recip(),
                ln_variance: variance.ln(),
                contrast: classes.contrast(count),
            }
        };
        let nodes: Vec<Node> = self.held.iter().enumerate().map(node).collect();
        let places = pairs.iter().map(|&(i, j, _)| (i as usize, j as usize));
        let covariances = (self.columns).covariances(self.prior, self.counts, self.noise, places);
        for (&(a, b, correlation), covariance) in pairs.iter().zip(covariances) {
            let (a, b) = (&nodes[a as usize], &nodes[b as usize]);
            let r = (covariance.powi(2) * (a.others + a.own) * (b.others + b.own)).min(1.0);
            for (i, j) in [(a, b), (b, a)] {
                // 1/v_i, if j's own precision were w: from the pair's 2 × 2 posterior precision.
                let changed = precisions.map(|w| {
                    let change = r * (i.others + i.own) * (w - j.own);
                    let pivot = j.others + r * j.own + (1.0 - r) * w;
                    (i.others + change / pivot).max(i.prior_precision)
                });
                let mean = |own: f64| {
                    let terms: [f64; CLASSES] = from_fn(|c| j.contrast[c] / (changed[c] + own));
                    terms.iter().sum::<f64>()
                };
                let empty = mean(0.0);
                let error = law.empty * empty + (1.0 - law.empty) * mean(typical);
                for (k, h) in [1.0, correlation, j.ln_variance].into_iter().enumerate() {
                    moves[k] += h * error;
                    moves[3 + k] += h * empty;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::posterior::{Level, TrueFunction, held_out};

    /// The twin solves the data set anew for each count of j.
    #[test]
    fn updates_equal_solving_again_and_have_mean_zero() {
        let prior = Mat::from_fn(21, 21, |i, j| {
            ((1 + i) as f64 * (1 + j) as f64).sqrt() * 0.8f64.powi(i.abs_diff(j) as i32)
        });
        // Each count is a class of its own.
        let occupied = vec![(2.0, 0.2), (1.0, 0.25), (5.0, 0.15)];
        let law = CountLaw {
            empty: 0.4,
            ln_empty: 0.4f64.ln(),
            observed: 0.6,
            occupied,
        };
        for (noise, tolerance) in [(0.1, 1e-11), (LOWEST_NOISE, 1e-6)] {
            let (level, truth) = (Level::matched(noise), &TrueFunction::Student);
            let mut mean = [0.0; 6];
            let each = || law.occupied.iter().copied().chain([(0.0, law.empty)]);
            for ((n, p), (m, q)) in each().flat_map(|a| each().map(move |b| (a, b))) {
                let mut counts: Vec<u32> = (0..21).map(|i| i % 3).collect();
                (counts[2], counts[3]) = (n as u32, m as u32);
                let variance = |i: usize, j: usize, count: f64| {
                    let mut counts = counts.clone();
                    counts[j] = count as u32;
                    held_out(&prior, truth, &counts, level).unwrap()[i].variance
                };
                let term = |i, j, now| law.mean(|new| variance(i, j, new)) - variance(i, j, now);
                let solved = Solved {
                    prior: &prior,
                    counts: &counts,
                    noise,
                    columns: &Columns::new(&prior, &counts, noise, true).unwrap(),
                    held: &held_out(&prior, truth, &counts, level).unwrap(),
                };
                let mut moves = [0.0; 6];
                solved.add_moves(&[(2, 3, 0.5)], &law, &mut moves);
                let expected = term(2, 3, m) + term(3, 2, n);
                assert!(
                    (moves[3] - expected).abs() < tolerance,
                    "{moves:?}, {expected}"
                );
                mean = from_fn(|k| mean[k] + p * q * moves[k]);
            }
            assert!(mean.iter().all(|x| x.abs() < tolerance), "{mean:?}");
        }
    }
}
