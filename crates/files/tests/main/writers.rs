//! Small graphs, and the files that programs write for them.

use gpcurves_files::{Network, ReadError, ReadOptions, read_bytes};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use std::collections::{BTreeMap, BTreeSet};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Named nodes, and edges with weights, each from its lower end.
#[derive(Clone, Debug)]
pub struct Sample {
    pub names: Vec<String>,
    pub edges: BTreeMap<(usize, usize), f64>,
}

/// Names for node `k`: from 0, from 1, with gaps, and in words.
pub const NAMINGS: [fn(usize) -> String; 4] = [
    |k| k.to_string(),
    |k| (k + 1).to_string(),
    |k| (1101 + 7 * k).to_string(),
    |k| ["Mill", "Quay", "Farm", "Ford", "Dock", "Park"][k % 6].to_owned() + &"s".repeat(k / 6),
];

/// A random tree on 14 to 40 nodes, with up to `chords` further edges for each node.
pub fn samples(
    namings: &'static [fn(usize) -> String],
    chords: std::ops::Range<usize>,
) -> impl Strategy<Value = Sample> {
    (14..40usize, 0..namings.len()).prop_flat_map(move |(nodes, naming)| {
        let links = vec(
            any::<(Index, u8)>(),
            nodes * (1 + chords.start)..=nodes * chords.end,
        );
        links.prop_map(move |links| {
            let edge = |(k, (other, weight)): (usize, (Index, u8))| {
                let node = 1 + k % (nodes - 1);
                ((other.index(node), node), (f64::from(weight) + 0.5) / 8.0)
            };
            Sample {
                names: (0..nodes).map(namings[naming]).collect(),
                edges: links.into_iter().enumerate().map(edge).collect(),
            }
        })
    })
}

impl Sample {
    /// A line for each edge, from a pattern with `$k` (its number), `$a`, `$b`, `$w` (its weight),
    /// `$i` (a whole number from 1 to 9 that goes with the weight) and `$t` (a rising time).
    pub fn rows(&self, pattern: &str) -> String {
        let row = |(k, (&(a, b), &weight)): (usize, (&(usize, usize), &f64))| {
            let values = [
                ("$k", k.to_string()),
                ("$a", self.names[a].clone()),
                ("$b", self.names[b].clone()),
                ("$w", weight.to_string()),
                ("$i", (1 + (weight * 8.0) as usize % 9).to_string()),
                ("$t", (1_600_000_000 + 20 * (k / 2)).to_string()),
            ];
            values
                .iter()
                .fold(format!("{pattern}\n"), |row, (mark, value)| {
                    row.replace(mark, value)
                })
        };
        self.edges.iter().enumerate().map(row).collect()
    }

    /// A pattern for [`rows`](Self::rows), below any lines that end in ` / `.
    pub fn table(&self, layout: &str) -> String {
        match layout.rsplit_once(" / ") {
            Some((top, pattern)) => top.replace(" / ", "\n") + "\n" + &self.rows(pattern),
            None => self.rows(layout),
        }
    }

    fn weight(&self, a: usize, b: usize) -> Option<f64> {
        self.edges.get(&(a.min(b), a.max(b))).copied()
    }

    /// A line for each node, from its name and its neighbours' names and weights.
    pub fn lists(&self, line: impl Fn(&str, Vec<(&str, f64)>) -> String) -> String {
        let nodes = 0..self.names.len();
        let links = |a| {
            nodes
                .clone()
                .filter_map(move |b| Some((&*self.names[b], self.weight(a, b)?)))
        };
        nodes
            .clone()
            .map(|a| line(&self.names[a], links(a).collect()) + "\n")
            .collect()
    }

    /// The adjacency matrix, with `gap` for no edge, and perhaps with names.
    pub fn matrix(&self, separator: &str, gap: &str, [columns, rows]: [bool; 2]) -> String {
        let nodes = 0..self.names.len();
        let row = |a: usize| {
            let entries = nodes
                .clone()
                .map(|b| self.weight(a, b).map_or(gap.into(), |w| w.to_string()));
            let cells: Vec<String> = rows
                .then(|| self.names[a].clone())
                .into_iter()
                .chain(entries)
                .collect();
            cells.join(separator) + "\n"
        };
        let corner = if rows { separator } else { "" };
        let header = columns.then(|| format!("{corner}{}\n", self.names.join(separator)));
        header.into_iter().chain(nodes.clone().map(row)).collect()
    }

    /// Whether `network` has these nodes and edges by name, and these weights if it has any.
    pub fn is(&self, network: &Network) -> bool {
        let Network { graph, names, .. } = network;
        let edge = |a: &str, b: &str, weight: f64| {
            (
                a.min(b).to_owned(),
                a.max(b).to_owned(),
                graph.is_weighted().then_some(weight.to_bits()),
            )
        };
        let found = graph
            .edges()
            .map(|(a, b, w)| edge(&names.get(a), &names.get(b), w));
        let wanted = self
            .edges
            .iter()
            .map(|(&(a, b), &w)| edge(&self.names[a], &self.names[b], w));
        graph.node_count() == self.names.len()
            && BTreeSet::from_iter(found) == BTreeSet::from_iter(wanted)
    }
}

/// Reads text with options as they are written on the command line.
pub fn read_flagged(text: &str, flags: &str) -> Result<Network, ReadError> {
    read_bytes(text.replace(" / ", "\n").as_bytes(), &options(flags))
}

pub fn options(flags: &str) -> ReadOptions {
    let (mut options, mut words) = (ReadOptions::default(), flags.split_whitespace());
    while let Some(flag) = words.next() {
        let mut value = || words.next().map(|word| word.trim_matches('\'').to_owned());
        match flag {
            "--format" => options.format = Some(value().unwrap().parse().unwrap()),
            "--ends" => options.ends = value(),
            "--separator" => options.separator = value(),
            "--missing" => options.missing.extend(value()),
            "--weight-column" => options.weight_column = value(),
            "--header" => options.header = Some(true),
            "--weighted" => options.weighted = Some(true),
            "--unweighted" => options.weighted = Some(false),
            "--exact-names" => options.exact_names = true,
            "--invert-weights" => options.invert_weights = true,
            "--bipartite" => options.bipartite = true,
            _ => panic!("unknown flag {flag}"),
        }
    }
    options
}

/// The flags that a reading's error or first warning advises first.
pub fn advice(outcome: &Result<Network, ReadError>) -> Option<&str> {
    let message = match outcome {
        Ok(network) => network.report.warnings.first()?,
        Err(error) => error.message(),
    };
    let flags = &message[message.find("(--")? + 1..];
    Some(flags.split_once(')')?.0)
}
