//! A graph with its prior variances found, ready for any number of data sets.

use super::forest::ForestPass;
use super::schedule::Schedule;
use super::sweep::{Pass, Solution, Stop};
use crate::CavityError;
use crate::equations::Equations;
use crate::examples::NoiseGroup;
use crate::update::{Both, Layout, Levels, MAX_GROUP, Marginal, Site};
use gpcurves_graphs::Graph;
use gpcurves_model::Observable;
use std::sync::OnceLock;

#[derive(Clone, Debug)]
pub(super) struct Network {
    pub schedule: Schedule,
    /// What each node's raw variance is divided by, for the student and the teacher.
    pub kappas: Vec<Both>,
    /// Each node's normalised prior variance, for the student and the teacher.
    pub priors: Vec<Both>,
    /// The mean raw prior variances.
    pub means: Both,
    pub ln_kappa: f64,
    /// Whether the prior variances converged, and how far they are from their fixed point.
    pub converged: bool,
    pub residual: f64,
    /// If the tasks have graphs of their own, the network of each alone.
    pub tasks: Vec<Self>,
    /// When passes without data stop, and the Bethe formula that such a pass gives.
    pub stop: Stop,
    pub bethe: OnceLock<f64>,
}

impl Network {
    /// Propagates without data on the student's graph and the teacher's.
    pub fn new(
        equations: &Equations,
        graphs: [&Graph; 2],
        members: usize,
        stop: Stop,
    ) -> Result<Self, CavityError> {
        let schedule = Schedule::new(equations, graphs, members);
        let nodes = schedule.nodes();
        let mut network = Self {
            schedule,
            kappas: vec![[1.0; 2]; nodes],
            priors: vec![[1.0; 2]; nodes],
            means: [1.0; 2],
            ln_kappa: 0.0,
            converged: true,
            residual: 0.0,
            tasks: Vec::new(),
            stop,
            bethe: OnceLock::new(),
        };
        let mut raw = network.raw_priors(equations, 0, stop);
        for (part, graph) in graphs.iter().enumerate() {
            if part == 1 && equations.has_teacher {
                raw = network.raw_priors(equations, 1, stop);
            }
            let mean = raw.iter().sum::<f64>() / nodes as f64;
            network.means[part] = mean;
            if part == 0 {
                network.ln_kappa = equations.ln_kappa(mean);
            }
            // Without edges the two normalisations coincide, and the local one cannot underflow.
            let local = equations.is_local(part) || graph.edge_count() == 0;
            for (node, &own) in raw.iter().enumerate() {
                if !local {
                    network.kappas[node][part] = equations.divisor(part, mean)?;
                    network.priors[node][part] = own / mean;
                } else if !network.schedule.links(node).is_empty() {
                    network.kappas[node][part] = equations.divisor(part, own)?;
                }
            }
        }
        Ok(network)
    }

    fn raw_priors(&mut self, equations: &Equations, part: usize, stop: Stop) -> Vec<f64> {
        let strengths = &self.schedule.strengths;
        let site = |node: usize, _| Site {
            diagonal: [equations.site(strengths[node]).diagonal[part]; 2],
            ..Site::default()
        };
        let pass = Pass {
            schedule: &self.schedule,
            layout: &Layout::new(&equations.pencils[part], None),
            noises: &NoiseGroup::unused(),
            site: &site,
            part,
            wants_bethe: false,
        };
        let (solution, isolated) = (pass.solve(stop), equations.isolated_prior(part));
        self.converged &= solution.converged;
        self.residual += solution.residual;
        let prior = |(marginal, strength): (&Marginal, &Both)| {
            if strength[part] > 0.0 {
                marginal.variance
            } else {
                isolated
            }
        };
        solution
            .marginals
            .iter()
            .zip(strengths)
            .map(prior)
            .collect()
    }

