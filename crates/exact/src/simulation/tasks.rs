//! Several tasks, as one task with a random prior.
//!
//! Given the other tasks' examples, the target is a Gaussian process whose covariance is their
//! posterior. Its own examples are independent of theirs, so every estimator for one task applies.

use super::inputs::{Inputs, deviation};
use super::profile::Profile;
use super::rare_others::{self, Counts, RareOthers};
use super::round::{Draw, Round};
use super::sampler::{Recipe, Sampler};
use crate::ExactError;
use crate::posterior::{Factor, Level, Solver, in_order, solve_seconds};
use crate::posterior::{Instance, gather};
use crate::posterior::{Partition, roots};
use faer::Mat;
use gpcurves_graphs::Graph;
use gpcurves_model::{Cost, Kernel, Observable, Tasks};
use rand::rngs::ChaCha8Rng;
use rand::{Rng, RngExt, SeedableRng};

/// The joint prior of all tasks on one draw of their graphs.
pub(super) struct JointPrior {
    tasks: Tasks,
    /// The sets of nodes that no task's graph joins. A lone node is one too, since the other tasks'
    /// examples make each differ.
    parts: Partition,
    blocks: Blocks,
}

/// The target's covariance on each part, and the evidence of the examples that it is given.
type Conditioned = (Vec<Mat<f64>>, f64);

enum Blocks {
    /// The covariance of one task, by part.
    Shared(Vec<Mat<f64>>),
    /// The square root of each task's covariance, by task and then by part.
    Roots(Vec<Vec<Mat<f64>>>),
}

/// The solver to use. Only the dense one handles tasks and the other observables.
pub(super) fn solver(profile: &Profile, asked: Solver) -> Result<Solver, ExactError> {
    match asked {
        _ if profile.is_plain => Ok(asked),
        Solver::Auto | Solver::Columns | Solver::Dense => Ok(Solver::Dense),
        _ => Err(ExactError::Input(
            "tasks, the log-loss and the evidence need the dense solver".into(),
        )),
    }
}

/// What is rare among the other tasks' examples, if there are tasks and anything is.
pub(super) fn rare_others(tasks: Option<&Tasks>, inputs: &Inputs) -> Option<RareOthers> {
    RareOthers::find(inputs, &tasks?.covariance()[tasks?.target()])
}

impl Inputs {
    /// The cost of conditioning a component of `size` nodes on the other tasks' examples. It takes
    /// about two solves of the joint matrix, and holds that, its factor and the cross terms.
    pub fn conditioning(&self, size: usize) -> Cost {
        let occupied: f64 = self
            .others
            .iter()
            .map(|other| 1.0 - other.1.own.empty)
            .sum();
        let (size, tasks) = (size as f64, self.others.len() as f64);
        let joint = size * (1.0 + occupied);
        match tasks > 0.0 {
            true => Cost {
                seconds: 2.0 * solve_seconds(joint, size * occupied.max(0.5), false),
                bytes: 8.0 * (3.0 * joint * joint + (tasks + 2.0) * size * size),
            },
            false => Cost::default(),
        }
    }
}

impl JointPrior {
    /// Tasks that share the graph of `instance`, all of whose components are dense.
    pub fn shared(tasks: &Tasks, instance: &Instance) -> Self {
        let (parts, prior) = (&instance.parts, &instance.student);
        let lone = parts
            .lone
            .iter()
            .map(|&node| (vec![node], Mat::full(1, 1, prior.lone)));
        let joined = parts
            .blocks
            .iter()
            .cloned()
            .zip(prior.blocks.iter().cloned());
        let (nodes, blocks) = joined.chain(lone).unzip();
        Self {
            tasks: tasks.clone(),
            parts: Partition::of_blocks(nodes),
            blocks: Blocks::Shared(blocks),
        }
    }

    /// Tasks with one of `graphs` each.
    pub fn evolving(tasks: &Tasks, graphs: &[Graph], kernel: &Kernel) -> Result<Self, ExactError> {
        let edges = graphs.iter().flat_map(Graph::edges);
        let mut edges: Vec<_> = edges.map(|(i, j, _)| (i as u32, j as u32)).collect();
        edges.sort_unstable();
        edges.dedup();
        let union = Graph::from_edges(graphs[0].node_count(), &edges)
            .map_err(|error| ExactError::Input(error.to_string()))?;
        let parts = Partition::of_blocks(union.components());
        let roots = graphs.iter().map(|graph| roots(graph, kernel, &parts));
        Ok(Self {
            tasks: tasks.clone(),
            blocks: Blocks::Roots(roots.collect::<Result<_, _>>()?),
            parts,
        })
    }

    /// The covariance of `points`, each a task and a place in the part `part`.
    fn covariance(&self, part: usize, points: &[(usize, usize)]) -> Mat<f64> {
        let size = points.len();
        let mut matrix = match &self.blocks {
            Blocks::Shared(blocks) => {
                Mat::from_fn(size, size, |a, b| blocks[part][(points[a].1, points[b].1)])
            }
            Blocks::Roots(roots) => {
                let entry = |k, a: usize| roots[points[a].0][part][(points[a].1, k)];
                let rows = Mat::from_fn(self.parts.blocks[part].len(), size, entry);
                rows.transpose() * &rows
            }
        };
        for (column, &(t, _)) in matrix.col_iter_mut().zip(points) {
            let correlations = &self.tasks.covariance()[t];
            (column.iter_mut().zip(points)).for_each(|(entry, &(s, _))| *entry *= correlations[s]);
        }
        matrix
    }

