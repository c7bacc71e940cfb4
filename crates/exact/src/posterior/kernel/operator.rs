//! The kernel of large components as an operator: products, random functions and the diagonal.

use super::filter::{Filter, Recurrence, SPARSE_TOLERANCE, Scratch, Variable};
use super::lanes::{BLOCK, Lanes};
use super::laplacian::{Laplacian, Step, product_seconds};
use crate::ExactError;
use crate::posterior::workers::Workers;
use faer::Mat;
use gpcurves_model::Shape;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use std::ops::Range;

/// Random functions in one pass for the trace.
const WIDTH: usize = 8;
/// Finding the leading directions and trying again costs as much as this many random functions.
const DEFLATE_BEYOND: f64 = 64.0;
/// The rough time to pass a value along one edge when following a single walk.
pub(crate) const PUSH_SECONDS: f64 = 1.5e-8;
/// Trial walks stop after this much work, because a long one covers the whole graph.
const TRIAL_PUSHES: usize = 1 << 21;
/// The walks from all nodes are split into this many tasks.
const WALK_TASKS: usize = 64;

/// The law of the independent unit-variance numbers behind a random function or random noise.
#[derive(Clone, Copy)]
pub(crate) enum Draws {
    /// ±1. Squared errors have the same mean as with normal numbers, and less variance.
    Signs,
    /// Standard normal, for which squared errors have a known variance too.
    Normal,
}

impl Draws {
    pub fn next<const W: usize>(self, rng: &mut dyn Rng) -> [f64; W] {
        match self {
            Self::Signs => {
                let bits = rng.next_u32();
                std::array::from_fn(|lane| f64::from(bits >> lane & 1) * 2.0 - 1.0)
            }
            Self::Normal => std::array::from_fn(|_| rng.sample(StandardNormal)),
        }
    }
}

/// How well the diagonal of a sparse kernel must be known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Diagonal {
    /// It is computed exactly if that takes less time than this, or normalisation is local.
    pub seconds: f64,
    /// Otherwise only its sum is estimated, to this relative variance.
    pub variance: f64,
}

/// C = diag(`scale`) shape(L) diag(`scale`), without its entries.
pub(crate) struct Operator {
    matrix: Laplacian,
    full: Filter,
    /// `None` if no function will be drawn.
    root: Option<Filter>,
    /// For a walk of odd length, its a and the square root of each node's strength.
    odd_step: Option<(f64, Vec<f64>)>,
    pub scale: Vec<f64>,
    /// The prior variances, if they are known exactly.
    pub variances: Option<Vec<f64>>,
}

impl Operator {
    /// The kernel before normalisation. `strength` gives that of a row's node.
    pub fn new(
        matrix: Laplacian,
        shape: Shape,
        strength: &dyn Fn(usize) -> f64,
    ) -> Result<Self, ExactError> {
        let full = Filter::new(shape, matrix.bound, SPARSE_TOLERANCE);
        let root = Filter::root(shape, matrix.bound, SPARSE_TOLERANCE);
        let (full, root) = full.zip(root).ok_or(ExactError::TooSteep)?;
        Ok(Self::with_filters(
            matrix,
            shape,
            (full, Some(root)),
            strength,
        ))
    }

    /// The same with these filters for the shape and for its root.
    pub fn with_filters(
        matrix: Laplacian,
        shape: Shape,
        (full, root): (Filter, Option<Filter>),
        strength: &dyn Fn(usize) -> f64,
    ) -> Self {
        let nodes = matrix.nodes();
        let odd_step = match shape {
            Shape::RandomWalk { p, a } if p % 2 == 1 => {
                Some((a, (0..nodes).map(|i| strength(i).sqrt()).collect()))
            }
            _ => None,
        };
        Self {
            matrix,
            full,
            root,
            odd_step,
            scale: vec![1.0; nodes],
            variances: None,
        }
    }

    /// The memory of a product with one block of vectors.
    pub fn block_bytes(nodes: usize) -> f64 {
        (4 * 8 * BLOCK * nodes) as f64
    }

