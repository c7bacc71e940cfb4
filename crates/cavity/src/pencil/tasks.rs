//! Pencils for several tasks, with one border for each. `docs/tasks.md` derives them.
//!
//! Task t has its border at index 2t, so its data enter one pivot, as those of a single task do.

use super::{ALWAYS_EXACT, DegreeRange, Pencil};
use crate::CavityError;
use faer::Mat;
use gpcurves_model::{Kernel, Shape};

impl Pencil {
    /// Tasks on one graph, as sums of independent functions: task t has `factors[r][t]` of the rth.
    ///
    /// Each function is a copy of this pencil. A multiplier ties its border to that sum of the tasks'
    /// borders, so a singular covariance only needs fewer copies.
    pub fn for_tasks(&self, factors: &[Vec<f64>]) -> Self {
        let (count, size) = (factors[0].len(), self.size());
        let mut joint = self.with_borders(count, 2 * count + factors.len() * size);
        for (copy, factor) in factors.iter().enumerate() {
            // The copy's lone pivot pads a task's border, and the multiplier takes its place.
            let first = 2 * count + copy * size;
            joint.place(self, &|i| if i == 1 { 2 * copy + 1 } else { first + i });
            for (task, &loading) in factor.iter().enumerate() {
                joint.set_e(first + 1, 2 * task, -loading);
            }
            joint.set_e(first + 1, first, 1.0);
        }
        joint
    }

    /// A pencil of `kernel` in which its square root g appears twice, and whether each index is one
    /// of those that the white noise between the two enters by.
    pub fn with_root(
        kernel: &Kernel,
        degrees: DegreeRange,
        goal: f64,
    ) -> Result<(Self, Vec<bool>), CavityError> {
        if let shape @ Shape::Matern { smoothness, .. } = kernel.shape()
            && smoothness % 2.0 == 0.0
            && let Some(root) = Self::exact(shape)
        {
            // The middle of the chain has the one diagonal entry.
            let noise = (0..root.size()).map(|i| root.e[(i, i)] < 0.0).collect();
            return Ok((root, noise));
        }
        let root = match kernel.shape() {
            Shape::RandomWalk { p, a } if p.is_multiple_of(2) && p as usize <= 2 * ALWAYS_EXACT => {
                // The lone pivot is the middle of the walk. Its 1 is replaced by −1/(−1).
                let walk = Self::random_walk(p as usize, a);
                let mut root = walk.with_borders(1, walk.size() + 2);
                root.place(&walk, &|i| if i == 0 { 0 } else { i + 2 });
                root.set_e(3, 3, 0.0);
                root.set_e(2, 3, 1.0);
                root.set_e(2, 2, -1.0);
                let noise = (0..root.size())
                    .map(|i| i == 2 || p == 0 && i == 0)
                    .collect();
                return Ok((root, noise));
            }
            Shape::RandomWalk { p, .. } if p as usize <= 2 * ALWAYS_EXACT => {
                return Err(CavityError::unsupported(
                    "a short walk of odd length has no rational square root, which the cavity \
                     method needs on an evolving graph; use an even p",
                ));
            }
            Shape::Custom(_) => {
                return Err(CavityError::unsupported(
                    "the cavity method does not support a kernel of one's own on an evolving graph",
                ));
            }
            _ => Self::fit(kernel, degrees, goal)?,
        };
        let noise = (0..root.size()).map(|i| i % 2 == 0).collect();
        Ok((root, noise))
    }

    /// Tasks on graphs of their own: a copy of [`Pencil::with_root`] for each, with correlated noise.
    pub fn for_graphs(&self, noise: &[bool], covariance: &Mat<f64>) -> Self {
        let (count, inner) = (covariance.nrows(), self.size() - 2);
        let mut joint = self.with_borders(count, count * self.size());
        let at = |task: usize, i: usize| match i {
            0 | 1 => 2 * task + i,
            _ => 2 * count + task * inner + i - 2,
        };
        let noisy = || (0..self.size()).filter(|&i| noise[i]);
        for s in 0..count {
            joint.place(self, &|i| at(s, i));
            (0..self.size()).for_each(|i| joint.graphs[at(s, i)] = s);
            for (t, i) in (0..s).flat_map(|t| noisy().map(move |i| (t, i))) {
                for j in noisy() {
                    joint.set_e(at(s, i), at(t, j), covariance[(s, t)] * self.e[(i, j)]);
                }
            }
        }
        joint
    }

    /// An empty pencil of `size` indices in this one's units, with `count` padded borders.
    fn with_borders(&self, count: usize, size: usize) -> Self {
        let mut joint = Self {
            ln_scale: self.ln_scale,
            fitted: self.fitted,
            borders: count,
            ..Self::zero(size - 2)
        };
        (0..count).for_each(|task| joint.set_e(2 * task + 1, 2 * task + 1, 1.0));
        joint
    }

    /// Copies `part`, with its index i at `at(i)`.
    fn place(&mut self, part: &Self, at: &dyn Fn(usize) -> usize) {
        for i in 0..part.size() {
            (0..=i).for_each(|j| self.set_e(at(i), at(j), part.e[(i, j)]));
            self.f[at(i)] = part.f[i].map(|(j, value)| (at(j), value));
        }
    }
}
