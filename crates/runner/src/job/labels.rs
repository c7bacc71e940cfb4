//! What `predict` adds to a panel: the labels in hand, the candidates, and a whole curve.

use super::Digest;
use crate::human;
use gpcurves_exact::labelling::Labelling;
use serde_json::{Value, json};
use std::sync::Arc;

/// Further labels at distinct candidates. A panel's ν then counts them, per node of the graph.
#[derive(Clone, Debug)]
pub(crate) struct FurtherLabels {
    pub labelling: Arc<Labelling>,
    /// The numbers of labels that come from one whole curve, rising. Larger ones are separate points.
    pub on_curve: Vec<usize>,
    /// The errors at which that curve gets points of its own.
    pub targets: Vec<f64>,
}

impl FurtherLabels {
    /// The most labels on the whole curve, if there is one.
    pub fn depth(&self) -> Option<usize> {
        self.on_curve.last().copied()
    }

    /// What follows the graph's description, if there are labels in hand or candidates.
    pub fn in_words(&self) -> Option<String> {
        let observed = self.labelling.counts().iter().filter(|&&count| count > 0);
        self.labelling.is_restricted().then(|| {
            let observed = human::count(observed.count(), "node");
            let open = human::count(self.labelling.open().count(), "candidate");
            format!("; {observed} observed; {open} left to label")
        })
    }

    /// Adds to a panel's model whatever sets it apart from one without labels in hand or candidates.
    pub fn describe(&self, model: &mut Value) {
        if self.labelling.is_restricted() {
            let counts = self.labelling.counts().iter().map(|&count| count.into());
            let open = self.labelling.open().map(|node| node as u64);
            model["labels"] = json!({
                "observed": Digest::of_words(counts).to_string(),
                "candidates": Digest::of_words(open).to_string(),
            });
        }
    }
}
