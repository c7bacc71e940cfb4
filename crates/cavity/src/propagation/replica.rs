//! One replica of propagation: its data sets, their losses, and what their scatter cannot show.

use super::average::GraphAverage;
use super::data_sets::{DataSet, ExampleLaw, SmallComponents};
use super::graphs::GraphLaw;
use super::measure::Expected;
use super::mixture::{Draw, Mixture, Sampler};
use super::node_laws::NodeLaws;
use super::sweep::{Solution, Stop};
use crate::CavityError;
use crate::examples::{Counts, NoiseGroup, UNUSUAL, nodes_within_reach};
use crate::tasks::deal;
use gpcurves_graphs::Graph;
use gpcurves_model::{CurvePoint, Observable, Replica, Sampling};
use rand::Rng;
use serde::{Deserialize, Serialize};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

/// What one replica does.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Effort {
    /// The nodes of each graph.
    pub(super) nodes: usize,
    /// The number of data sets.
    pub(super) rounds: usize,
    /// Whether they are all that there are.
    pub(super) exhaustive: bool,
    pub(super) mixture: Mixture,
    /// The relative distance from the fixed point at which propagation stops.
    pub(super) tolerance: f64,
}

/// A replica under way.
pub(crate) struct Run<'a> {
    average: &'a GraphAverage,
    point: &'a CurvePoint,
    effort: &'a Effort,
    expected: Expected,
    converged: Vec<bool>,
    /// The most sweeps of any data set, and the largest distance from its fixed point.
    pub sweeps: usize,
    residual: f64,
    ln_kappa: f64,
    /// The share of a graph's nodes whose loss one rare event can change.
    pub reach: f64,
}

impl<'a> Run<'a> {
    pub fn new(average: &'a GraphAverage, point: &'a CurvePoint, effort: &'a Effort) -> Self {
        let nu = average
            .example_law(point)
            .map_or(point.nu.get(), |law| law.rate);
        let own = match &average.equations.tasks {
            Some(tasks) => Counts::of_target(point.nu, tasks.shares[0]),
            None if average.problem.sampling() == Sampling::Distinct => Counts::bernoulli(nu),
            None => Counts::poisson(nu),
        };
        Self {
            average,
            point,
            effort,
            expected: Expected {
                own: average.has_independent_counts().then_some(own),
                nu,
            },
            converged: vec![true; point.noises.len()],
            sweeps: 0,
            residual: 0.0,
            ln_kappa: 0.0,
            reach: 0.0,
        }
    }

    /// Runs the replica.
    pub fn finish(mut self, rng: &mut dyn Rng) -> Result<Replica, CavityError> {
        let (effort, equations) = (self.effort, &self.average.equations);
        let errors = match (&self.average.graphs, effort.exhaustive) {
            (GraphLaw::Given(graph), true) => self.sum_over_data_sets(graph, rng)?,
            _ => effort.mixture.estimate(&self.draws(rng)?),
        };
        let scale = |&value: &f64| equations.observable.scale_at(self.expected.nu, value);
        // Sweeps settle the evidence to a number of nats per node, however few the labels are.
        let unit = |value: &f64| match equations.observable {
            Observable::Evidence => scale(value).max(1.0),
            _ => scale(value),
        };
        let bias = |value| self.residual * unit(value) + equations.fit_error() * scale(value);
        // Only the target's labels are averaged over, so another task's can be the rare event.
        let has_tasks = equations.tasks.is_some();
        let size = |value| if has_tasks { unit(value) } else { scale(value) };
        let is_random = !effort.exhaustive && self.expected.nu > 0.0;
        let share = f64::from(is_random) * self.reach / effort.rounds as f64;
        let replica = Replica {
            bias: errors.iter().map(bias).collect(),
            rare_event: errors.iter().map(|value| share * size(value)).collect(),
            converged: self.converged.clone(),
            ..Replica::new(errors.clone())
        };
        Ok(replica
            .with("ln_kappa", self.ln_kappa)
            .with("sweeps", self.sweeps as f64)
            .with("graph_nodes", effort.nodes as f64))
    }

