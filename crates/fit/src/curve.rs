//! The learning curve that one model expects, as candidates are labelled in a random order.
//!
//! Every point is a mean over the same candidates, each given all labels so far but its own. So the
//! curve falls smoothly, and its end is the floor.

use crate::data::{Data, UNREACHED_VARIANCE};
use crate::engine::{Prior, lower_inverse, noisy_factor};
use crate::error::Result;
use crate::models::Cell;
use crate::progress::Steps;
use crate::regression::{Trend, label_variance};
use crate::statistics::mean;
use rand::Rng;

/// The variance of a new label, in units of α².
pub(crate) struct Curve {
    /// Its mean at the labelled nodes, each given the others.
    pub in_hand: f64,
    /// Its mean at the candidates, for each number of further labels.
    pub points: Vec<f64>,
}

/// The labelled nodes, and after them the candidates in the order in which they get a label.
pub(crate) struct Sequence<'a> {
    data: &'a Data,
    nodes: Vec<usize>,
    repeats: Vec<u32>,
}

/// The precision of each labelled node given the others, and the variance at each later node.
type Stage = (Vec<f64>, Vec<f64>);

impl<'a> Sequence<'a> {
    pub fn new(data: &'a Data, candidates: &[usize]) -> Self {
        Self {
            data,
            nodes: [&data.nodes, candidates].concat(),
            repeats: [data.repeats.clone(), vec![1; candidates.len()]].concat(),
        }
    }

    /// `further` are numbers of further labels, which rise from 0. `unreached` marks the nodes in
    /// components that have no label in hand.
    pub fn curve(
        &self,
        prior: &Prior<'_>,
        model: &Cell,
        unreached: &[bool],
        further: &[usize],
        steps: &Steps<'_>,
        rng: &mut dyn Rng,
    ) -> Result<Curve> {
        let (known, noise) = (self.data.nodes.len(), model.noise);
        let bounded = |(variance, &node): (f64, &usize)| match unreached[node] {
            true => variance.min(UNREACHED_VARIANCE / model.amplitude + noise),
            false => variance,
        };
        let nested = match prior.is_sparse() {
            true => None,
            false => Some(self.nested(prior, noise, known + further[further.len() - 1])?),
        };
        let (mut in_hand, mut points) = (f64::NAN, Vec::new());
        for &count in further {
            let (precisions, later) = match &nested {
                Some(stage) => stage(known + count)?,
                None => self.afresh(prior, noise, known + count, rng)?,
            };
            let variance = |i: usize| label_variance(precisions[i], self.repeats[i], noise);
            if count == 0 {
                in_hand = mean((0..known).map(variance));
            }
            let variances = (known..known + count).map(variance).chain(later);
            points.push(match self.nodes.len() > known {
                true => mean(variances.zip(&self.nodes[known..]).map(bounded)),
                false => in_hand,
            });
            steps.advance(1)?;
        }
        Ok(Curve { in_hand, points })
    }

    /// From a posterior of its own, given the first `size` nodes.
    fn afresh(
        &self,
        prior: &Prior<'_>,
        noise: f64,
        size: usize,
        rng: &mut dyn Rng,
    ) -> Result<Stage> {
        let (labelled, later) = self.nodes.split_at(size);
        let observed = prior.at(labelled, &self.repeats[..size])?;
        let (given, design) = (observed.given(noise)?, self.data.design_at(labelled));
        let weights = given.solve(design.as_ref())?;
        let trend = Trend::new(design.transpose() * &weights)?;
        let precisions = trend.precisions(&given.inverse_diagonal()?, weights.as_ref())?;
        let (smoothed, variances) = given.everywhere(design.as_ref(), rng)?;
        let doubts = trend.variances((&self.data.design - smoothed).as_ref());
        let later = later
            .iter()
            .map(|&node| variances[node] + doubts[node] + noise);
        Ok((precisions, later.collect()))
    }

    /// From one Cholesky factor L of the whole sequence, whose leading blocks, and those of its
    /// inverse, belong to every size up to `most`.
    fn nested(
        &self,
        prior: &Prior<'_>,
        noise: f64,
        most: usize,
    ) -> Result<impl Fn(usize) -> Result<Stage>> {
        let llt = noisy_factor(prior.block(&self.nodes)?, &self.repeats, noise)?;
        let inverse = lower_inverse(llt.L().get(..most, ..most));
        let mut whitened = self.data.design_at(&self.nodes);
        llt.L().solve_lower_triangular_in_place(whitened.as_mut());
        Ok(move |size: usize| {
            let (head, tail) = whitened.split_at_row(size);
            let trend = Trend::new(head.transpose() * head)?;
            let leading = inverse.get(..size, ..size);
            let diagonal =
                Vec::from_iter(leading.col_iter().map(|column| column.squared_norm_l2()));
            let precisions = trend.precisions(&diagonal, (leading.transpose() * head).as_ref())?;
            // The rest of L is the factor of the later labels' covariance, given the first ones.
            let rest = llt.L().get(size.., size..);
            let mut later = trend.variances((rest * tail).as_ref());
            for (k, column) in rest.col_iter().enumerate() {
                let entries = later[k..].iter_mut().zip(column.get(k..).iter());
                entries.for_each(|(variance, entry)| *variance += entry * entry);
            }
            Ok((precisions, later))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Engine;
    use crate::statistics::{Use, stream};
    use crate::{Covariate, Labels, ModelOptions};
    use gpcurves_graphs::Graph;
    use gpcurves_model::Kernel;

    #[test]
    fn one_factor_gives_what_a_posterior_for_each_size_does() {
        let edges = Vec::from_iter((0..28).flat_map(|i| [(i, (i + 1) % 28), (i, (i + 5) % 28)]));
        let graph = Graph::from_edges(30, &edges).unwrap();
        let mut labels = Labels::new(
            [0, 3, 3, 4, 9, 15, 22, 29]
                .into_iter()
                .zip((0..).map(f64::from)),
        );
        labels.covariates = vec![Covariate::new(
            "x",
            (0..30).map(|i| f64::from(i).sin()).collect(),
        )];
        let data = Data::new(&labels.values, &labels, 30, None).unwrap();
        let options = ModelOptions::default();
        let engine = Engine::new(&graph, &options).unwrap();
        let prior = engine.prior(&Kernel::diffusion(2.0).unwrap()).unwrap();
        let sequence = Sequence::new(&data, &[7, 28, 1, 20, 12]);
        let nested = sequence.nested(&prior, 0.2, 12).unwrap();
        for size in [7, 9, 12] {
            let slow = sequence
                .afresh(&prior, 0.2, size, &mut stream(1, Use::Order, 0))
                .unwrap();
            let fast = nested(size).unwrap();
            assert_eq!((fast.0.len(), fast.1.len()), (size, 12 - size));
            for (fast, slow) in [fast.0, fast.1]
                .concat()
                .iter()
                .zip([slow.0, slow.1].concat())
            {
                assert!(
                    (fast / slow - 1.0).abs() < 1e-10,
                    "{size}: {fast} and {slow}"
                );
            }
        }
    }
}
