//! A whole graph's normalised kernel, split by component.

use super::dense::dense;
use super::laplacian::Laplacian;
use super::{Diagonal, SparsePrior};
use crate::ExactError;
use faer::Mat;
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Normalisation};
use rand::Rng;

/// The longest that the prior variances behind a local normalisation may take.
pub(crate) const LOCAL_SECONDS: f64 = 600.0;

/// The nodes, grouped by the solver that gets them.
pub(crate) struct Partition {
    /// Nodes without edges.
    pub lone: Vec<u32>,
    /// Components for the dense solver.
    pub blocks: Vec<Vec<u32>>,
    /// All other components, for the iterative solver.
    pub sparse: Vec<u32>,
    /// The place of each node in its block, or in `sparse`.
    pub position: Vec<u32>,
}

impl Partition {
    /// Gives the dense solver each component of at most `dense_up_to` nodes.
    pub fn new(components: Vec<Vec<u32>>, dense_up_to: usize) -> Self {
        let mut position = vec![0; components.iter().map(Vec::len).sum()];
        let (mut lone, mut blocks, mut sparse) = (Vec::new(), Vec::new(), Vec::new());
        for component in components {
            match component.len() {
                1 => lone.extend(component),
                size if size <= dense_up_to => blocks.push(component),
                _ => sparse.extend(component),
            }
        }
        for group in blocks.iter().chain([&sparse]) {
            for (place, &node) in group.iter().enumerate() {
                position[node as usize] = place as u32;
            }
        }
        Self {
            lone,
            blocks,
            sparse,
            position,
        }
    }
}

/// The normalised covariance on each part of a [`Partition`].
pub(crate) struct Prior {
    /// The variance of every lone node.
    pub lone: f64,
    pub blocks: Vec<Mat<f64>>,
    pub sparse: Option<SparsePrior>,
    /// The logarithm of the mean variance before normalisation.
    pub ln_kappa: f64,
    /// The summed variance that a component of two nodes has, or would have.
    pub pair: f64,
    /// The relative variance of κ, if κ is an estimate, which replicas must then not share.
    pub kappa_variance: Option<f64>,
}

impl Prior {
    /// `rng` is needed only if `diagonal` allows κ to be estimated.
    pub fn new(
        graph: &Graph,
        kernel: &Kernel,
        parts: &Partition,
        diagonal: Diagonal,
        rng: &mut dyn Rng,
    ) -> Result<Self, ExactError> {
        let strengths = (0..graph.node_count()).map(|node| graph.strength(node));
        kernel.check_strength(strengths.fold(0.0, f64::max))?;
        let shape = kernel.shape();
        let local = kernel.normalisation() == Normalisation::Local;
        let ln_isolated = shape.ln_at(kernel.laplacian_diagonal(0.0));
        // Variances are in units that make the largest eigenvalue 1, so that κ cannot underflow.
        let ln_unit = if graph.edge_count() == 0 {
            ln_isolated
        } else {
            0.0
        };
        let isolated = (ln_isolated - ln_unit).exp();
        let weight = |node: u32| {
            if graph.degree(node as usize) == 0 {
                isolated
            } else {
                1.0
            }
        };
        let laplacian = |nodes: &[u32]| Laplacian::new(graph, kernel, nodes, &parts.position);

        let mut trace = isolated * parts.lone.len() as f64;
        let mut blocks = Vec::with_capacity(parts.blocks.len());
        for nodes in &parts.blocks {
            let block = dense(&laplacian(nodes), shape)?;
            trace += nodes
                .iter()
                .enumerate()
                .map(|(i, &n)| weight(n) * block[(i, i)])
                .sum::<f64>();
            blocks.push(block);
        }
        let mut sparse = None;
        let (mut raw, mut kappa_variance) = (None, None);
        if !parts.sparse.is_empty() {
            let strength = |i: usize| graph.strength(parts.sparse[i] as usize);
            let prior = sparse.insert(SparsePrior::new(
                laplacian(&parts.sparse),
                shape,
                &strength,
            )?);
            prior.scale = parts
                .sparse
                .iter()
                .map(|&node| weight(node).sqrt())
                .collect();
            let seconds = prior.diagonal_seconds();
            if local && seconds > LOCAL_SECONDS {
                return Err(too_slow_for_local(seconds));
            }
            let estimate = (!local && seconds > diagonal.seconds)
                .then(|| prior.trace(diagonal.variance, rng))
                .flatten();
            kappa_variance = estimate.map(|(_, variance)| variance);
            trace += estimate.map(|(sum, _)| sum).unwrap_or_else(|| {
                let raw = raw.insert(prior.diagonal());
                raw.iter()
                    .zip(&parts.sparse)
                    .map(|(v, &node)| v * weight(node))
                    .sum()
            });
        }
        let kappa = trace / graph.node_count() as f64;
        if !kappa.is_normal() {
            return Err(out_of_range());
        }

        let scale = |node: u32, raw: f64| match if local {
            1.0 / raw
        } else {
            weight(node) / kappa
        } {
            square if square.is_finite() && square >= 0.0 => Ok(square.sqrt()),
            _ => Err(out_of_range()),
        };
        for (block, nodes) in blocks.iter_mut().zip(&parts.blocks) {
            let scales = nodes
                .iter()
                .enumerate()
                .map(|(i, &node)| scale(node, block[(i, i)]));
            let scales = scales.collect::<Result<Vec<f64>, _>>()?;
            for (j, column) in scales.iter().enumerate() {
                let entries = block.col_as_slice_mut(j).iter_mut().zip(&scales);
                entries.for_each(|(entry, row)| *entry *= row * column);
            }
        }
        if let Some(prior) = &mut sparse {
            for (i, &node) in parts.sparse.iter().enumerate() {
                prior.scale[i] = scale(node, raw.as_ref().map_or(1.0, |raw| raw[i]))?;
            }
            prior.variances = raw.map(|raw| {
                raw.iter()
                    .zip(&prior.scale)
                    .map(|(v, s)| v * s * s)
                    .collect()
            });
        }
        Ok(Self {
            lone: if local { 1.0 } else { isolated / kappa },
            blocks,
            kappa_variance,
            sparse,
            ln_kappa: kappa.ln() + ln_unit,
            pair: if local {
                2.0
            } else {
                (1.0 + shape.at(2.0)) / kappa
            },
        })
    }
}

pub(crate) fn too_slow_for_local(seconds: f64) -> ExactError {
    ExactError::Input(format!(
        "local normalisation needs every prior variance exactly, which would take about {:.0} \
         minutes on this graph; use global normalisation, a shorter random walk or fewer nodes",
        seconds / 60.0
    ))
}

fn out_of_range() -> ExactError {
    ExactError::Numerics(
        "a prior variance is lost in rounding; the edge weights span too wide a range".into(),
    )
}
