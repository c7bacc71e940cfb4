//! The choice of solver for a graph, and of the kernels that it can afford.

mod prior;
mod spectral;

pub(crate) use prior::{Conditioned, Observed, Prior, lower_inverse, noisy_factor};

use crate::error::{FitError, Result};
use crate::family::{self, OCTAVE, Series};
use crate::options::ModelOptions;
use crate::statistics::{Use, stream};
use gpcurves_exact::{Domain, ExactError, Solver};
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Laplacian, Normalisation, Shape};
use rayon::prelude::*;
use spectral::Spectrum;
use std::sync::OnceLock;

/// The Matérn kernels tried beside diffusion and the random walk, which stand for the smooth end.
const SMOOTHNESS: [f64; 3] = [0.5, 1.0, 2.0];
/// The Matérn kernels that have a sparse precision, and are tried alone where those are too slow.
const WHOLE_SMOOTHNESS: [f64; 3] = [1.0, 2.0, 3.0];
/// Up to this many nodes, diagonalising both Laplacians takes a few seconds at most.
const ALWAYS_DENSE: usize = 1500;
/// Beyond this many, it takes minutes.
const NEVER_DENSE: usize = 6000;
/// The measured time to diagonalise both Laplacians, over the cube of the number of nodes.
const DENSE_SECONDS: f64 = 6e-10;
/// The dense matrices held at once: both spectra, and the work space of the second.
const DENSE_MATRICES: f64 = 7.0;
/// A fit costs about this many sparse factors with their inversions, for each smoothness.
const FACTORS_PER_FIT: f64 = 150.0;
/// A factor that takes longer than this makes a fit take minutes.
const QUICK_FACTOR_SECONDS: f64 = 0.5;
/// Roads, maps and meshes stay below this time a node, and graphs without small separators do not.
const FACTOR_SECONDS_PER_NODE: f64 = 3e-5;
/// The iterative solver tries walks of up to 64 steps, since its time grows with their length.
const LONGEST_ITERATIVE_STEP: i32 = 3 * OCTAVE;
/// It tries local normalisation up to this product of nodes and edges: some seconds a kernel.
const LOCAL_WORK: f64 = 2e9;

/// A graph, the kernels to try on it, and the means to compute with them.
pub(crate) struct Engine<'g> {
    pub graph: &'g Graph,
    pub options: &'g ModelOptions,
    pub solver: Solver,
    pub family: Vec<Series>,
    pub longest_step: i32,
    /// Whether one posterior takes so long, and so much memory, that few should be computed.
    pub is_costly: bool,
    /// How the family was narrowed, if it was.
    pub notice: Option<String>,
    domain: Domain<'g>,
    /// Of the normalised and of the combinatorial Laplacian.
    spectra: [OnceLock<Result<Spectrum>>; 2],
}

impl<'g> Engine<'g> {
    pub fn new(graph: &'g Graph, options: &'g ModelOptions) -> Result<Self> {
        if graph.edge_count() == 0 {
            return Err(FitError::Input("the graph has no edges".into()));
        }
        let mut engine = Self {
            graph,
            options,
            solver: Solver::Dense,
            family: family::series(graph, options, &SMOOTHNESS)?,
            longest_step: family::longest_step(graph),
            is_costly: false,
            notice: None,
            domain: Domain::new(graph, Solver::Sparse)?.with_memory(options.memory),
            spectra: Default::default(),
        };
        let nodes = graph.node_count();
        let bytes = DENSE_MATRICES * 8.0 * (nodes as f64).powi(2);
        let may_be_dense = nodes <= NEVER_DENSE && bytes <= options.memory;
        match options.solver {
            Solver::Dense => ExactError::check_memory("the dense solver", bytes, options.memory)?,
            Solver::Auto if may_be_dense && nodes <= ALWAYS_DENSE => {}
            Solver::Auto if may_be_dense => {
                let seconds = DENSE_SECONDS * (nodes as f64).powi(3) / FACTORS_PER_FIT;
                engine.try_sparse(seconds, 2.0)?;
            }
            Solver::Auto => {
                let seconds = QUICK_FACTOR_SECONDS.max(FACTOR_SECONDS_PER_NODE * nodes as f64);
                if !engine.try_sparse(seconds, 1.0)? {
                    engine.iterate()?;
                }
            }
            Solver::Sparse => {
                if !engine.try_sparse(f64::INFINITY, 1.0)? {
                    engine.domain.solver(&engine.family[0].kernel(0)?)?;
                    return Err(FitError::Input(
                        "the sparse solver needs Matérn kernels of whole smoothness".into(),
                    ));
                }
            }
            _ => engine.iterate()?,
        }
        Ok(engine)
    }

