//! The facts about a problem that settle its cost.

use super::component::TINY;
use super::inputs::{Inputs, Labelling};
use super::strata::Ranking;
use crate::posterior::components;
use crate::posterior::{SPARSE_TOLERANCE, products, spectral_bound};
use gpcurves_graphs::{Ensemble, Graph};
use gpcurves_model::{
    Cost, Graphs, Kernel, Measure, Normalisation, Observable, Problem, Shape, StudentView, Tasks,
    Truth,
};

/// Where a smaller share of the nodes is empty, a data set has too few to measure the error on them.
const FEWEST_EMPTY: f64 = 0.049;

/// What is known of a problem's graphs before any is drawn.
pub(super) struct Profile {
    pub nodes: usize,
    /// The sizes of the components, largest first. An ensemble is taken to have only one.
    pub components: Vec<usize>,
    /// Entries in a row of the Laplacian.
    pub row_length: f64,
    /// The mean number of further edges at the end of an edge. Hubs make it far exceed the degree.
    pub branching: f64,
    /// The kernels that are normalised locally, and so need every prior variance.
    pub local_shapes: Vec<Shape>,
    /// Sparse products in one product with the steepest kernel, if it has a polynomial.
    pub products: Option<f64>,
    /// The number of priors: the student's, and perhaps the teacher's.
    pub priors: f64,
    pub mismatched: bool,
    pub observable: Observable,
    /// Whether the error of a single task is measured, which every solver can do.
    pub is_plain: bool,
    /// Whether all nodes have one rate of examples, and one weight in the loss.
    pub is_even: bool,
    /// Whether every round has a new graph.
    pub fresh: bool,
    /// The unusual nodes of a given graph.
    pub ranking: Ranking,
    /// Whether graphs are drawn with importance weights, where pilots can anchor them.
    pub rare_hubs: bool,
    /// Whether a graph may have to be mixed by switching edges, which is slower than drawing it.
    pub is_switched: bool,
    /// The cost of one data set, if the sparse solver takes the iterative one's place.
    pub factor: Option<Cost>,
}

impl Profile {
    pub fn new(problem: &Problem, nodes: usize, labelling: Option<&Labelling>) -> Self {
        let view = problem.teacher().map(|teacher| &teacher.view);
        let other = match view {
            Some(StudentView::Other(graph)) => Some(&**graph),
            _ => None,
        };
        let perturbed = matches!(view, Some(StudentView::Perturbed(_)))
            || problem.tasks().is_some_and(Tasks::evolves);

        let mut sizes = vec![nodes];
        let mut ranking = Ranking::default();
        let (degree, mean_square, strength): (f64, f64, f64);
        match problem.graphs() {
            Graphs::Given(graph) => {
                let components = components(graph, other);
                let mut features = Vec::new();
                if let Some(Truth::Target(values)) = problem.teacher().map(|teacher| &teacher.truth)
                {
                    features.push(values.iter().map(|value| value * value).collect());
                }
                if !problem.treats_nodes_alike() {
                    let weights = [
                        problem.inputs(),
                        problem.measure().weights(problem.inputs()),
                    ];
                    features.extend(weights.map(|own| own.on(problem.graphs(), graph)));
                }
                let graphs: Vec<&Graph> = other.into_iter().chain([&**graph]).collect();
                // Tiny components are summed over, so no state of theirs is missed.
                let sampled = components
                    .iter()
                    .filter(|one| one.len() > TINY.min(nodes / 4).max(1));
                let is_open = |&node: &u32| labelling.is_none_or(|all| all.is_open(node as usize));
                ranking = Ranking::new(
                    &graphs,
                    sampled.flatten().copied().filter(is_open),
                    &features,
                );
                if !perturbed {
                    sizes = components.iter().map(Vec::len).collect();
                    sizes.sort_unstable_by(|a, b| b.cmp(a));
                }
                degree = 2.0 * graph.edge_count() as f64 / nodes as f64;
                let squares = (0..nodes).map(|i| (graph.degree(i) as f64).powi(2));
                mean_square = squares.sum::<f64>() / nodes as f64;
                strength = graph
                    .greatest_strength()
                    .max(other.map_or(0.0, Graph::greatest_strength));
            }
            Graphs::Ensemble(ensemble) => {
                degree = ensemble.mean_degree();
                strength = typical_hub(ensemble, nodes);
                let square =
                    |&(k, chance): &(usize, f64)| chance * (k as f64).min(strength).powi(2);
                mean_square = ensemble
                    .degree_law()
                    .probabilities()
                    .iter()
                    .map(square)
                    .sum();
            }
        }
        let teacher = problem
            .teacher()
            .and_then(|teacher| teacher.kernel(problem.kernel()));
        let kernels = [Some(*problem.kernel()), teacher].into_iter().flatten();
        let is_local = |kernel: &Kernel| kernel.normalisation() == Normalisation::Local;
        // A teacher with the student's own kernel and graph shares its prior.
        let distinct = if teacher == Some(*problem.kernel()) && other.is_none() && !perturbed {
            1
        } else {
            2
        };
        let local = kernels.clone().take(distinct).filter(is_local);
        let local_shapes = local.map(|kernel| kernel.shape()).collect();
        let bound = |kernel| spectral_bound(&kernel, strength);
        let mut counts = kernels.map(|k| products(k.shape(), bound(k), SPARSE_TOLERANCE));
        Self {
            nodes,
            components: sizes,
            row_length: 1.0 + degree,
            branching: mean_square / degree.max(f64::MIN_POSITIVE) - 1.0,
            local_shapes,
            products: counts.try_fold(0.0, |most, count| Some(count?.max(most))),
            priors: 1.0 + f64::from(teacher.is_some()),
            observable: problem.observable(),
            is_plain: problem.observable() == Observable::Error && problem.tasks().is_none(),
            is_even: problem.treats_nodes_alike(),
            mismatched: problem.teacher().is_some(),
            fresh: perturbed || !matches!(problem.graphs(), Graphs::Given(_)),
            ranking,
            rare_hubs: matches!(problem.graphs(), Graphs::Ensemble(e) if e.has_rare_hubs()),
            is_switched: matches!(problem.graphs(), Graphs::Ensemble(Ensemble::Degrees(_))),
            factor: None,
        }
    }

    /// Whether only the dense solver can measure the error. It finds what a labelled node's would be
    /// without its labels, and a sparse factor does so only for the student's own variance.
    pub fn needs_dense(&self, inputs: &Inputs) -> bool {
        let holds_out = self.factor.is_some() && inputs.is_poisson() && !self.mismatched;
        inputs.measure == Measure::Unlabelled && inputs.own.empty < FEWEST_EMPTY && !holds_out
    }

    /// The nodes left to the iterative or the sparse solver.
    pub fn large_nodes(&self, dense_up_to: usize) -> usize {
        self.components
            .iter()
            .take_while(|&&size| size > dense_up_to.max(1))
            .sum()
    }

    /// The sizes of the components that the dense solver gets.
    pub fn dense_sizes(&self, dense_up_to: usize) -> impl Iterator<Item = usize> {
        self.components
            .iter()
            .copied()
            .filter(move |&size| 1 < size && size <= dense_up_to)
    }
}

/// The degree that about one node among `nodes` reaches.
fn typical_hub(ensemble: &Ensemble, nodes: usize) -> f64 {
    let law = ensemble.degree_law();
    let mut tail = 0.0;
    let hub = law.probabilities().iter().rev().find(|&&(_, chance)| {
        tail += chance;
        tail * nodes as f64 >= 0.5
    });
    hub.map_or(1, |&(degree, _)| degree.min(nodes)) as f64
}
