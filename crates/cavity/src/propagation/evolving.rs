//! The network of tasks that each have a graph of their own. Messages run on the union of the graphs.

use super::network::Network;
use super::schedule::Schedule;
use super::sweep::Stop;
use crate::CavityError;
use crate::equations::Equations;
use gpcurves_graphs::Graph;

impl Network {
    /// `graphs` has the graph of each task, with the target's first.
    pub fn evolving(
        equations: &Equations,
        graphs: &[&Graph],
        stop: Stop,
    ) -> Result<Self, CavityError> {
        let pairs = |graph: &&Graph| {
            graph
                .edges()
                .map(|(i, j, _)| (i as u32, j as u32))
                .collect::<Vec<_>>()
        };
        let mut edges: Vec<_> = graphs.iter().flat_map(pairs).collect();
        edges.sort_unstable();
        edges.dedup();
        let union = Graph::from_edges(graphs[0].node_count(), &edges)
            .map_err(|error| CavityError::Unsupported(error.to_string()))?;
        let mut schedule = Schedule::new(equations, [&union; 2], 1);
        schedule.by_task = couplings(equations, &schedule, graphs);

        let mut own = Vec::new();
        for graph in graphs {
            let mut network = Self::new(equations, [graph; 2], 1, stop)?;
            // A node that is isolated for this task alone still sends messages, so it needs its κ.
            for node in
                (0..graph.node_count()).filter(|&i| graph.degree(i) == 0 && union.degree(i) > 0)
            {
                if equations.is_local(0) || graph.edge_count() == 0 {
                    network.kappas[node][0] = equations.divisor(0, equations.isolated_prior(0))?;
                }
            }
            own.push(network);
        }
        Ok(Self {
            schedule,
            converged: own.iter().all(|network| network.converged),
            tasks: own.clone(),
            ..own.swap_remove(0)
        })
    }
}

/// S_ij in each task's graph, by the place of the edge's message and then by task.
fn couplings(equations: &Equations, schedule: &Schedule, graphs: &[&Graph]) -> Vec<f64> {
    let mut couplings = vec![0.0; schedule.places() * graphs.len()];
    for (task, graph) in graphs.iter().enumerate() {
        let scale = |node| equations.kernels[0].laplacian_scale(graph.strength(node));
        let scales: Vec<f64> = (0..graph.node_count()).map(scale).collect();
        for (i, j, weight) in graph.edges() {
            let links = schedule.links(i);
            let link = links[links.partition_point(|link| (link.other as usize) < j)];
            if let Some(place) = link.place {
                couplings[place as usize * graphs.len() + task] = scales[i] * weight * scales[j];
            }
        }
    }
    couplings
}