    fn sum_over_data_sets(
        &mut self,
        graph: &Arc<Graph>,
        rng: &mut dyn Rng,
    ) -> Result<Vec<f64>, CavityError> {
        let law = self.average.example_law_on(graph, self.point);
        let (mut sums, mut total) = (vec![0.0; self.point.noises.len()], 0.0);
        let mut all = law.every_data_set().filter(|set| set.1 > 0.0).peekable();
        while all.peek().is_some() {
            let batch = all.by_ref().take(self.average.data_sets_at_once());
            let (sets, chances): (Vec<_>, Vec<f64>) =
                (batch.map(|(counts, chance)| (DataSet::new(counts, &law), chance))).unzip();
            let losses = self.losses(graph, chances.iter().sum(), sets, rng)?;
            for (losses, chance) in losses.iter().zip(chances) {
                (sums.iter_mut().zip(losses)).for_each(|(sum, loss)| *sum += chance * loss);
                total += chance;
            }
        }
        Ok(sums.iter().map(|sum| sum / total).collect())
    }

    /// Draws the data sets, and measures each.
    pub(super) fn draws(&mut self, rng: &mut dyn Rng) -> Result<Vec<Draw>, CavityError> {
        let rounds = self.effort.rounds;
        match &self.average.graphs {
            GraphLaw::Given(graph) => self.on_given_graph(graph, rng),
            GraphLaw::Sampled(..) => (0..rounds).map(|_| self.on_new_graph(rng)).collect(),
        }
    }

    fn on_given_graph(
        &mut self,
        graph: &Arc<Graph>,
        rng: &mut dyn Rng,
    ) -> Result<Vec<Draw>, CavityError> {
        let (average, rounds) = (self.average, self.effort.rounds);
        let law = average.example_law_on(graph, self.point);
        let variances = self.variances(graph, &law)?;
        let sampler = Sampler::new(&self.effort.mixture, &law, graph, variances);
        let (small, mut draws) = (self.small_components(graph), Vec::new());
        while draws.len() < rounds {
            let (mut sets, mut ratios) = (Vec::new(), Vec::new());
            for index in (draws.len()..rounds).take(average.data_sets_at_once()) {
                let mut set = DataSet::new(sampler.draw(index, rounds, rng), &law);
                ratios.push(sampler.ratios(&set.counts));
                small.redraw(&mut set, rng);
                sets.push(set);
            }
            let losses = self.losses(graph, sets.len() as f64 / rounds as f64, sets, rng)?;
            let draw = |(losses, ratios)| Draw { losses, ratios };
            draws.extend(losses.into_iter().zip(ratios).map(draw));
        }
        Ok(draws)
    }

    /// The variances that make a node influential: its prior one and, where an empty node is rare and
    /// is not averaged over, the one that all other nodes' examples leave.
    fn variances(&self, graph: &Graph, law: &ExampleLaw) -> Result<Vec<Vec<f64>>, CavityError> {
        let (average, equations) = (self.average, &self.average.equations);
        let Some(network) = average.shared_network(graph)? else {
            return Ok(Vec::new());
        };
        let mut variances = vec![Vec::from_iter(network.priors.iter().map(|prior| prior[1]))];
        let is_rare = law.all_empty(1, 1.0) < UNUSUAL && !average.has_independent_counts();
        if is_rare && self.effort.mixture.is_mixed() {
            let least = (self.point.noises.iter()).min_by(|a, b| a.get().total_cmp(&b.get()));
            let counts = vec![law.rate.ceil() as u32; law.nodes];
            for noise in NoiseGroup::split(least.copied().as_slice(), equations.true_noise, 1) {
                let solution = network.solve(equations, &counts, &noise, Stop::ROUGH);
                variances.push(solution.marginals.iter().map(|node| node.error).collect());
            }
        }
        Ok(variances)
    }

