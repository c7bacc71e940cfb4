//! A graph with the kernels to try on it. All its linear algebra is that of `exact`'s posterior.

use crate::distances::diameter;
use crate::error::Result;
use crate::family::{self, OCTAVE, Series, step_of};
use crate::options::ModelOptions;
use crate::progress::{Stage, Steps, Watcher};
use crate::statistics::{Use, stream};
use faer::{Mat, MatRef};
use gpcurves_exact::{Domain, GraphPrior, LabelledNodes, Posterior, Workload};
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Laplacian, context};
use rayon::prelude::*;
use std::borrow::Cow;

pub(crate) struct Engine<'g> {
    pub graph: &'g Graph,
    pub options: &'g ModelOptions,
    pub family: Vec<Series>,
    /// The step of the longest range worth trying: twice the graph's diameter.
    pub longest_step: i32,
    /// One for each weighting.
    domains: Vec<Domain<'g>>,
    watcher: &'g Watcher<'g>,
}

impl<'g> Engine<'g> {
    /// `fits` is about the number of sets of labels that will share the work.
    pub fn new(
        weightings: &'g [Cow<'g, Graph>],
        options: &'g ModelOptions,
        fits: usize,
        watcher: &'g Watcher<'g>,
    ) -> Result<Self> {
        let domain = |graph: &'g Cow<'g, Graph>| {
            Ok(Domain::new(graph, options.solver)?.with_label_sets(fits))
        };
        Ok(Self {
            graph: &weightings[0],
            options,
            family: family::series(weightings, options)?,
            longest_step: step_of(2.0 * f64::from(diameter(&weightings[0]))),
            domains: weightings.iter().map(domain).collect::<Result<_>>()?,
            watcher,
        })
    }

    /// Whether `series` uses the weights, if the graph is tried both ways.
    pub fn is_weighted(&self, series: usize) -> Option<bool> {
        (self.domains.len() > 1).then_some(self.family[series].weighting == 0)
    }

    /// Says so, if the size of the weights puts plausible ranges beyond the lengthscales allowed.
    pub fn odd_weights(&self) -> Option<String> {
        let is_lost = |series: &Series| {
            let mut ends = [0, self.longest_step - OCTAVE].into_iter();
            series.typical.laplacian() == Laplacian::Combinatorial
                && ends.any(|step| series.kernel(step).is_err())
        };
        (self.graph.is_weighted() && self.family.iter().any(is_lost)).then(|| {
            "the weights are so far from 1 that ranges of the combinatorial Laplacian lie outside the \
             lengthscales allowed; multiply them by a constant"
                .into()
        })
    }

    pub fn steps(&self, stage: Stage, total: Option<usize>) -> Result<Steps<'g>> {
        Steps::start(self.watcher, stage, total)
    }

    /// Readies the priors for labels at `nodes`.
    pub fn at(&self, nodes: &[usize]) -> Result<Priors<'_>> {
        let labelled = self
            .domains
            .iter()
            .map(|domain| Ok(domain.labelled(nodes)?));
        Ok(Priors {
            engine: self,
            labelled: labelled.collect::<Result<_>>()?,
        })
    }
}

/// The prior of any kernel, with the work that they share for one set of labelled nodes.
pub(crate) struct Priors<'a> {
    pub engine: &'a Engine<'a>,
    labelled: Vec<LabelledNodes<'a>>,
}

impl<'a> Priors<'a> {
    pub fn of(&self, series: usize) -> &LabelledNodes<'a> {
        &self.labelled[self.engine.family[series].weighting]
    }

    pub fn prior(&self, series: usize, kernel: &Kernel, workload: &Workload) -> Result<GraphPrior> {
        let mut rng = stream(self.engine.options.seed, Use::Prior, series);
        Ok(self.of(series).prior(kernel, workload, &mut rng)?)
    }

    /// The memory of a prior with one posterior, or 0 if it will be refused.
    pub fn bytes(&self, series: usize, kernel: &Kernel, workload: &Workload) -> f64 {
        (self.of(series).cost(kernel, workload)).map_or(0.0, |(_, cost)| cost.bytes)
    }
}

/// Runs `task` on each of `items`, as many at once as the memory holds if each takes `bytes`.
pub(crate) fn side_by_side<I: Sync, T: Send>(
    items: &[I],
    bytes: f64,
    task: impl Fn(&I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let width = ((context::memory() / bytes) as usize).max(1);
    let batches = items.chunks(width);
    // Collecting before looking for an error makes the first error the same on any threads.
    (batches.flat_map(|batch| batch.par_iter().map(&task).collect::<Vec<_>>())).collect()
}

/// Labels with the covariance K = C_oo + a diagonal.
pub(crate) enum Conditioned<'a> {
    OnGraph(Box<Posterior<'a>>),
    /// With C = 0, for the model that ignores the graph. These are the labels' precisions.
    Independent(Vec<f64>),
}

impl<'a> Conditioned<'a> {
    pub fn new(prior: Option<&'a GraphPrior>, nodes: &[usize], variances: &[f64]) -> Result<Self> {
        let precisions = Vec::from_iter(variances.iter().map(|variance| variance.recip()));
        Ok(match prior {
            Some(prior) => Self::OnGraph(Box::new(prior.posterior_with(nodes, &precisions)?)),
            None => Self::Independent(precisions),
        })
    }

    pub fn posterior(&self) -> Option<&Posterior<'a>> {
        match self {
            Self::OnGraph(posterior) => Some(posterior),
            Self::Independent(_) => None,
        }
    }

    pub fn ln_det(&self) -> Result<f64> {
        Ok(match self {
            Self::OnGraph(posterior) => posterior.ln_det()?,
            Self::Independent(precisions) => precisions.iter().map(|own| -own.ln()).sum(),
        })
    }

    /// K⁻¹ y.
    pub fn solve(&self, y: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(match self {
            Self::OnGraph(posterior) => posterior.solve(y)?,
            Self::Independent(precisions) => {
                Mat::from_fn(y.nrows(), y.ncols(), |i, k| precisions[i] * y[(i, k)])
            }
        })
    }

    /// The diagonal of K⁻¹.
    pub fn inverse_diagonal(&self) -> Result<Vec<f64>> {
        Ok(match self {
            Self::OnGraph(posterior) => posterior.inverse_diagonal()?,
            Self::Independent(precisions) => precisions.clone(),
        })
    }
}
