//! The cost model: time and memory from operation counts, never from a clock. It forecasts a run
//! and splits its work into replicas, so a poor constant costs time but cannot bias a result.

use crate::update::{LANES, Lanes, Layout, MAX_GROUP};
use gpcurves_model::Cost;

/// An update takes 10 ns to set up, 0.4 ns to load and store each entry, and 0.06 ns for each
/// multiply-add. For p = 10 and 16 that gives 80 and 235 ns, where `cargo bench` finds 88 and 294.
const SET_UP_NS: f64 = 10.0;
const ENTRY_NS: f64 = 0.4;
/// Eliminating n indices takes n³/6 multiply-adds, and completing the inverse n³/3 more.
const ELIMINATION_NS: f64 = 0.01;
const INVERSION_NS: f64 = 0.02;
/// In a sweep a member is updated (1), and read for its rank and its measurement (1/4 each).
const UPDATES_PER_MEMBER: f64 = 1.5;
/// A neighbour costs two additions of a message, and a random choice that misses the cache.
const UPDATES_PER_NEIGHBOUR: f64 = 0.15;
const CHOICE_SECONDS: f64 = 4e-8;
/// Reading a node skips the inverse: 60 of the 80 ns above, less the store.
const UPDATES_PER_NODE: f64 = 0.6;
/// A graph's messages outgrow the cache, so each is fetched from memory: about 40 ns beside the 80.
const CACHE_PENALTY: f64 = 1.5;
/// Beside messages: a member's draw, rank and marginals; a node's marginals in three sweeps'
/// lists, its κ and its weight; and an edge's two links and its place in the graph.
const MEMBER_BYTES: usize = 200;
const NODE_BYTES: f64 = 400.0;
const EDGE_BYTES: f64 = 80.0;
/// The memory at which a population or a sampled graph stops growing, so that a laptop can run one
/// on every core.
pub(crate) const REPLICA_BYTES: f64 = 256e6;
/// A user's sampler may well take a time that grows as V².
pub(crate) const MOST_SUPPLIED_NODES: usize = 8192;
/// The fewest populations or data sets behind an estimate, so that its error bar is well known.
pub(crate) const FEWEST_REPLICAS: usize = 16;
/// Noise levels take turns on a given graph if their messages together would need more than this.
const SHARED_BYTES: f64 = 2e9;

/// One update in one lane, for a cluster of m = `members` nodes. It grows as m³, and a sweep
/// updates a cluster once for each member and each outside edge, so a cluster costs m⁴.
fn update_seconds(layout: &Layout, members: usize) -> f64 {
    let (own, all) = (layout.size() as f64, (layout.size() * members) as f64);
    let nanoseconds = SET_UP_NS + ENTRY_NS * all.powi(2) + INVERSION_NS * own.powi(3);
    1e-9 * (nanoseconds + ELIMINATION_NS * all.powi(3))
}

fn message_bytes(layout: &Layout, levels: usize) -> usize {
    layout.stride(levels.min(MAX_GROUP).next_power_of_two()) * size_of::<Lanes>()
}

/// One sweep of one member of a population, with this mean degree and these lanes in all.
pub(crate) fn member(layout: &Layout, degree: f64, levels: usize, lanes: usize) -> Cost {
    let update = update_seconds(layout, 1) * (UPDATES_PER_MEMBER + UPDATES_PER_NEIGHBOUR * degree);
    Cost {
        seconds: lanes as f64 * update + CHOICE_SECONDS * (1.0 + degree),
        bytes: (2 * message_bytes(layout, levels) + MEMBER_BYTES) as f64,
    }
}

/// What decides the cost of propagation on a graph, apart from its size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Density {
    pub edges_per_node: f64,
    /// The nodes of a cluster.
    pub members: usize,
}

impl Density {
    pub fn message_bytes(self, layout: &Layout, nodes: usize, levels: usize) -> f64 {
        nodes as f64 * self.edges_per_node * message_bytes(layout, levels) as f64
    }

    /// The most noise levels that share one pass.
    pub fn width(self, layout: &Layout, nodes: usize) -> usize {
        let fits = |&width: &usize| self.message_bytes(layout, nodes, width) <= SHARED_BYTES;
        [MAX_GROUP, 2].into_iter().find(fits).unwrap_or(1)
    }

    /// One data set on a forest, which is one sweep at each noise level.
    pub fn forest_cost(self, layout: &Layout, nodes: usize, levels: usize) -> Cost {
        let updates = UPDATES_PER_NODE + 2.0 * self.edges_per_node;
        let per_node = CACHE_PENALTY * updates * update_seconds(layout, 1) + CHOICE_SECONDS;
        Cost {
            seconds: (levels * nodes) as f64 * per_node,
            bytes: LANES as f64
                * (self.message_bytes(layout, nodes, 1) + nodes as f64 * NODE_BYTES),
        }
    }

    /// `sweeps` sweeps at each noise level, and as many without data.
    pub fn cost(self, layout: &Layout, nodes: usize, levels: usize, sweeps: usize) -> Cost {
        let per_node = UPDATES_PER_NODE + 2.0 * self.edges_per_node / self.members as f64;
        let (passes, updates) = (((levels + 1) * sweeps) as f64, nodes as f64 * per_node);
        Cost {
            seconds: CACHE_PENALTY * passes * updates * update_seconds(layout, self.members),
            bytes: self.message_bytes(layout, nodes, self.width(layout, nodes).min(levels))
                + nodes as f64 * (NODE_BYTES + EDGE_BYTES * self.edges_per_node),
        }
    }
}
