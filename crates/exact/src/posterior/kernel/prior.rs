//! A whole graph's normalised kernel, split by component.

use super::dense::dense;
use super::laplacian::Laplacian;
use super::{Diagonal, Draws, Factoring, Lanes, Precision, SparsePrior};
use crate::ExactError;
use faer::Mat;
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Normalisation};
use rand::Rng;

/// The longest that the prior variances behind a local normalisation may take.
pub(crate) const LOCAL_SECONDS: f64 = 600.0;

/// The nodes, grouped by the solver that gets them.
#[derive(Clone)]
pub(crate) struct Partition {
    /// Nodes without edges.
    pub lone: Vec<u32>,
    /// Components for the dense solver.
    pub blocks: Vec<Vec<u32>>,
    /// All other components, for the iterative or the sparse solver.
    pub sparse: Vec<u32>,
    /// The place of each node in its block, or in `sparse`.
    pub position: Vec<u32>,
}

impl Partition {
    /// Gives the dense solver every set of nodes, even a lone node.
    pub fn of_blocks(blocks: Vec<Vec<u32>>) -> Self {
        let mut parts = Self::new(blocks.clone(), usize::MAX);
        (parts.lone, parts.blocks) = (Vec::new(), blocks);
        parts
    }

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

    /// Puts the nodes of `sparse` in this order.
    pub fn reorder(&mut self, order: &[u32]) {
        self.sparse.copy_from_slice(order);
        for (&node, place) in order.iter().zip(0..) {
            self.position[node as usize] = place;
        }
    }

    /// For each node, the number of its block. `sparse` follows as one group, then each lone node.
    pub fn groups(&self) -> Vec<u32> {
        let mut groups = vec![0; self.position.len()];
        let larger = self.blocks.iter().chain([&self.sparse]).map(Vec::as_slice);
        for (nodes, group) in larger.chain(self.lone.chunks(1)).zip(0..) {
            nodes.iter().for_each(|&node| groups[node as usize] = group);
        }
        groups
    }
}

/// How the components that are not dense are held.
enum Large<'a> {
    Operator(Diagonal, &'a mut dyn Rng),
    Factored(&'a Factoring),
}

/// The normalised covariance on each part of a [`Partition`].
pub(crate) struct Prior {
    /// The variance of every lone node.
    pub lone: f64,
    pub blocks: Vec<Mat<f64>>,
    /// The other components, if the iterative solver has them.
    pub sparse: Option<SparsePrior>,
    /// The other components, if the sparse solver has them.
    pub precision: Option<Precision>,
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
        Self::build(graph, kernel, parts, Large::Operator(diagonal, rng))
    }

    /// For the sparse solver. `parts` must follow the order of elimination.
    pub fn factored(
        graph: &Graph,
        kernel: &Kernel,
        parts: &Partition,
        factoring: &Factoring,
    ) -> Result<Self, ExactError> {
        Self::build(graph, kernel, parts, Large::Factored(factoring))
    }

    /// Replaces x by C x, on the components that are not dense.
    pub fn multiply_large<const W: usize>(&self, x: &mut Lanes<W>) {
        self.sparse.iter().for_each(|prior| prior.multiply(x));
        self.precision.iter().for_each(|prior| prior.multiply(x));
    }

    /// Independent functions of covariance C on the components that are not dense.
    pub fn draw_large<const W: usize>(&self, draws: Draws, rng: &mut dyn Rng) -> Lanes<W> {
        match (&self.sparse, &self.precision) {
            (Some(prior), _) => prior.draw(draws, rng),
            (_, Some(prior)) => prior.draw(draws, rng),
            _ => Lanes::zeros(0),
        }
    }

    fn build(
        graph: &Graph,
        kernel: &Kernel,
        parts: &Partition,
        large: Large,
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
        let (mut sparse, mut precision) = (None, None);
        let (mut raw, mut kappa_variance) = (None, None);
        match large {
            _ if parts.sparse.is_empty() => {}
            Large::Factored(factoring) => {
                let prior = precision.insert(Precision::new(laplacian(&parts.sparse), factoring)?);
                raw = Some(std::mem::take(&mut prior.variances));
            }
            Large::Operator(diagonal, rng) => {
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
                match estimate {
                    Some((sum, variance)) => {
                        (trace, kappa_variance) = (trace + sum, Some(variance))
                    }
                    None => raw = Some(prior.diagonal()),
                }
            }
        }
        let weighted = raw.iter().flatten().zip(&parts.sparse);
        trace += weighted.map(|(v, &node)| v * weight(node)).sum::<f64>();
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
        let scales = (parts.sparse.iter().enumerate())
            .map(|(i, &node)| scale(node, raw.as_ref().map_or(1.0, |raw| raw[i])))
            .collect::<Result<Vec<f64>, _>>()?;
        let variances = raw.map(|raw| raw.iter().zip(&scales).map(|(v, s)| v * s * s).collect());
        if let Some(prior) = &mut sparse {
            (prior.scale, prior.variances) = (scales, variances);
        } else if let Some(prior) = &mut precision {
            (prior.scale, prior.variances) = (scales, variances.unwrap_or_default());
        }
        Ok(Self {
            lone: if local { 1.0 } else { isolated / kappa },
            blocks,
            kappa_variance,
            sparse,
            precision,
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
