//! Where examples fall, and where the error is measured.

use crate::error::within;
use crate::{Graphs, ModelError};
use gpcurves_graphs::{Ensemble, Graph};
use std::sync::Arc;

/// A relative weight for each node: its rate of examples, or its share of a [`Measure`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum NodeWeights {
    /// All nodes are alike.
    #[default]
    Even,
    /// The number of neighbours in the true graph, to this power. Unless the power is 0, a node
    /// without neighbours has no weight.
    DegreePower(f64),
    /// One weight for each block of a block model.
    Blocks(Vec<f64>),
    /// One weight for each node of a given graph.
    Nodes(Arc<[f64]>),
}

/// The nodes over which a loss is averaged.
///
/// On one graph it is E Σ q_i e_i / E Σ q_i, with the means taken over data sets.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Measure {
    /// Every node alike.
    #[default]
    All,
    /// Each node at the rate of its examples.
    Inputs,
    /// The nodes that have an example, which gives the training error.
    Labelled,
    /// The nodes that have none.
    Unlabelled,
    /// Each node with this weight.
    Weighted(NodeWeights),
}

impl Measure {
    /// Whether a node with so many examples is measured.
    pub fn admits(&self, count: u32) -> bool {
        match self {
            Self::Labelled => count > 0,
            Self::Unlabelled => count == 0,
            _ => true,
        }
    }

    /// The logarithm of the chance that a node is measured, from that of its having no example.
    pub fn ln_chance(&self, ln_empty: f64) -> f64 {
        match self {
            Self::Labelled => (-ln_empty.exp_m1()).ln(),
            Self::Unlabelled => ln_empty,
            _ => 0.0,
        }
    }

    /// The weights of the nodes, whatever their examples, given the rates of the `inputs`.
    pub fn weights<'a>(&'a self, inputs: &'a NodeWeights) -> &'a NodeWeights {
        match self {
            Self::Inputs => inputs,
            Self::Weighted(weights) => weights,
            Self::All | Self::Labelled | Self::Unlabelled => &NodeWeights::Even,
        }
    }
}

impl NodeWeights {
    /// The weight of a node of this degree, if nothing else matters.
    pub fn of_degree(&self, degree: f64) -> Option<f64> {
        match *self {
            Self::Even => Some(1.0),
            Self::DegreePower(power) if degree == 0.0 => Some(f64::from(power == 0.0)),
            Self::DegreePower(power) => Some(degree.powf(power)),
            Self::Blocks(_) | Self::Nodes(_) => None,
        }
    }

    /// The weights on one of `graphs`, whose nodes have these `degrees`. Where all would be 0, as on
    /// a graph without edges, the nodes are alike.
    pub fn with_degrees(
        &self,
        graphs: &Graphs,
        degrees: impl ExactSizeIterator<Item = f64>,
    ) -> Vec<f64> {
        let mut weights: Vec<f64> = match (self, graphs) {
            (Self::Nodes(weights), _) => weights.to_vec(),
            (Self::Blocks(weights), Graphs::Ensemble(Ensemble::BlockModel(model))) => {
                let blocks = weights.iter().zip(model.sizes(degrees.len()));
                blocks
                    .flat_map(|(&weight, size)| std::iter::repeat_n(weight, size))
                    .collect()
            }
            _ => degrees
                .map(|degree| self.of_degree(degree).unwrap_or(1.0))
                .collect(),
        };
        if weights.iter().all(|&weight| weight == 0.0) {
            weights.fill(1.0);
        }
        weights
    }

    /// The weights on `graph`, which is one of `graphs`, scaled to a mean of 1.
    pub fn on(&self, graphs: &Graphs, graph: &Graph) -> Vec<f64> {
        let degrees = (0..graph.node_count()).map(|node| graph.degree(node) as f64);
        let weights = self.with_degrees(graphs, degrees);
        let mean = weights.iter().sum::<f64>() / weights.len() as f64;
        weights.iter().map(|weight| weight / mean).collect()
    }

    /// The same weights, as [`Even`](Self::Even) if they are so on `graphs`.
    pub(crate) fn checked(self, graphs: &Graphs) -> Result<Self, ModelError> {
        let refuse = |message: String| Err(ModelError::Conflict(message));
        let weights = match (&self, graphs) {
            (Self::Even, _) | (Self::DegreePower(0.0), _) => return Ok(Self::Even),
            (&Self::DegreePower(power), _) => {
                within("degree_exponent", power, -10.0..=10.0, "use −10 to 10")?;
                if let Graphs::Ensemble(ensemble) = graphs
                    && let Some(tail) = ensemble.tail_exponent().filter(|tail| power > tail - 1.0)
                {
                    return refuse(format!(
                        "with a degree_exponent above {}, the weight on these graphs goes to hubs \
                         that are too rare to simulate",
                        tail - 1.0
                    ));
                }
                return Ok(self);
            }
            (Self::Blocks(weights), Graphs::Ensemble(Ensemble::BlockModel(model))) => {
                let shares = model.fractions();
                if weights.len() != shares.len() {
                    return refuse(format!(
                        "give one weight for each of the {} blocks, not {}",
                        shares.len(),
                        weights.len()
                    ));
                } else if weights
                    .iter()
                    .zip(shares)
                    .all(|(weight, share)| weight * share == 0.0)
                {
                    return refuse("every block that has nodes has the weight 0".into());
                }
                &weights[..]
            }
            (Self::Blocks(_), _) => return refuse("weights by block need a block-model".into()),
            (Self::Nodes(weights), Graphs::Given(graph)) if weights.len() == graph.node_count() => {
                weights
            }
            (Self::Nodes(_), _) => {
                return refuse(
                    "weights by node need a given graph, and one weight for each of its nodes"
                        .into(),
                );
            }
        };
        for &weight in weights.iter().filter(|&&weight| weight != 0.0) {
            within(
                "a weight",
                weight,
                1e-100..=1e100,
                "use 0, or 1e-100 to 1e100",
            )?;
        }
        match weights.iter().all(|&weight| weight == weights[0]) {
            true if weights.first() == Some(&0.0) => refuse("every weight is 0".into()),
            true => Ok(Self::Even),
            false => Ok(self),
        }
    }
}
