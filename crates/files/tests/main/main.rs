//! Tests through the public interface.

mod accounting;
mod cases;
mod edge_lists;
mod formats;
mod labels;
mod maps;
mod properties;
mod tables;
mod weights;
mod writers;

use gpcurves_files::{Network, ReadError, ReadOptions, read_bytes};

/// Reads text in which ` / ` separates lines.
fn read_with(text: &str, set: impl FnOnce(&mut ReadOptions)) -> Result<Network, ReadError> {
    let mut options = ReadOptions::default();
    set(&mut options);
    read_bytes(text.replace(" / ", "\n").as_bytes(), &options)
}

fn read(text: &str) -> Result<Network, ReadError> {
    read_with(text, |_| {})
}

fn read_weighted(text: &str) -> Result<Network, ReadError> {
    read_with(text, |options| options.weighted = Some(true))
}

fn read_unweighted(text: &str) -> Result<Network, ReadError> {
    read_with(text, |options| options.weighted = Some(false))
}

/// The edges by name, as in `a-b b-c=2`, followed by the isolated nodes.
#[track_caller]
fn show(network: Result<Network, ReadError>) -> String {
    let Network { graph, names, .. } = network.unwrap();
    let edges = graph.edges().map(|(i, j, weight)| {
        let weight = if graph.is_weighted() {
            format!("={weight}")
        } else {
            String::new()
        };
        format!("{}-{}{weight}", names.get(i), names.get(j))
    });
    let isolated = (0..graph.node_count()).filter(|&i| graph.degree(i) == 0);
    edges
        .chain(isolated.map(|i| names.get(i).into_owned()))
        .collect::<Vec<_>>()
        .join(" ")
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, ReadError>, line: usize, words: &str) {
    let error = result.unwrap_err();
    assert!(error.message().contains(words), "{error}");
    assert_eq!(error.line().unwrap_or(0), line, "{error}");
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}
