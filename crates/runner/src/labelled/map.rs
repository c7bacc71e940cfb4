//! The map of a fit: its predictions, their uncertainty and the suggested nodes.

use super::layout;
use gpcurves_fit::{Fit, Labels, NodePrediction};
use gpcurves_graphs::Graph;
use gpcurves_plot::{Colours, Map, Maps};

/// More nodes than this are thinned evenly, since their dots would hide each other.
const MOST_DOTS: usize = 5000;
/// More edges than this would only be a grey blot, and are left out.
const MOST_EDGES: usize = 12_000;

/// The likeliest class of a node, and its probability.
pub(super) fn likeliest(probabilities: &[f64]) -> Option<(usize, f64)> {
    let each = probabilities.iter().copied().enumerate();
    each.reduce(|best, own| if own.1 > best.1 { own } else { best })
}

pub(super) fn maps(fit: &Fit, graph: &Graph, labels: &Labels, quantity: &str) -> Maps {
    let (all, stride) = (fit.nodes.len(), fit.nodes.len().div_ceil(MOST_DOTS));
    let has_prediction = |&node: &usize| {
        fit.probabilities
            .get(node)
            .is_none_or(|own| !own.is_empty())
    };
    let evenly = (0..all).step_by(stride).filter(has_prediction);
    let mut shown = Vec::from_iter(evenly.chain(fit.suggestions.iter().copied()));
    shown.sort_unstable();
    shown.dedup();
    let place = |node: usize| shown.binary_search(&node).ok();
    let positions = match &labels.positions {
        Some([x, y]) => shown
            .iter()
            .map(|&node| [x.values[node], y.values[node]])
            .collect(),
        None => {
            let positions = layout::positions(graph);
            shown.iter().map(|&node| positions[node]).collect()
        }
    };
    let edges = graph
        .edges()
        .filter(|_| stride == 1 && graph.edge_count() <= MOST_EDGES);
    let edges = edges.filter_map(|(i, j, _)| Some([place(i)? as u32, place(j)? as u32]));

    let values = |title: String, value: &dyn Fn(&NodePrediction) -> f64| {
        (
            title,
            Colours::Values(shown.iter().map(|&node| value(&fit.nodes[node])).collect()),
        )
    };
    let mut panels = if fit.classes.is_empty() {
        let name = labels.sizes().map_or(quantity.into(), |sizes| {
            format!("{quantity} per {}", sizes.name)
        });
        vec![
            values(format!("Predicted {name}"), &|own| {
                if labels.sizes().is_some() {
                    own.rate
                } else {
                    own.mean
                }
            }),
            values("Width of its 95% interval".into(), &|own| {
                own.rate_high - own.rate_low
            }),
        ]
    } else {
        let (of_node, chances) = shown
            .iter()
            .filter_map(|&node| likeliest(&fit.probabilities[node]))
            .unzip();
        let names = fit.classes.clone();
        vec![
            (
                format!("Likeliest {quantity}"),
                Colours::Classes { of_node, names },
            ),
            ("Its probability".into(), Colours::Values(chances)),
        ]
    };
    panels.extend(fit.threshold.map(|threshold| {
        values(format!("Probability of being above {threshold}"), &|own| {
            own.exceeds.unwrap_or(f64::NAN)
        })
    }));
    let rings = Vec::from_iter(fit.suggestions.iter().filter_map(|&node| place(node)));
    let notes = [
        (!rings.is_empty()).then(|| "Rings mark the nodes to label next.".into()),
        (stride > 1).then(|| format!("One node in {stride} is drawn.")),
        (labels.positions.is_none())
            .then(|| "The nodes are placed by their distances along the edges.".into()),
    ];
    let map = |(title, colours)| Map {
        title,
        colours,
        rings: rings.clone(),
    };
    Maps {
        positions,
        edges: edges.collect(),
        maps: panels.into_iter().map(map).collect(),
        notes: notes.into_iter().flatten().collect(),
        ..Maps::default()
    }
}
