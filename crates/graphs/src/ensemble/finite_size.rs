//! How graphs of a finite size differ from their ensemble's infinite limit.

use super::Ensemble;

/// Past this saturation a graph is too dense for the drift to follow any law that ends in a tree.
const MOST_SATURATION: f64 = 0.2;

/// Neighbouring degrees are merged until they differ by this ratio, which bounds a double sum.
const DEGREE_RATIO: f64 = 1.05;

/// A class of edges: its share of all edges, the degree at one end, and V times their odds.
struct Edges {
    share: f64,
    degree: f64,
    odds: f64,
}

impl Ensemble {
    /// The mean probability of the edges that a graph of this size has, with each edge weighted by
    /// the degree at its end to the given `power`.
    ///
    /// It is 0 on an infinite graph. With bounded degrees it is a series in 1/V. It falls more
    /// slowly where hubs would be joined several times over if a graph allowed that, which is the
    /// *structural cutoff* of their degrees.
    pub fn saturation(&self, nodes: usize, power: i32) -> f64 {
        let (mut sum, mut total) = (0.0, 0.0);
        for edges in self.edge_classes() {
            let weight = edges.share * edges.degree.powi(power);
            sum += weight * edges.odds / (nodes as f64 + edges.odds);
            total += weight;
        }
        if total > 0.0 { sum / total } else { 0.0 }
    }

    /// How far graphs of this size are off the ensemble, in ways that no smooth law in V follows:
    /// through rounded blocks, the even sum that degrees must have, or gross saturation.
    pub fn size_bias(&self, nodes: usize) -> f64 {
        let saturation = Some(self.saturation(nodes, 0)).filter(|&own| own > MOST_SATURATION);
        (self.rounding(nodes).max(self.parity(nodes))).max(saturation.unwrap_or(0.0))
    }

    /// The feasible size, from `at_least` to a quarter more, whose blocks are rounded least.
    pub fn faithful_size(&self, at_least: usize) -> usize {
        let first = self.feasible_size(at_least);
        let Self::BlockModel(_) = self else {
            return first;
        };
        // Decimal fractions of up to four digits have an exact size within this many.
        let sizes = first..=first + (first / 4).min(10_000);
        let rounding = |&nodes: &usize| (self.rounding(nodes) * 1e9) as u64;
        sizes.min_by_key(rounding).unwrap_or(first)
    }

    /// The share of the nodes that rounding moves between blocks, or of the ends of edges where
    /// that is more.
    fn rounding(&self, nodes: usize) -> f64 {
        let Self::BlockModel(model) = self else {
            return 0.0;
        };
        let mut moved = 0.0;
        let mean = self.mean_degree().max(f64::MIN_POSITIVE);
        for ((fraction, degree), size) in model.mean_degrees().zip(model.sizes(nodes)) {
            moved += (size as f64 / nodes as f64 - fraction).abs() * (degree / mean).max(1.0);
        }
        moved
    }

    /// How much more likely an even sum of so many degrees is than an odd one, or less.
    fn parity(&self, nodes: usize) -> f64 {
        let Self::Degrees(law) = self else {
            return 0.0;
        };
        let chance = |parity| {
            let terms = (law.probabilities().iter()).filter(|term| term.0 % 2 == parity);
            terms.map(|term| term.1).sum::<f64>()
        };
        match [chance(0), chance(1)] {
            [0.0, _] | [_, 0.0] => 0.0,
            [even, odd] => (even - odd).abs().powf(nodes as f64),
        }
    }

    fn edge_classes(&self) -> Vec<Edges> {
        let alike = |odds: f64| {
            vec![Edges {
                share: 1.0,
                degree: 1.0,
                odds,
            }]
        };
        match self {
            Self::ErdosRenyi(e) => alike(e.mean_degree),
            // Only the links between clusters are left to chance.
            Self::Communities(e) => alike(e.links * e.size as f64),
            Self::BlockModel(e) => {
                let rows = e.mean_degrees().zip(&e.affinities);
                let classes = rows.flat_map(|((own, degree), row)| {
                    row.iter()
                        .zip(&e.fractions)
                        .map(move |(&odds, other)| Edges {
                            share: own * other * odds,
                            degree,
                            odds,
                        })
                });
                classes.collect()
            }
            // Nodes of degrees d and d′ expect d d′/(V d̄) edges between them.
            _ => {
                let (ends, mean) = (self.edge_ends(), self.mean_degree());
                let classes = ends.iter().flat_map(|&(degree, own)| {
                    ends.iter().map(move |&(other_degree, other)| Edges {
                        share: own * other,
                        degree,
                        odds: degree * other_degree / mean,
                    })
                });
                classes.collect()
            }
        }
    }

    /// Degrees, each with the ends of edges that it holds per node.
    fn edge_ends(&self) -> Vec<(f64, f64)> {
        let mut ends: Vec<(f64, f64)> = Vec::new();
        let law = self.degree_law();
        for &(degree, p) in law.probabilities().iter().filter(|term| term.0 > 0) {
            let degree = degree as f64;
            match ends.last_mut() {
                Some(last) if degree < DEGREE_RATIO * last.0 => last.1 += degree * p,
                _ => ends.push((degree, degree * p)),
            }
        }
        ends
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The exponent with which the saturation falls between two large sizes.
    fn exponent(ensemble: &Ensemble, power: i32) -> f64 {
        (ensemble.saturation(1000, power) / ensemble.saturation(10_000, power)).log10()
    }

    #[test]
    fn saturation_falls_as_one_over_v_unless_hubs_are_cut_off() {
        let regular = Ensemble::regular(3).unwrap();
        assert!((regular.saturation(497, 0) - 3.0 / 500.0).abs() < 1e-15);
        let power_law = Ensemble::power_law(2.5, 2.0).unwrap();
        assert!((0.9..1.0).contains(&exponent(&power_law, 0)));
        assert!((0.4..0.7).contains(&exponent(&power_law, 1)));
        let hubs = Ensemble::degrees(&[(2, 0.99), (100, 0.01)]).unwrap();
        assert!(exponent(&hubs, 0) < 0.7 && hubs.size_bias(125) > 0.2);
        assert_eq!(Ensemble::erdos_renyi(0.0).unwrap().saturation(100, 1), 0.0);
    }

    #[test]
    fn a_faithful_size_has_whole_blocks() {
        let affinities = [vec![2.0, 71.0], vec![71.0, 0.0]];
        let blocks = Ensemble::block_model(&[0.993, 0.007], &affinities).unwrap();
        assert!(blocks.size_bias(500) > 0.02);
        assert_eq!([500, 900].map(|v| blocks.faithful_size(v)), [571, 1000]);
        assert!(blocks.size_bias(571) < 1e-3 && blocks.size_bias(1000) < 1e-12);
    }

    #[test]
    fn small_graphs_feel_the_parity_of_their_degrees() {
        let ensemble = Ensemble::degrees(&[(1, 0.98), (2, 0.02)]).unwrap();
        assert!((ensemble.size_bias(25) - 0.96_f64.powi(25)).abs() < 1e-12);
    }
}
