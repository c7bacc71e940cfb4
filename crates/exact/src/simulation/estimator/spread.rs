//! How much the error differs from one data set to the next.

use super::Simulation;
use crate::ExactError;
use crate::posterior::{Level, MAX_AUTO_DENSE, Solver, SolverChoice};
use crate::simulation::inputs::Inputs;
use crate::simulation::sampler::Sampler;
use crate::simulation::strata::{Rarities, Strata};
use gpcurves_graphs::Graph;
use gpcurves_model::{
    Budget, Cost, CurvePoint, Estimator, Graphs, Measure, Plan, Problem, Replica, Sample,
};
use rand::Rng;
use std::sync::Arc;

/// The relative variance of a squared deviation, if the error is normal.
const VARIANCE: f64 = 2.0;
/// A replica has a multiple of so many data sets, whose sample variance wastes one.
const BATCH: f64 = 8.0;

/// The variance of the error between data sets. On an ensemble each has a graph of its own.
///
/// A [`Simulation`] averages over a part of each data set, which hides this scatter. Here every
/// data set is solved as it is drawn.
#[derive(Debug)]
pub struct Spread(Simulation);

/// One graph, ready for its data sets.
struct Prepared {
    sampler: Arc<Sampler>,
    inputs: Inputs,
    strata: Strata,
}

impl Spread {
    /// Prepares for graphs of `nodes` nodes.
    ///
    /// # Errors
    /// As for [`Simulation::new`]; for tasks, or a measure that only a mean over data sets defines;
    /// and if the graph is too large for the dense solver.
    pub fn new(problem: &Problem, nodes: usize) -> Result<Self, ExactError> {
        let simulation = Simulation::new(problem, nodes, Solver::Dense)?;
        let fault = if problem.tasks().is_some() {
            "tasks".into()
        } else if matches!(problem.measure(), Measure::Labelled | Measure::Unlabelled) {
            "a measure of labelled or unlabelled nodes, which one data set may not have".into()
        } else if simulation.profile.components[0] > MAX_AUTO_DENSE {
            format!("a component of over {MAX_AUTO_DENSE} nodes")
        } else {
            return Ok(Self(simulation));
        };
        Err(ExactError::Input(format!(
            "the spread is not supported with {fault}"
        )))
    }

    fn cost(&self, point: &CurvePoint, samples: f64) -> Cost {
        let (profile, nodes) = (&self.0.profile, self.0.profile.nodes);
        let work = profile.guess_work(&self.0.inputs(point.nu), &point.noises, nodes);
        let graphs = if profile.fresh { samples } else { 1.0 };
        Cost {
            seconds: graphs * profile.instance_seconds(nodes)
                + samples * point.noises.len() as f64 * work.dense_seconds,
            bytes: profile.bytes(nodes, 1),
        }
    }

    fn prepare(&self, point: &CurvePoint, rng: &mut dyn Rng) -> Result<Prepared, ExactError> {
        let Simulation {
            problem, profile, ..
        } = &self.0;
        let graph: Arc<Graph> = match problem.graphs() {
            Graphs::Given(graph) => graph.clone(),
            Graphs::Ensemble(ensemble) => ensemble.sample(profile.nodes, rng)?.into(),
        };
        let sampler = (self.0).sampler(&graph, profile.nodes, SolverChoice::DENSE.diagonal, rng)?;
        let even = self.0.inputs(point.nu);
        let inputs = even.on(problem, &graph).unwrap_or(even);
        let rarities = Rarities {
            inputs: &inputs,
            ranking: &profile.ranking,
            largest_void: usize::MAX,
            // An event counts here by the square of what it does to the error.
            lowest_noise: (point.noises.iter().map(|noise| noise.get().powi(2)))
                .fold(1.0, f64::min),
        };
        let parts = &sampler.instance.parts;
        let blocks = parts.blocks.iter().map(Vec::as_slice);
        let strata = rarities.strata(&graph, blocks.chain(parts.lone.chunks(1)));
        Ok(Prepared {
            sampler,
            inputs,
            strata,
        })
    }
}

impl Prepared {
    fn errors(&self, counts: &[u32], levels: &[Level]) -> Result<Vec<f64>, ExactError> {
        (levels
            .iter()
            .map(|&level| self.sampler.as_drawn(&self.inputs, counts, level)))
        .collect()
    }

