//! A graph arranged for propagation: one message per edge, and an order of updates.
//!
//! Nodes are grouped into *regions* of consecutive nodes, usually one each. Regions are coloured so
//! that neighbours differ, and each sweep takes the colours in turn. The two ends of an edge then
//! alternate, so a single place can hold the message in whichever direction is needed next.

use crate::equations::Equations;
use crate::update::Both;
use gpcurves_graphs::Graph;

/// An edge as seen from one end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub other: u32,
    /// The place of the edge's message. An edge within a region has none.
    pub place: Option<u32>,
    /// S_ij in the student's graph and in the teacher's.
    pub coupling: Both,
}

#[derive(Clone, Debug)]
pub(super) struct Schedule {
    pub members: usize,
    /// The sum of each node's edge weights, in the student's graph and in the teacher's.
    pub strengths: Vec<Both>,
    /// The regions of each colour, leaving out those without edges.
    colours: Vec<Vec<u32>>,
    places: usize,
    /// If the tasks have graphs of their own, S_ij by place and task. It replaces the links' couplings.
    pub by_task: Vec<f64>,
    offsets: Vec<usize>,
    links: Vec<Link>,
}

impl Schedule {
    /// Arranges the union of the student's graph and the teacher's.
    pub fn new(equations: &Equations, graphs: [&Graph; 2], members: usize) -> Self {
        let nodes = graphs[0].node_count();
        let mut schedule = Self {
            members,
            strengths: (0..nodes)
                .map(|i| graphs.map(|graph| graph.strength(i)))
                .collect(),
            colours: Vec::new(),
            places: 0,
            by_task: Vec::new(),
            offsets: vec![0],
            links: Vec::with_capacity(2 * graphs[0].edge_count()),
        };
        let scales: Vec<Both> = schedule
            .strengths
            .iter()
            .map(|&s| equations.site(s).scale)
            .collect();
        let mut both = Vec::new();
        for node in 0..nodes {
            both.clear();
            for (part, graph) in graphs.iter().enumerate() {
                both.extend(graph.links(node).map(|link| (link.0, part, link.1)));
            }
            both.sort_unstable_by_key(|link| link.0);
            for same in both.chunk_by(|a, b| a.0 == b.0) {
                let parallel = if equations.has_parallel_edges {
                    same[0].2
                } else {
                    1.0
                };
                let mut coupling = [0.0; 2];
                for &(other, part, weight) in same {
                    coupling[part] = scales[node][part] * (weight / parallel) * scales[other][part];
                }
                let link = Link {
                    other: same[0].0 as u32,
                    place: None,
                    coupling,
                };
                (schedule.links).extend(std::iter::repeat_n(link, parallel as usize));
            }
            schedule.offsets.push(schedule.links.len());
        }
        schedule.colour();
        schedule.assign_places();
        assert!(
            schedule.colours_are_disjoint(),
            "two regions of one colour share a message"
        );
        schedule
    }

    /// Whether no colour meets a message twice. Threads write messages without locks, and rely on it.
    fn colours_are_disjoint(&self) -> bool {
        let mut last_met_by = vec![usize::MAX; self.places];
        self.colours.iter().enumerate().all(|(colour, regions)| {
            let links = regions
                .iter()
                .flat_map(|&region| self.region_links(region as usize));
            (links.filter_map(|link| link.place))
                .all(|place| std::mem::replace(&mut last_met_by[place as usize], colour) != colour)
        })
    }

    pub fn colours(&self) -> &[Vec<u32>] {
        &self.colours
    }

    /// The number of messages.
    pub fn places(&self) -> usize {
        self.places
    }

    pub fn nodes(&self) -> usize {
        self.strengths.len()
    }

    /// The links of a node, in ascending order. The last region may have nodes beyond the graph.
    #[inline]
    pub fn links(&self, node: usize) -> &[Link] {
        &self.links[self.span(node, node + 1)]
    }

    /// The links of all nodes of a region.
    #[inline]
    pub fn region_links(&self, region: usize) -> &[Link] {
        &self.links[self.span(region * self.members, (region + 1) * self.members)]
    }

    #[inline]
    fn span(&self, from: usize, to: usize) -> std::ops::Range<usize> {
        self.offsets[from.min(self.nodes())]..self.offsets[to.min(self.nodes())]
    }

    /// Gives each region the first colour that no earlier neighbour has.
    fn colour(&mut self) {
        let mut colour_of: Vec<usize> = Vec::new();
        let mut blocked_for: Vec<usize> = Vec::new();
        for region in 0..self.nodes().div_ceil(self.members) {
            for link in self.region_links(region) {
                if let Some(&colour) = colour_of.get(link.other as usize / self.members) {
                    blocked_for[colour] = region;
                }
            }
            let free = blocked_for.iter().position(|&blocked| blocked != region);
            let colour = free.unwrap_or(blocked_for.len());
            if free.is_none() {
                blocked_for.push(region);
                self.colours.push(Vec::new());
            }
            colour_of.push(colour);
            if !self.region_links(region).is_empty() {
                self.colours[colour].push(region as u32);
            }
        }
    }

    /// Numbers the edges in the order in which a sweep first meets them, which suits the cache.
    fn assign_places(&mut self) {
        for &region in self.colours.iter().flatten() {
            for node in (region as usize * self.members..).take(self.members) {
                for index in self.span(node, node + 1) {
                    let other = self.links[index].other as usize;
                    if self.links[index].place.is_none() && other / self.members != region as usize
                    {
                        let before = self
                            .links(other)
                            .partition_point(|l| (l.other as usize) < node);
                        // Of several parallel edges, the first that has no place yet.
                        let placed = self.links(other)[before..].iter();
                        let back = before + placed.take_while(|link| link.place.is_some()).count();
                        self.links[index].place = Some(self.places as u32);
                        self.links[self.offsets[other] + back].place = Some(self.places as u32);
                        self.places += 1;
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pencil::DegreeRange;
    use gpcurves_model::Kernel;

    #[test]
    fn neighbours_of_one_colour_are_noticed() {
        let graph = Graph::from_edges(5, &[(0, 1), (1, 2), (0, 2), (2, 3), (3, 4)]).unwrap();
        let (kernel, degrees) = (
            Kernel::random_walk(1, 2.0),
            DegreeRange::of_graphs(&[&graph]),
        );
        let equations = Equations::new(&kernel.unwrap(), None, degrees).unwrap();
        for members in [1, 2] {
            let mut schedule = Schedule::new(&equations, [&graph; 2], members);
            assert!(schedule.colours_are_disjoint());
            let moved = schedule.colours.remove(1);
            schedule.colours[0].extend(moved);
            assert!(!schedule.colours_are_disjoint());
        }
    }
}