    pub fn nodes(&self) -> usize {
        self.matrix.nodes()
    }

    /// No eigenvalue of C is larger than this.
    pub fn norm_bound(&self) -> f64 {
        self.scale
            .iter()
            .fold(0.0, |most, scale| (scale * scale).max(most))
    }

    /// A function that replaces x by shape(L) x, and owns its work space.
    pub fn unscaled<const W: usize>(&self) -> impl FnMut(&mut Lanes<W>) {
        let mut scratch = Scratch::new(self.nodes());
        move |x| self.full.apply(&self.matrix, x, &mut scratch)
    }

    /// Replaces x by C x.
    pub fn multiply<const W: usize>(&self, x: &mut Lanes<W>) {
        x.scale(&self.scale);
        self.unscaled()(x);
        x.scale(&self.scale);
    }

    /// Independent functions of mean zero and covariance C.
    pub fn draw<const W: usize>(&self, draws: Draws, rng: &mut dyn Rng) -> Lanes<W> {
        let mut f = Lanes::zeros(self.nodes());
        f.fill_with(|| draws.next(rng));
        // One step is (1 − 2/a) I + (I + S)/a, and I + S is a sum of one square for each edge.
        if let Some((a, roots)) = &self.odd_step {
            for (row, _) in f.iter_mut().zip(roots).filter(|&(_, &root)| root > 0.0) {
                *row = row.map(|z| z * (1.0 - 2.0 / a).sqrt());
            }
            for i in 0..self.nodes() {
                for (j, value) in self.matrix.row(i).filter(|&(j, _)| j > i) {
                    let weight = (-value * roots[i] * roots[j] / a).sqrt();
                    for (lane, z) in draws.next::<W>(rng).into_iter().enumerate() {
                        f[i][lane] += z * weight / roots[i];
                        f[j][lane] += z * weight / roots[j];
                    }
                }
            }
        }
        let root = self
            .root
            .as_ref()
            .expect("a prior that is sampled has a root");
        root.apply(&self.matrix, &mut f, &mut Scratch::new(self.nodes()));
        f.scale(&self.scale);
        f
    }

    /// The rough time that [`diagonal`](Self::diagonal) takes with a polynomial in L.
    pub fn diagonal_seconds(&self) -> f64 {
        self.block_seconds().min(self.walk_seconds())
    }

    fn block_seconds(&self) -> f64 {
        let passes = 0.5 * self.full.products() + 2.0;
        passes * product_seconds(self.matrix.entries(), BLOCK) * self.nodes().div_ceil(BLOCK) as f64
    }

    /// Counts the work of walks from a few evenly spaced nodes.
    fn walk_seconds(&self) -> f64 {
        let Some(mut walk) = Walk::new(self) else {
            return f64::INFINITY;
        };
        let mut count = 0.0;
        for start in (0..self.nodes()).step_by(self.nodes().div_ceil(16)) {
            walk.variance(start);
            count += 1.0;
            if walk.pushes > TRIAL_PUSHES {
                break;
            }
        }
        walk.pushes as f64 / count * self.nodes() as f64 * PUSH_SECONDS
    }

    /// The diagonal of shape(L), from half a product for each node.
    pub fn diagonal(&self, workers: Workers) -> Vec<f64> {
        let (nodes, by_walks) = (self.nodes(), self.walk_seconds() < self.block_seconds());
        // Walks share their work space, so each task takes many.
        let stride = if by_walks {
            nodes.div_ceil(WALK_TASKS)
        } else {
            BLOCK
        };
        let some = |k: usize| {
            let places = k * stride..nodes.min((k + 1) * stride);
            match by_walks.then(|| Walk::new(self)).flatten() {
                Some(mut walk) => places.map(|start| walk.variance(start)).collect(),
                None => self.diagonal_block(places.clone())[..places.len()].to_vec(),
            }
        };
        let (mut diagonal, tasks) = (Vec::new(), ("prior variances", nodes.div_ceil(stride)));
        workers.in_order(tasks, Self::block_bytes(nodes), some, |_, some| {
            diagonal.extend(some)
        });
        diagonal
    }

