//! Estimates on an ensemble that is only a list of graphs.
//!
//! More data sets on the same few graphs cannot average the graphs' own scatter away. So each replica
//! gets graphs that no other has, and the error bar then holds that scatter.

use super::erased::{AnyEstimator, Sizing};
use crate::Error;
use crate::job::Digest;
use gpcurves_graphs::Ensemble;
use gpcurves_model::{Budget, Cost, Graphs, Problem};
use rand::Rng;
use std::sync::Arc;

/// So many replicas give the error bar to within an eighth.
const MOST_PARTS: usize = 32;

/// A solver for a problem or, if that lists its graphs, one for each part of those.
pub(super) struct Solvers<S> {
    parts: Vec<Arc<S>>,
    is_listed: bool,
}

impl<S> Solvers<S> {
    /// For the graphs of `nodes` nodes, or else the largest.
    pub fn new<E: Into<Error>>(
        problem: &Problem,
        nodes: Option<usize>,
        solver: impl Fn(&Problem) -> Result<S, E>,
    ) -> Result<Self, Error> {
        let parts = match problem.graphs() {
            Graphs::Ensemble(all @ Ensemble::Folder(_)) => {
                all.disjoint_parts(nodes.unwrap_or(all.feasible_size(usize::MAX)), MOST_PARTS)
            }
            _ => Vec::new(),
        };
        let build = |problem: &Problem| solver(problem).map(Arc::new).map_err(Into::into);
        let is_listed = !parts.is_empty();
        let parts = match is_listed {
            true => parts
                .into_iter()
                .map(|part| build(&problem.on(part)?))
                .collect::<Result<_, _>>()?,
            false => vec![build(problem)?],
        };
        Ok(Self { parts, is_listed })
    }

    /// Asks every part's solver.
    pub fn check<E: Into<Error>>(&self, check: impl Fn(&S) -> Result<(), E>) -> Result<(), Error> {
        (self.parts.iter()).try_for_each(|part| check(part).map_err(Into::into))
    }

    /// The estimator, given how to `bind` a solver to its query.
    pub fn erase(
        &self,
        mut budget: Budget,
        bind: impl Fn(Arc<S>, Budget) -> Box<dyn AnyEstimator>,
    ) -> Box<dyn AnyEstimator> {
        if !self.is_listed {
            return bind(self.parts[0].clone(), budget);
        }
        budget.replicas = Some(self.parts.len());
        Box::new(Parts(
            self.parts
                .iter()
                .map(|part| bind(part.clone(), budget))
                .collect(),
        ))
    }
}

/// The first part's pilots plan for all, and replica k runs on part k.
struct Parts(Vec<Box<dyn AnyEstimator>>);

impl AnyEstimator for Parts {
    fn key(&self, identity: Digest, how: &str) -> Digest {
        self.0[0].key(identity, how)
    }

    fn budget(&self) -> &Budget {
        self.0[0].budget()
    }

    fn pilots(&self) -> usize {
        self.0[0].pilots()
    }

    fn pilot_cost(&self) -> Cost {
        self.0[0].pilot_cost()
    }

    fn guess_seconds(&self) -> f64 {
        self.0[0].guess_seconds()
    }

    fn pilot(&self, rng: &mut dyn Rng) -> Result<String, Error> {
        self.0[0].pilot(rng)
    }

    fn plan(&self, pilots: &[&str]) -> Result<Sizing, Error> {
        self.0[0].plan(pilots)
    }

    fn replica(&self, number: usize, effort: &str, rng: &mut dyn Rng) -> Result<String, Error> {
        self.0[number].replica(number, effort, rng)
    }
}
