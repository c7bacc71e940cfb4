//! Voids: neighbourhoods without any example.
//!
//! At low noise, examples pin a smooth function down almost exactly. The error then comes from the
//! rare places where several nodes side by side have none, up to a whole component.

use crate::simulation::inputs::Inputs;
use gpcurves_graphs::Graph;

/// Each size of void is about e² times rarer than the one before.
const LN_STEP: f64 = 2.0;

/// The voids of one size, or of whole components that lie between it and the size before.
pub(super) struct Class {
    before: usize,
    size: usize,
}

impl Class {
    /// The classes that are rare on components with these numbers of open nodes, largest first.
    /// Together, a data set expects at most `common` of their voids. None is above `largest` nodes or
    /// less likely than `negligible`.
    pub fn rare(
        inputs: &Inputs,
        components: &[usize],
        largest: usize,
        (negligible, common): (f64, f64),
    ) -> Vec<Self> {
        let step = (LN_STEP / inputs.own.empty.ln().abs()).round().max(1.0) as usize;
        let largest = largest.min(components.iter().copied().max().unwrap_or(0));
        let mut classes = Vec::new();
        let (mut before, mut size) = (0, 1);
        while before < largest && inputs.all_empty(size) >= negligible {
            classes.push(Self { before, size });
            (before, size) = (size, size.saturating_add(step).min(largest));
        }
        let mut expected = 0.0;
        let is_rare = |class: &Self| {
            for &nodes in components.iter().filter(|&&nodes| nodes > class.before) {
                let centres = nodes.div_ceil(class.stride(nodes));
                expected += centres as f64 * inputs.all_empty(class.size.min(nodes));
            }
            expected <= common
        };
        classes.into_iter().rev().take_while(is_rare).collect()
    }

    /// The spacing of the centres on a component. Large voids overlap, so a few centres serve.
    fn stride(&self, nodes: usize) -> usize {
        match self.size < nodes {
            true => (self.size / 2).max(1),
            false => nodes,
        }
    }

    /// Calls `take` with the nodes of each void on a component with these `open` nodes.
    pub fn each_void(&self, open: &[u32], search: &mut Search, mut take: impl FnMut(&[u32])) {
        if open.len() <= self.before {
            return;
        }
        if open.len() <= self.size {
            return take(open);
        }
        for &centre in open.iter().step_by(self.stride(open.len())) {
            search.nearest(centre, self.size).map(&mut take);
        }
    }
}

/// Finds the open nodes nearest to a centre, breadth first.
pub(super) struct Search<'a> {
    graph: &'a Graph,
    inputs: &'a Inputs,
    /// Each node's neighbours, once they are needed. Those of low degree come first: a void is worst
    /// where it has the fewest edges to the rest.
    neighbours: Vec<Vec<u32>>,
    is_reached: Vec<bool>,
    reached: Vec<u32>,
    found: Vec<u32>,
}

impl<'a> Search<'a> {
    pub fn new(graph: &'a Graph, inputs: &'a Inputs) -> Self {
        Self {
            graph,
            inputs,
            neighbours: Vec::new(),
            is_reached: vec![false; graph.node_count()],
            reached: Vec::new(),
            found: Vec::new(),
        }
    }

    /// It is `None` if fewer than `size` open nodes can be reached.
    fn nearest(&mut self, centre: u32, size: usize) -> Option<&[u32]> {
        (self.reached.drain(..)).for_each(|node| self.is_reached[node as usize] = false);
        self.is_reached[centre as usize] = true;
        self.reached.push(centre);
        self.found.clear();
        self.found.push(centre);
        let mut next = 0;
        while self.found.len() < size {
            let node = *self.reached.get(next)? as usize;
            next += 1;
            self.neighbours.resize(self.graph.node_count(), Vec::new());
            let neighbours = &mut self.neighbours[node];
            if neighbours.is_empty() {
                neighbours.extend(self.graph.neighbours(node));
                neighbours.sort_by_key(|&other| self.graph.degree(other as usize));
            }
            for &other in &*neighbours {
                if !std::mem::replace(&mut self.is_reached[other as usize], true) {
                    self.reached.push(other);
                    self.found
                        .extend(self.inputs.is_open(other).then_some(other));
                }
                if self.found.len() == size {
                    break;
                }
            }
        }
        Some(&self.found)
    }
}