    /// Turns to the sparse solver, if a factor takes at most `seconds` for every smoothness that was
    /// asked for, or else for those up to `needed`. Past 2, only quick ones are added.
    fn try_sparse(&mut self, seconds: f64, needed: f64) -> Result<bool> {
        let is_given = self.options.parameters.contains_key("smoothness");
        let (mut family, mut kept, mut slowest) = (Vec::new(), Vec::new(), 0.0_f64);
        for series in family::series(self.graph, self.options, &WHOLE_SMOOTHNESS)? {
            let Shape::Matern { smoothness, .. } = series.typical.shape() else {
                continue;
            };
            let is_needed = is_given || smoothness <= needed;
            let limit = match is_needed || smoothness <= 2.0 {
                true => seconds,
                false if slowest > QUICK_FACTOR_SECONDS => continue,
                false => seconds.min(QUICK_FACTOR_SECONDS),
            };
            let shortest = series.kernel(0).or(Kernel::matern(smoothness, 1.0))?;
            match self.domain.factor_seconds(&shortest, limit) {
                Some(seconds) => slowest = slowest.max(seconds),
                None if is_needed => return Ok(false),
                None => break,
            }
            kept.push(smoothness.to_string());
            family.push(series);
        }
        if family.is_empty() {
            return Ok(false);
        }
        kept.dedup();
        self.notice = (!is_given).then(|| {
            let wider = match self.graph.node_count() <= NEVER_DENSE {
                true => "; the dense solver tries them all, and takes longer",
                false => "",
            };
            format!(
                "the kernels were narrowed to those that the sparse solver can do quickly on this \
                 graph, Matérn of smoothness {}{wider}",
                kept.join(", ")
            )
        });
        (self.solver, self.family) = (Solver::Sparse, family);
        self.is_costly = slowest > QUICK_FACTOR_SECONDS;
        Ok(true)
    }

    /// Turns to the iterative solver, and to the cheapest kernels among those allowed.
    fn iterate(&mut self) -> Result<()> {
        let work = self.graph.node_count() as f64 * self.graph.edge_count() as f64;
        self.prefer(|kernel| matches!(kernel.shape(), Shape::RandomWalk { .. }));
        self.prefer(|kernel| kernel.laplacian() == Laplacian::Normalised);
        self.prefer(|kernel| work <= LOCAL_WORK || kernel.normalisation() == Normalisation::Global);
        self.longest_step = self.longest_step.min(LONGEST_ITERATIVE_STEP);
        self.domain = Domain::new(self.graph, Solver::Iterative)?.with_memory(self.options.memory);
        (self.solver, self.is_costly) = (Solver::Iterative, true);
        self.notice = Some(
            "the iterative solver was used, so the kernels were narrowed to those of short range, \
             and the variance at each node is an estimate, good to 20% or better"
                .into(),
        );
        Ok(())
    }

    /// Keeps the series that pass `test`, if there are any.
    fn prefer(&mut self, test: impl Fn(&Kernel) -> bool) {
        if self.family.iter().any(|series| test(&series.typical)) {
            self.family.retain(|series| test(&series.typical));
        }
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

    pub fn prior(&self, kernel: &Kernel) -> Result<Prior<'_>> {
        if self.solver != Solver::Dense {
            let mut rng = stream(self.options.seed, Use::Prior, 0);
            return Ok(Prior::Solved(self.domain.prior(kernel, &mut rng)?.into()));
        }
        let strengths = (0..self.graph.node_count()).map(|node| self.graph.strength(node));
        kernel.check_strength(strengths.fold(0.0, f64::max))?;
        let spectrum = self.spectra[usize::from(kernel.laplacian() != Laplacian::Normalised)]
            .get_or_init(|| Spectrum::new(self.graph, kernel));
        let spectrum = spectrum.as_ref().map_err(FitError::clone)?;
        Ok(Prior::Spectral(spectrum.prior(kernel)))
    }

    /// Runs `task` for each index below `count`: side by side, unless each needs much memory.
    pub fn each<T: Send>(
        &self,
        count: usize,
        task: impl Fn(usize) -> Result<T> + Sync + Send,
    ) -> Result<Vec<T>> {
        match self.is_costly
            || self.solver == Solver::Dense && self.graph.node_count() > NEVER_DENSE
        {
            true => (0..count).map(task).collect(),
            false => (0..count).into_par_iter().map(task).collect(),
        }
    }
}
