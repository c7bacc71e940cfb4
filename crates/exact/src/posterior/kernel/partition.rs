//! The nodes of a graph, grouped by the solver that gets them.

use gpcurves_graphs::Graph;
use std::sync::OnceLock;

/// Groups of nodes between which the covariance is 0.
#[derive(Clone)]
pub(crate) struct Partition {
    /// Nodes without edges.
    pub lone: Vec<u32>,
    /// Components for the dense solver.
    pub blocks: Vec<Vec<u32>>,
    /// All other components.
    pub large: Vec<u32>,
    /// The place of each node in its block, or in `large`.
    pub position: Vec<u32>,
    groups: OnceLock<Vec<u32>>,
}

/// Where a node is in a [`Partition`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Group {
    Block(usize),
    Large,
    Lone,
    /// A partition of the labelled nodes leaves the others out.
    Absent,
}

const LARGE: u32 = u32::MAX - 2;
const LONE: u32 = u32::MAX - 1;
const ABSENT: u32 = u32::MAX;

impl Partition {
    /// Gives the dense solver every set of nodes, even a lone node.
    pub fn of_blocks(blocks: Vec<Vec<u32>>) -> Self {
        let nodes = blocks.iter().map(Vec::len).sum();
        Self::of_groups(nodes, Vec::new(), blocks, Vec::new())
    }

    /// Gives the dense solver each component of at most `dense_up_to` nodes.
    pub fn new(components: Vec<Vec<u32>>, dense_up_to: usize) -> Self {
        let nodes = components.iter().map(Vec::len).sum();
        let (mut lone, mut blocks, mut large) = (Vec::new(), Vec::new(), Vec::new());
        for component in components {
            match component.len() {
                1 => lone.extend(component),
                size if size <= dense_up_to => blocks.push(component),
                _ => large.extend(component),
            }
        }
        Self::of_groups(nodes, lone, blocks, large)
    }

    fn of_groups(nodes: usize, lone: Vec<u32>, blocks: Vec<Vec<u32>>, large: Vec<u32>) -> Self {
        let mut position = vec![0; nodes];
        for group in blocks.iter().chain([&large]) {
            for (&node, place) in group.iter().zip(0..) {
                position[node as usize] = place;
            }
        }
        Self {
            lone,
            blocks,
            large,
            position,
            groups: OnceLock::new(),
        }
    }

    /// The partition of `nodes` alone. Those of `large` form its last block.
    pub fn among(&self, nodes: &[usize]) -> Self {
        let (mut lone, mut blocks) = (Vec::new(), Vec::new());
        for (group, members) in self.sort(nodes) {
            let members = members.into_iter().map(|k| nodes[k] as u32).collect();
            match group {
                Group::Lone => lone = members,
                _ => blocks.push(members),
            }
        }
        Self::of_groups(self.position.len(), lone, blocks, Vec::new())
    }

    /// Puts the nodes of `large` in this order.
    pub fn reorder(&mut self, order: &[u32]) {
        self.large.copy_from_slice(order);
        for (&node, place) in order.iter().zip(0..) {
            self.position[node as usize] = place;
        }
    }

    /// Whether it holds every node of the graph.
    pub fn is_whole(&self) -> bool {
        let dense: usize = self.blocks.iter().map(Vec::len).sum();
        self.lone.len() + dense + self.large.len() == self.position.len()
    }

    pub fn place(&self, node: usize) -> usize {
        self.position[node] as usize
    }

    pub fn group(&self, node: usize) -> Group {
        let groups = self.groups.get_or_init(|| {
            let mut groups = vec![ABSENT; self.position.len()];
            let others = [(&self.large, LARGE), (&self.lone, LONE)];
            for (nodes, group) in self.blocks.iter().zip(0..).chain(others) {
                nodes.iter().for_each(|&node| groups[node as usize] = group);
            }
            groups
        });
        match groups[node] {
            LARGE => Group::Large,
            LONE => Group::Lone,
            ABSENT => Group::Absent,
            block => Group::Block(block as usize),
        }
    }

    /// Each group that holds some of `nodes`, with their indices in `nodes`.
    pub fn sort(&self, nodes: &[usize]) -> Vec<(Group, Vec<usize>)> {
        let mut pairs = Vec::from_iter(nodes.iter().map(|&node| self.group(node)).zip(0..));
        pairs.sort_unstable();
        let runs = pairs.chunk_by(|a, b| a.0 == b.0);
        runs.map(|run| (run[0].0, run.iter().map(|pair| pair.1).collect()))
            .collect()
    }
}

/// The sets of nodes that no edge of either graph joins.
pub(crate) fn components(graph: &Graph, view: Option<&Graph>) -> Vec<Vec<u32>> {
    let mut seen = vec![false; graph.node_count()];
    let mut components = Vec::new();
    for start in 0..graph.node_count() {
        if std::mem::replace(&mut seen[start], true) {
            continue;
        }
        // Breadth-first order keeps neighbours close in memory.
        let (mut members, mut next) = (vec![start as u32], 0);
        while let Some(&node) = members.get(next) {
            let others = view.map_or(&[][..], |view| view.neighbours(node as usize));
            for &neighbour in graph.neighbours(node as usize).iter().chain(others) {
                if !std::mem::replace(&mut seen[neighbour as usize], true) {
                    members.push(neighbour);
                }
            }
            next += 1;
        }
        components.push(members);
    }
    components
}

/// The values at `nodes`.
pub(crate) fn gather<T: Copy>(values: &[T], nodes: &[u32]) -> Vec<T> {
    nodes.iter().map(|&node| values[node as usize]).collect()
}