    fn diagonal_block(&self, places: Range<usize>) -> [f64; BLOCK] {
        let (matrix, nodes, first) = (&self.matrix, self.nodes(), places.start);
        match &self.full {
            Filter::Chebyshev(series, factor) => {
                let variable = Variable::new(matrix, series.basis, factor.as_deref());
                let sums: [f64; BLOCK] =
                    Recurrence::new(nodes, places).diagonal(variable, &series.coefficients);
                let null = |place| series.null * matrix.null.projection(place, place);
                std::array::from_fn(|lane| sums[lane] + null(first + lane))
            }
            &Filter::Power { p, a } => {
                let (mut half, mut next) = (Lanes::units(nodes, places), Lanes::zeros(nodes));
                for _ in 0..p.div_ceil(2) {
                    matrix.step(Step::of_walk(a), &half, &half, &mut next);
                    std::mem::swap(&mut half, &mut next);
                }
                half.dot(if p % 2 == 1 { &next } else { &half })
            }
        }
    }

    /// An unbiased estimate of tr C from random functions, and its relative variance, which is
    /// about `variance` or less. It is `None` if that would take as many functions as there are nodes.
    pub fn trace(&self, variance: f64, rng: &mut dyn Rng) -> Option<(f64, f64)> {
        let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
        // The first functions only size the rest, so that no stopping rule biases the estimate.
        let scatter = |trial: Vec<f64>| {
            let centre = mean(&trial);
            mean(&Vec::from_iter(
                trial.iter().map(|x| (x / centre - 1.0).powi(2)),
            ))
        };
        let mut leading = None;
        let mut of_one = scatter(self.traces(2, None, rng));
        if (of_one / variance).min(self.nodes() as f64) > DEFLATE_BEYOND {
            leading = Some(self.leading_directions(rng));
            of_one = scatter(self.traces(2, leading.as_ref(), rng));
        }
        let wanted = (of_one / variance).max(1.0).ceil();
        (wanted < self.nodes() as f64).then(|| {
            let taken = self.traces((wanted as usize).div_ceil(WIDTH), leading.as_ref(), rng);
            (mean(&taken), of_one / taken.len() as f64)
        })
    }

    /// Orthonormal vectors near the leading eigenvectors, and the trace of C on their span. A long
    /// kernel has few large eigenvalues, which make most of the scatter of a sampled trace.
    fn leading_directions(&self, rng: &mut dyn Rng) -> (Mat<f64>, f64) {
        let mut images = Lanes::<WIDTH>::zeros(self.nodes());
        images.fill_with(|| Draws::Normal.next(rng));
        self.multiply(&mut images);
        let basis = images.as_matrix().qr().compute_thin_Q();
        let lanes = || Lanes::<WIDTH>::from_fn(self.nodes(), |i, lane| basis[(i, lane)]);
        let mut images = lanes();
        self.multiply(&mut images);
        let trace = images.dot(&lanes()).iter().sum();
        (basis, trace)
    }

    /// Independent estimates of tr C, which sample only what lies outside the `leading` directions.
    fn traces(
        &self,
        blocks: usize,
        leading: Option<&(Mat<f64>, f64)>,
        rng: &mut dyn Rng,
    ) -> Vec<f64> {
        let has_long_root =
            (self.root.as_ref()).is_some_and(|root| root.products() > 2.0 * self.full.products());
        let deflate = |x: &mut Lanes<WIDTH>| {
            if let Some((basis, _)) = leading {
                let mut x = x.as_matrix();
                let overlaps = basis.transpose() * &x;
                x -= basis * overlaps;
            }
        };
        let of_block = |_| {
            if has_long_root {
                let mut signs = Lanes::<WIDTH>::zeros(self.nodes());
                signs.fill_with(|| Draws::Signs.next(rng));
                deflate(&mut signs);
                let mut image = Lanes::from_fn(self.nodes(), |i, lane| signs[i][lane]);
                self.multiply(&mut image);
                return image.dot(&signs);
            }
            let mut f = self.draw::<WIDTH>(Draws::Signs, rng);
            deflate(&mut f);
            f.dot(&f)
        };
        let known = leading.map_or(0.0, |(_, trace)| *trace);
        Vec::from_iter((0..blocks).flat_map(of_block).map(|rest| known + rest))
    }
}