    /// The variance at each level, from a sum over every data set.
    fn exhaust(&self, levels: &[Level]) -> Result<Vec<f64>, ExactError> {
        let solve = |(counts, chance): (Vec<u32>, f64)| Ok((self.errors(&counts, levels)?, chance));
        let all = self
            .inputs
            .data_sets()
            .map(solve)
            .collect::<Result<Vec<_>, ExactError>>()?;
        let variance = |k: usize| {
            let mean: f64 = all.iter().map(|(errors, chance)| chance * errors[k]).sum();
            all.iter()
                .map(|(errors, chance)| chance * (errors[k] - mean).powi(2))
                .sum()
        };
        Ok((0..levels.len()).map(variance).collect())
    }

    /// At each level, one stratified estimate y of the mean error, and that of its square less y².
    fn sample(&self, levels: &[Level], rng: &mut dyn Rng) -> Result<Vec<[f64; 2]>, ExactError> {
        let common = self.errors(&self.strata.draw_common(&self.inputs, rng), levels)?;
        let mut sums = vec![[0.0; 2]; levels.len()];
        for family in 0..self.strata.families() {
            let (counts, weight) = self.strata.draw_rare(family, &self.inputs, rng);
            for (k, rare) in self.errors(&counts, levels)?.into_iter().enumerate() {
                sums[k][0] += weight * (rare - common[k]);
                sums[k][1] += weight * (rare - common[k]).powi(2);
            }
        }
        let pair =
            |(common, [step, square]): (f64, [f64; 2])| [common + step, square - step * step];
        Ok(common.into_iter().zip(sums).map(pair).collect())
    }
}

impl Estimator for Spread {
    type Query = CurvePoint;
    type Pilot = ();
    /// The number of samples, or `None` to sum over every data set.
    type Effort = Option<usize>;
    type Output = Replica;
    type Error = ExactError;

    const VERSION: u32 = Simulation::VERSION;

    fn pilots(&self) -> usize {
        0
    }

    fn pilot_cost(&self, point: &CurvePoint, _: &Budget) -> Cost {
        self.cost(point, BATCH)
    }

    fn pilot(&self, _: &CurvePoint, _: &Budget, _: &mut dyn Rng) -> Result<(), ExactError> {
        Ok(())
    }

    fn plan(&self, point: &CurvePoint, budget: &Budget, _: &[()]) -> Plan<Option<usize>> {
        if let Some(exact) = self.0.planner(point, budget).exact_plan() {
            return Plan::new(1, None, exact.samples, exact.cost);
        }
        let size = budget.size(&Sample {
            batch: BATCH,
            fewest_batches: 2.0 * BATCH,
            ..Sample::new(VARIANCE, self.cost(point, BATCH).seconds / BATCH)
        });
        let samples = size.samples().max(2.0).floor();
        Plan::new(
            size.replicas,
            Some(samples as usize),
            samples as u64,
            self.cost(point, samples),
        )
    }

    fn replica(
        &self,
        point: &CurvePoint,
        effort: &Option<usize>,
        rng: &mut dyn Rng,
    ) -> Result<Replica, ExactError> {
        self.0.check(point.nu)?;
        let levels = Vec::from_iter(point.noises.iter().map(|&noise| self.0.level(noise)));
        let mut prepared = self.prepare(point, rng)?;
        let Some(count) = *effort else {
            return prepared.exhaust(&levels).map(Replica::new);
        };
        let mut samples = Vec::new();
        for number in 0..count {
            if number > 0 && self.0.profile.fresh {
                prepared = self.prepare(point, rng)?;
            }
            samples.push(prepared.sample(&levels, rng)?);
        }
        let variance = |k: usize| {
            let sum = |term: &dyn Fn([f64; 2]) -> f64| {
                samples.iter().map(|one| term(one[k])).sum::<f64>()
            };
            let (count, first) = (count as f64, samples[0][k][0]);
            let mean = first + sum(&|[y, _]| y - first) / count;
            sum(&|[y, _]| (y - mean).powi(2)) / (count - 1.0) + sum(&|[_, excess]| excess) / count
        };
        Ok(Replica::new((0..levels.len()).map(variance).collect()))
    }
}