    /// The Bethe formula without examples. It is found once, without blocking another thread.
    pub fn bethe_without_data(&self, equations: &Equations) -> f64 {
        self.bethe.get().copied().unwrap_or_else(|| {
            let counts = vec![0; self.schedule.nodes() * equations.layout.tasks()];
            let solution = self.solve(equations, &counts, &NoiseGroup::unused(), self.stop);
            *self.bethe.get_or_init(|| solution.bethe[0])
        })
    }

    /// The normalised marginals of every node, given every example but the target's own there.
    /// `counts` runs by task, and within a task by node.
    pub fn solve(
        &self,
        equations: &Equations,
        counts: &[u32],
        noises: &NoiseGroup,
        stop: Stop,
    ) -> Solution {
        let nodes = self.schedule.nodes();
        let site = |node: usize, task: usize| {
            let count = counts[task * nodes + node];
            self.site(equations, node, task, |kappa| noises.data(count, kappa))
        };
        let pass = Pass {
            schedule: &self.schedule,
            layout: &equations.layout,
            noises,
            site: &site,
            part: 0,
            wants_bethe: equations.observable == Observable::Evidence,
        };
        self.normalise(equations, counts, noises, pass.solve(stop))
    }

    /// The same on a forest, for up to [`LANES`](crate::update::LANES) data sets at one noise level.
    pub fn solve_forest(
        &self,
        equations: &Equations,
        sets: &[&[u32]],
        noise: &NoiseGroup,
    ) -> Vec<Solution> {
        let nodes = self.schedule.nodes();
        let site = |node: usize, task: usize, slot: usize| {
            let count = |k: usize| {
                sets.get(slot * MAX_GROUP + k)
                    .map_or(0, |c| c[task * nodes + node])
            };
            let data = |kappa| std::array::from_fn(|k| noise.data(count(k), kappa)[0]);
            self.site(equations, node, task, data)
        };
        let pass = ForestPass {
            schedule: &self.schedule,
            layout: &equations.layout,
            noise_ratio: noise.ratios[0],
            site: &site,
            wants_bethe: equations.observable == Observable::Evidence,
        };
        let finish = |(counts, raw): (&&[u32], _)| self.normalise(equations, counts, noise, raw);
        sets.iter().zip(pass.solve()).map(finish).collect()
    }

    fn of_task(&self, task: usize) -> &Self {
        self.tasks.get(task).unwrap_or(self)
    }

    /// A node in one task, whose `data` follow from its κ.
    #[inline(always)]
    fn site(
        &self,
        equations: &Equations,
        node: usize,
        task: usize,
        data: impl Fn(f64) -> Levels,
    ) -> Site {
        let [own, teachers] = self.of_task(task).kappas[node];
        let strength = self.of_task(task).schedule.strengths[node];
        Site {
            scale: [1.0; 2],
            diagonal: equations.site(strength).diagonal,
            data: data(own),
            conversion: (own / teachers).sqrt(),
        }
    }

    /// Divides raw marginals by κ, and adds the nodes without edges.
    fn normalise(
        &self,
        equations: &Equations,
        counts: &[u32],
        noises: &NoiseGroup,
        mut solution: Solution,
    ) -> Solution {
        let nodes = self.schedule.nodes();
        solution.converged &= self.converged;
        solution.residual += self.residual;
        for (node, marginals) in solution.marginals.chunks_mut(noises.width).enumerate() {
            if self.schedule.links(node).is_empty() {
                let [variance, error] = self.priors[node];
                let gain = |task: usize, level: usize| {
                    self.of_task(task).priors[node][0]
                        * noises.data(counts[task * nodes + node], 1.0)[level]
                };
                for (level, marginal) in marginals.iter_mut().enumerate() {
                    let tasks = equations.tasks.as_ref();
                    let (left, ln_det) = tasks.map_or((1.0, 0.0), |t| t.alone(|t| gain(t, level)));
                    *marginal = Marginal { variance, error }.times(left);
                    solution.bethe[level] += ln_det + (left * gain(0, level)).ln_1p();
                }
            } else {
                let factor = self.kappas[node][0].recip();
                marginals
                    .iter_mut()
                    .for_each(|marginal| *marginal = marginal.times(factor));
            }
        }
        solution
    }
}