    /// At each level: the target's covariance on each part, given `others`, which has each other
    /// task and its counts; and the evidence of those examples, if that is what is measured.
    fn conditioned(
        &self,
        others: &[(usize, Vec<u32>)],
        levels: &[Level],
    ) -> Result<Vec<Conditioned>, ExactError> {
        let mut found = vec![(Vec::new(), 0.0); levels.len()];
        for (part, nodes) in self.parts.blocks.iter().enumerate() {
            let own: Vec<usize> = (0..nodes.len()).collect();
            let mut points: Vec<_> = own.iter().map(|&i| (self.tasks.target(), i)).collect();
            let mut counts = vec![0; nodes.len()];
            for (task, all) in others {
                for (place, count) in gather(all, nodes)
                    .into_iter()
                    .enumerate()
                    .filter(|e| e.1 > 0)
                {
                    points.push((*task, place));
                    counts.push(count);
                }
            }
            let joint = self.covariance(part, &points);
            for ((blocks, evidence), &level) in found.iter_mut().zip(levels) {
                let whitened = Factor::new(&joint, &counts, level.assumed)?.whiten(&joint, &own);
                let prior = joint.get(..own.len(), ..own.len());
                blocks.push(prior - whitened.transpose() * &whitened);
                if level.observable == Observable::Evidence {
                    let nodes = in_order(&joint, &counts, level)?;
                    let terms = nodes.iter().zip(&counts);
                    *evidence += terms
                        .map(|(node, &n)| node.with_examples(n.into(), level))
                        .sum::<f64>();
                }
            }
        }
        Ok(found)
    }

    /// Draws `count` samples, each with new examples of every task. `instance` is the target's alone.
    pub fn round(
        &self,
        instance: &Instance,
        recipe: &Recipe,
        count: usize,
        rng: &mut dyn Rng,
    ) -> Result<Round, ExactError> {
        let inputs = recipe.inputs;
        let strata = rare_others(Some(&self.tasks), inputs);
        let mut round = Round::new(recipe.levels.len());
        for _ in 0..count {
            // Each level and stratum has a prior of its own, but one seed gives all the same examples.
            let seed = rng.random();
            let common = match &strata {
                Some(strata) => strata.draw_common(inputs, rng),
                None => rare_others::draw(inputs, rng),
            };
            let (mut draw, void_steps) = self.draw(instance, recipe, &common, seed)?;
            if let Some(strata) = &strata {
                let (rare, weight) = strata.draw_rare(inputs, rng);
                draw.scale(1.0 - weight);
                draw.add(weight, self.draw(instance, recipe, &rare, seed)?.0);
                // So few examples would fit their control exactly.
                draw.controls.other_tasks *= f64::from(!strata.is_occupied);
            }
            round.draws.push(draw);
            round.void_steps.extend(void_steps);
        }
        Ok(round)
    }

    /// One sample of the target, given the examples of the `others`, and its steps to voids.
    fn draw(
        &self,
        instance: &Instance,
        recipe: &Recipe,
        others: &Counts,
        seed: [u8; 32],
    ) -> Result<(Draw, Vec<Draw>), ExactError> {
        let (inputs, mut all, mut void_steps) = (recipe.inputs, Draw::default(), Vec::new());
        let examples = others
            .iter()
            .flat_map(|other| &other.1)
            .map(|&n| f64::from(n));
        let expected: f64 = inputs.others.iter().map(|other| other.1.rate).sum();
        let surplus = examples.sum::<f64>() / inputs.nodes as f64 - expected;
        let conditioned = self.conditioned(others, recipe.levels)?;
        for ((blocks, evidence), level) in conditioned.into_iter().zip(recipe.levels) {
            let sampler = Sampler::new(instance.with_prior(self.parts.clone(), blocks));
            let levels = std::slice::from_ref(level);
            let rng = &mut ChaCha8Rng::from_seed(seed);
            let one = sampler.round(&Recipe { levels, ..*recipe }, 1, rng)?;
            // Every example adds the same entropy of its noise, so their number is replaced by its mean.
            let entropy = match level.observable {
                Observable::Evidence => {
                    (level.observable).loss(0.0, 0.0, level.assumed, level.actual)
                }
                _ => 0.0,
            };
            let of_others = evidence / inputs.nodes as f64 - surplus * entropy;
            all.errors.push(one.draws[0].errors[0] + of_others);
            all.controls = one.draws[0].controls;
            void_steps.resize(one.void_steps.len(), Draw::default());
            for (all, step) in void_steps.iter_mut().zip(&one.void_steps) {
                all.errors.push(step.errors[0]);
                all.controls = step.controls;
            }
        }
        all.controls.other_tasks = self.control(inputs, others);
        Ok((all, void_steps))
    }

    /// Σ ln(1 + n) over the other tasks' counts, less its mean, weighted by squared correlation.
    fn control(&self, inputs: &Inputs, others: &[(usize, Vec<u32>)]) -> f64 {
        let correlations = &self.tasks.covariance()[self.tasks.target()];
        let term = |((task, counts), (_, own)): (&(usize, Vec<u32>), &(usize, Inputs))| {
            let sum = counts.iter().map(|&n| f64::from(n).ln_1p()).sum();
            correlations[*task].powi(2)
                * deviation(sum, counts.len() as f64 * own.own.mean(f64::ln_1p))
        };
        others.iter().zip(&inputs.others).map(term).sum()
    }
}
