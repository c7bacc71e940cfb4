//! The examples on a random tree, whose rate and weight may follow a node's degree.

use crate::examples::Counts;
use crate::uneven::{self, Class, Classes};
use gpcurves_model::{NodeWeights, Nu, Problem};

/// The laws of the counts.
pub(crate) struct Examples {
    /// That of a node at the mean rate.
    pub(super) usual: Counts,
    pub(super) by_degree: Option<ByDegree>,
}

pub(super) struct ByDegree {
    /// Rising from 0.
    degrees: Vec<usize>,
    pub classes: Classes,
    /// The share of the measure that nodes without an edge have.
    pub isolated: f64,
    /// The other degrees, with their relative shares.
    pub measured: Vec<(usize, f64)>,
}

impl Examples {
    /// The same `counts` at every node.
    pub fn even(counts: Counts) -> Self {
        Self {
            usual: counts,
            by_degree: None,
        }
    }

    /// Those of `problem` at `nu`, where `isolated` nodes and the degrees of `law` make up the tree.
    pub(super) fn new(
        usual: Counts,
        problem: &Problem,
        nu: Nu,
        (isolated, law): (f64, &[(usize, f64)]),
    ) -> Self {
        if problem.treats_nodes_alike() {
            return Self::even(usual);
        }
        let (sampling, measure) = (problem.sampling(), problem.measure());
        let (degrees, masses): (Vec<usize>, Vec<f64>) =
            [(0, isolated)].iter().chain(law).copied().unzip();
        let on_degrees = |weights: &NodeWeights| {
            weights.with_degrees(
                problem.graphs(),
                degrees.iter().map(|&degree| degree as f64),
            )
        };
        let mut means = on_degrees(problem.inputs());
        uneven::normalise(&mut means, &masses);
        means.iter_mut().for_each(|mean| *mean *= nu.get());

        let weights = on_degrees(measure.weights(problem.inputs()));
        let ln_chance = |(&mean, mass): (&f64, &f64)| {
            measure.ln_chance(uneven::ln_empty(sampling, mean)) + mass.ln()
        };
        let ln_chances = Vec::from_iter(means.iter().zip(&masses).map(ln_chance));
        let shares = |from: usize| {
            uneven::shares(
                &weights[from..],
                &ln_chances[from..],
                &vec![1.0; degrees.len()],
            )
        };
        let (all, connected) = (shares(0), shares(1));
        let measured = degrees[1..].iter().copied().zip(connected);
        let by_degree = ByDegree {
            classes: Classes::new(sampling, measure, &means),
            isolated: all[0] / all.iter().sum::<f64>(),
            measured: measured.filter(|entry| entry.1 > 0.0).collect(),
            degrees,
        };
        Self {
            usual,
            by_degree: Some(by_degree),
        }
    }
}

impl ByDegree {
    /// The place of a degree's class.
    #[inline]
    pub fn place(&self, degree: u32) -> usize {
        self.classes.places[self.degrees.partition_point(|&own| own < degree as usize)]
    }

    pub fn of(&self, degree: u32) -> &Class {
        &self.classes.classes[self.place(degree)]
    }
}
