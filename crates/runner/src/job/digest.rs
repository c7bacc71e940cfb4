//! Hashes that name work units and seed their random streams.

use gpcurves_graphs::Graph;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use sha2::{Digest as _, Sha256};
use std::fmt;

/// A SHA-256 hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Digest([u8; 32]);

impl Digest {
    /// The hash of a list of texts. Where one ends and the next begins is part of it.
    pub(crate) fn of(parts: &[&str]) -> Self {
        let mut hasher = Sha256::new();
        for part in parts {
            hasher.update((part.len() as u64).to_le_bytes());
            hasher.update(part);
        }
        Self(hasher.finalize().into())
    }

    /// The hash of a graph's nodes, edges and weights, whatever file they came from.
    pub(crate) fn of_graph(graph: &Graph) -> Self {
        let edges = graph
            .edges()
            .flat_map(|(i, j, weight)| [(i as u64) << 32 | j as u64, weight.to_bits()]);
        Self::of_words(std::iter::once(graph.node_count() as u64).chain(edges))
    }

    pub(crate) fn of_words(words: impl Iterator<Item = u64>) -> Self {
        let mut hasher = Sha256::new();
        words.for_each(|word| hasher.update(word.to_le_bytes()));
        Self(hasher.finalize().into())
    }

    /// Reads the hexadecimal form.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes).ok()?;
        Some(Self(bytes))
    }

    /// The random stream that has this hash as its key.
    pub(crate) fn stream(self) -> ChaCha8Rng {
        ChaCha8Rng::from_seed(self.0)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}