    /// The graph stands for an infinite one. Its stratified counts are independent up to order 1/V,
    /// as its edges are.
    fn on_new_graph(&mut self, rng: &mut dyn Rng) -> Result<Draw, CavityError> {
        let law = Counts::new(self.average.problem.sampling(), self.point.nu).tilted();
        let mut losses = vec![0.0; self.point.noises.len()];
        let (graphs, equations) = (&self.average.graphs, &self.average.equations);
        let round = graphs.round(self.effort.nodes, equations.has_parallel_edges, rng)?;
        let laws = NodeLaws::on_round(
            &self.average.problem,
            &round,
            self.point.nu,
            equations.has_parallel_edges,
        );
        for (sample, laws) in round.into_iter().zip(laws) {
            if matches!(graphs, GraphLaw::Sampled(ensemble, _) if ensemble.is_supplied()) {
                equations.check_sample(&sample.graph)?;
            }
            let mut set = DataSet {
                counts: match &laws {
                    Some(laws) => laws.stratified(rng),
                    None => law.stratified(sample.graph.node_count(), rng),
                },
                weights: sample.weights,
                laws: laws.map(Rc::new),
            };
            self.small_components(&sample.graph).redraw(&mut set, rng);
            let share = sample.share / self.effort.rounds as f64;
            let own = self.losses(&sample.graph, share, vec![set], rng)?.concat();
            (losses.iter_mut().zip(own)).for_each(|(sum, loss)| *sum += sample.share * loss);
        }
        let ratios = vec![1.0];
        Ok(Draw { losses, ratios })
    }

    /// Only the error can be ruled by a rare empty component.
    fn small_components(&self, graph: &Graph) -> SmallComponents {
        let average = self.average;
        let is_error = average.equations.observable == Observable::Error;
        match average.has_independent_counts() && average.has_one_graph() && is_error {
            true => SmallComponents::new(
                graph,
                &Counts::new(average.problem.sampling(), self.point.nu),
            ),
            false => SmallComponents::default(),
        }
    }

    /// The loss of each of `sets` at each noise level. Together they are this `share` of the replica.
    fn losses(
        &mut self,
        graph: &Arc<Graph>,
        share: f64,
        mut sets: Vec<DataSet>,
        rng: &mut dyn Rng,
    ) -> Result<Vec<Vec<f64>>, CavityError> {
        let (average, equations) = (self.average, &self.average.equations);
        let (fresh, stop) = (OnceLock::new(), Stop::Mean(self.effort.tolerance));
        let network = average.network(graph, &fresh, stop, rng)?;
        self.ln_kappa += share * network.ln_kappa;
        let given = sets[0]
            .laws
            .iter()
            .filter(|_| average.graphs.given_nodes().is_some());
        let weight = given
            .flat_map(|laws| &laws.shares)
            .fold(1.0, |most, &share| share.max(most));
        let reached = nodes_within_reach(network.means[0], self.expected.nu) + weight - 1.0;
        self.reach = self.reach.max(reached / graph.node_count() as f64).min(1.0);
        if let Some(tasks) = &equations.tasks {
            (sets.iter_mut()).for_each(|set| set.counts = by_task(&set.counts, &tasks.shares, rng));
        }
        let width = match average.is_small_forest {
            true => 1,
            false => average.density.width(&equations.layout, self.effort.nodes),
        };
        let mut losses = vec![Vec::new(); sets.len()];
        for group in NoiseGroup::split(&self.point.noises, equations.true_noise, width) {
            let counts: Vec<&[u32]> = sets.iter().map(|set| &set.counts[..]).collect();
            let solve = |counts: &&[u32]| network.solve(equations, counts, &group, stop);
            let solutions: Vec<Solution> = match average.is_small_forest {
                true => network.solve_forest(equations, &counts, &group),
                false => counts.iter().map(solve).collect(),
            };
            for ((set, solution), losses) in sets.iter().zip(&solutions).zip(&mut losses) {
                let values = network.measure(equations, set, solution, &self.expected, &group);
                for &value in &values[..group.levels] {
                    self.converged[losses.len()] &= solution.converged;
                    losses.push(CavityError::at_least(equations.observable.least(), value)?);
                }
                self.sweeps = self.sweeps.max(solution.sweeps);
                self.residual = self.residual.max(solution.residual);
            }
        }
        Ok(losses)
    }
}

/// Deals each node's examples among the tasks. The result runs by task, and within a task by node.
fn by_task(totals: &[u32], shares: &[f64], rng: &mut dyn Rng) -> Vec<u32> {
    let mut counts = vec![0; totals.len() * shares.len()];
    for (node, &total) in totals.iter().enumerate() {
        let own = counts[node..].iter_mut().step_by(totals.len());
        (own.zip(deal(total, shares, rng))).for_each(|(count, dealt)| *count = dealt);
    }
    counts
}
