//! Validation at the distances at which predictions are made.
//!
//! Where labels lie much closer to each other than the candidates lie to them, a label left out still
//! has its neighbours, and its error says little of theirs. So whole blocks of labels are left out,
//! of the size that puts them as far from the rest as the candidates are.

use crate::distances::Nearest;
use crate::engine::Priors;
use crate::error::Result;
use crate::learning::Learnt;
use crate::regression::Regression;
use crate::statistics::{Z_95, mean, rms};
use gpcurves_exact::Workload;
use gpcurves_graphs::Graph;
use serde::Serialize;

/// Labels are clustered if the candidates lie this many times as far from a label as labels do, and
/// the difference is this many standard errors. For random labels the two distances have one law.
const CLUSTERED: (f64, f64) = (1.5, 3.0);
/// The numbers of blocks that are tried, from small blocks to large ones.
const BLOCKS: [usize; 4] = [16, 8, 4, 2];
/// A label with this variance, over the signal, is as good as left out.
const IGNORED: f64 = 1e6;

/// How clustered labels fare when whole blocks of them are left out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClusterCheck {
    /// The mean distance from a label to the nearest other, in edges.
    pub label_distance: f64,
    /// The mean distance from a candidate to the nearest label.
    pub candidate_distance: f64,
    /// The number of blocks.
    pub blocks: usize,
    /// The share of their labels inside the 95% intervals.
    pub coverage: f64,
    /// Their squared errors over those that the model expects, relative to the same for single labels.
    pub error_ratio: f64,
    /// The standard error of its logarithm.
    pub ln_std_error: f64,
}

/// A component without a source counts as lying one edge beyond `farthest`.
fn lengths(distances: impl Iterator<Item = Option<u32>>, farthest: u32) -> Vec<f64> {
    distances
        .map(|own| f64::from(own.unwrap_or(farthest + 1)))
        .collect()
}

impl ClusterCheck {
    /// It is `None` unless the labels are clustered.
    pub(crate) fn new(
        priors: &Priors<'_>,
        learnt: &Learnt<'_>,
        candidates: &[usize],
    ) -> Result<Option<Self>> {
        let (graph, observations) = (priors.engine.graph, &learnt.observations);
        let nodes = &observations.data.nodes;
        let nearest = Nearest::new(graph, nodes);
        let farthest = nearest.farthest().1;
        let gaps = lengths(nearest.gaps(graph, nodes.len()).into_iter(), farthest);
        let reaches = lengths(
            candidates.iter().map(|&node| nearest.distances[node]),
            farthest,
        );
        let [near, far] = [&gaps, &reaches].map(|own| mean(own.iter().copied()));
        let sample = nodes.len().min(candidates.len()) as f64;
        let std_error = rms(reaches.iter().map(|own| own - far)) / sample.sqrt();
        if candidates.is_empty()
            || far <= CLUSTERED.0 * near
            || far - near <= CLUSTERED.1 * std_error
        {
            return Ok(None);
        }

        let leader = learnt.models.leader();
        let prior = priors.prior(
            leader.place.series,
            &leader.kernel,
            &Workload::likelihood(leader.noise_to_signal),
        )?;
        // For each label of `block`: its squared residual over that expected, and that expected.
        let errors = |function: usize, block: &[usize], extra: f64| {
            let mut variances = observations.variances(function, leader.setting);
            block.iter().for_each(|&i| variances[i] += extra);
            let left_out = Regression::with_variances(
                Some(&prior),
                observations,
                function,
                leader.setting,
                variances,
            )?
            .left_out()?;
            let error = |&i: &usize| {
                let expected = leader.setting.amplitude * (left_out[i].precision.recip() - extra);
                [left_out[i].residual.powi(2) / expected, expected]
            };
            Ok(Vec::from_iter(block.iter().map(error)))
        };
        let (mut blocks, mut singles) = (Vec::new(), Vec::new());
        let (partition, all) = (
            partition(graph, nodes, far, farthest),
            Vec::from_iter(0..nodes.len()),
        );
        for function in 0..observations.functions.len() {
            singles.extend::<Vec<_>>(errors(function, &all, 0.0)?);
            for block in &partition {
                let found: Result<_> = errors(function, block, IGNORED * prior.signal());
                blocks.push(found?);
            }
        }
        let column = |errors: &[[f64; 2]], k: usize| mean(errors.iter().map(|own| own[k]));
        let (pooled, count) = (blocks.concat(), partition.len() as f64);
        let ratio = column(&pooled, 0);
        let seen = mean(
            blocks
                .iter()
                .map(|block| (column(block, 0) / ratio - 1.0).powi(2)),
        );
        // What a block loses with its neighbours is much the same error at all its labels.
        let shared = (1.0 - column(&singles, 1) / column(&pooled, 1)).max(0.0);
        Ok(Some(Self {
            label_distance: near,
            candidate_distance: far,
            blocks: partition.len(),
            coverage: mean(pooled.iter().map(|own| f64::from(own[0] <= Z_95 * Z_95))),
            error_ratio: ratio / column(&singles, 0),
            ln_std_error: (seen.max(2.0 * shared * shared) / count).sqrt(),
        }))
    }
}

/// The smallest blocks, as places in `nodes`, whose labels lie on average `far` from the rest.
fn partition(graph: &Graph, nodes: &[usize], far: f64, farthest: u32) -> Vec<Vec<usize>> {
    // Each centre is the label farthest from those before it. The first only points to an edge.
    let next = |centres: &[usize]| {
        let distances = Nearest::new(graph, centres).distances;
        let distance = |&&node: &&usize| distances[node].unwrap_or(u32::MAX);
        nodes
            .iter()
            .max_by_key(distance)
            .copied()
            .unwrap_or(nodes[0])
    };
    let mut centres = vec![next(&nodes[..1])];
    while centres.len() < BLOCKS[0].min(nodes.len()) {
        centres.push(next(&centres));
    }
    let mut blocks: Vec<Vec<usize>> = Vec::new();
    for count in BLOCKS.map(|count| count.min(centres.len())) {
        let owners = Nearest::new(graph, &centres[..count]).sources;
        let members =
            |block: usize| Vec::from_iter((0..nodes.len()).filter(|&i| owners[nodes[i]] == block));
        blocks = (0..count).map(members).collect();
        let distances = (0..count).flat_map(|block| {
            let rest = Vec::from_iter(nodes.iter().copied().filter(|&node| owners[node] != block));
            let distances = Nearest::new(graph, &rest).distances;
            lengths(
                blocks[block].iter().map(|&i: &usize| distances[nodes[i]]),
                farthest,
            )
        });
        if mean(distances) >= far {
            break;
        }
    }
    blocks
}
