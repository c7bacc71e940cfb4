//! What the replicas of a task become in the results.

use super::erased::from_texts;
use super::grid::Grid;
use super::whole_curve::WholeCurve;
use crate::results::{Distribution, LargeGraph, PanelResults, Point};
use crate::{Error, Method};
use gpcurves_model::{Noise, Nu};

pub(super) enum Reduction {
    /// Points of curves, from a [`Replica`](gpcurves_model::Replica) each.
    Points(Grid),
    /// The spreads at such points, from variances between data sets.
    Spreads(Grid),
    /// Points picked from the errors at every number of labels.
    WholeCurve(WholeCurve),
    /// The distribution of the variance over nodes. `nodes` is `None` for an infinite graph.
    Distribution {
        method: Method,
        nodes: Option<usize>,
        nu: Nu,
        noise: Noise,
    },
    /// ln κ on graphs of this size and saturation.
    LargeGraph { nodes: usize, saturation: f64 },
}

impl Reduction {
    /// The largest ratio of a standard error to the one asked for, if any value misses that.
    pub fn shortfall(&self, replicas: &[&str]) -> Result<Option<f64>, Error> {
        match self {
            Self::Points(grid) | Self::Spreads(grid) => grid.shortfall(&from_texts(replicas)?),
            Self::WholeCurve(curve) => curve.shortfall(&from_texts(replicas)?),
            Self::Distribution { .. } | Self::LargeGraph { .. } => Ok(None),
        }
    }

    /// Adds the estimates to `panel`, from replicas of `samples` samples each.
    pub fn reduce(
        &self,
        samples: u64,
        replicas: &[&str],
        panel: &mut PanelResults,
    ) -> Result<(), Error> {
        match self {
            Self::Points(grid) => {
                (panel.points).extend(grid.points(samples, &from_texts(replicas)?)?)
            }
            Self::Spreads(grid) => {
                let variances = grid.points(samples, &from_texts(replicas)?)?;
                panel.spreads.extend(variances.into_iter().map(Point::root));
            }
            Self::WholeCurve(curve) => {
                (panel.points).extend(curve.reduce(samples, &from_texts(replicas)?)?);
            }
            &Self::Distribution {
                method,
                nodes,
                nu,
                noise,
            } => {
                let (method, tallies) = (method.name(), from_texts(replicas)?);
                let found =
                    Distribution::from_tallies(method, nodes, noise.get(), nu.get(), &tallies);
                panel.distributions.push(found);
            }
            &Self::LargeGraph { nodes, saturation } => {
                panel.large_graph =
                    Some(LargeGraph::new(nodes, saturation, &from_texts(replicas)?));
            }
        }
        Ok(())
    }
}