/// A short walk from one node, which touches only the nodes that it can reach.
struct Walk<'a> {
    matrix: &'a Laplacian,
    steps: u32,
    a: f64,
    odd: bool,
    /// The place in `reached` of each node, or `u32::MAX`.
    places: Vec<u32>,
    reached: Vec<u32>,
    now: Vec<f64>,
    next: Vec<f64>,
    pushes: usize,
}

impl<'a> Walk<'a> {
    fn new(prior: &'a Operator) -> Option<Self> {
        let Some(Filter::Power { p, a }) = prior.root else {
            return None;
        };
        Some(Self {
            matrix: &prior.matrix,
            steps: p,
            a,
            odd: prior.odd_step.is_some(),
            places: vec![u32::MAX; prior.nodes()],
            reached: Vec::new(),
            now: Vec::new(),
            next: Vec::new(),
            pushes: 0,
        })
    }

    /// Takes `next` one step further than `now`.
    fn step(&mut self) {
        self.next.clear();
        self.next.resize(self.now.len(), 0.0);
        for (place, &value) in self.now.iter().enumerate() {
            let i = self.reached[place] as usize;
            self.next[place] += value * (1.0 - self.matrix.diagonal[i] / self.a);
            for (j, entry) in self.matrix.row(i) {
                if self.places[j] == u32::MAX {
                    self.places[j] = self.reached.len() as u32;
                    self.reached.push(j as u32);
                    self.next.push(0.0);
                }
                self.next[self.places[j] as usize] -= value * entry / self.a;
                self.pushes += 1;
            }
        }
    }

    fn variance(&mut self, start: usize) -> f64 {
        gpcurves_model::context::check();
        self.reached
            .drain(..)
            .for_each(|node| self.places[node as usize] = u32::MAX);
        self.reached.push(start as u32);
        self.places[start] = 0;
        self.now.clear();
        self.now.push(1.0);
        for _ in 0..self.steps {
            self.step();
            std::mem::swap(&mut self.now, &mut self.next);
        }
        if self.odd {
            self.step();
        }
        let other = if self.odd { &self.next } else { &self.now };
        self.now.iter().zip(other).map(|(a, b)| a * b).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gpcurves_graphs::Ensemble;
    use gpcurves_model::Kernel;
    use rand::{SeedableRng, rngs::ChaCha8Rng};

    #[test]
    fn the_trace_of_a_long_kernel_takes_fewer_functions_than_nodes_and_has_no_bias() {
        let rng = &mut ChaCha8Rng::seed_from_u64(1);
        let graph = Ensemble::regular(3).unwrap().sample(400, rng).unwrap();
        let nodes = Vec::from_iter(0..400);
        for kernel in [Kernel::random_walk(201, 2.0), Kernel::matern(2.0, 30.0)] {
            let kernel = kernel.unwrap();
            let matrix = Laplacian::new(&graph, &kernel, &nodes, &nodes);
            let operator = Operator::new(matrix, kernel.shape(), &|_| 3.0).unwrap();
            let exact: f64 = operator.diagonal(Workers::ONE).iter().sum();
            // Without its leading directions, this would take thousands of functions.
            let (variance, runs) = (1e-4, 50);
            let miss = |_| operator.trace(variance, rng).unwrap().0 / exact - 1.0;
            let misses = Vec::from_iter((0..runs).map(miss));
            let mean = misses.iter().sum::<f64>() / f64::from(runs);
            let square = misses.iter().map(|x| x * x).sum::<f64>() / f64::from(runs);
            assert!(square < 2.0 * variance, "{kernel}: {square}");
            assert!(
                mean.abs() < 4.0 * (square / f64::from(runs)).sqrt(),
                "{kernel}: {mean}"
            );
        }
    }
}
