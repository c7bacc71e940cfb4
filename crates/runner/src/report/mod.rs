//! Files, tables and figures. Each is a pure function of a [`Results`].

mod comparison;
mod crossings;
mod data;
mod figure;
mod latex;
mod sheet;
mod summary;
mod tables;
#[cfg(test)]
mod tests;

pub use figure::plot;
pub(crate) use sheet::Sheet;
pub use tables::{TableFormat, table};

use crate::results::{PanelResults, Results};

/// Every name that [`Results::files`] can return.
pub(crate) const FILE_NAMES: [&str; 16] = [
    "results.json",
    "curves.csv",
    "verdicts.csv",
    "comparison.md",
    "distributions.csv",
    "by-degree.csv",
    "crossings.csv",
    "figure.svg",
    "figure.png",
    "figure.pdf",
    "finite-size.svg",
    "finite-size.png",
    "finite-size.pdf",
    "distributions.svg",
    "distributions.png",
    "distributions.pdf",
];

/// One file of an output folder.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct File {
    /// The file's name, such as `curves.csv`.
    pub name: &'static str,
    /// Its content.
    pub bytes: Vec<u8>,
}

impl File {
    fn new(name: &'static str, content: impl Into<Vec<u8>>) -> Self {
        assert!(FILE_NAMES.contains(&name));
        Self {
            name,
            bytes: content.into(),
        }
    }
}

impl Results {
    /// The files of an output folder: the data, the report and the figures.
    pub fn files(&self) -> Vec<File> {
        let mut files = self.data_files();
        files.extend(plot(self));
        files
    }

    /// The files other than figures.
    pub(crate) fn data_files(&self) -> Vec<File> {
        let mut files = vec![
            File::new("results.json", self.to_json()),
            File::new("curves.csv", data::curves(self)),
            File::new("verdicts.csv", data::verdicts(self)),
            File::new("comparison.md", comparison::markdown(self)),
        ];
        if self.panels.iter().any(|p| !p.distributions.is_empty()) {
            files.push(File::new("distributions.csv", data::distributions(self)));
            files.push(File::new("by-degree.csv", data::by_degree(self)));
        }
        if self.panels.iter().any(|p| !p.target_errors.is_empty()) {
            files.push(File::new("crossings.csv", crossings::csv(self)));
        }
        files
    }
}

/// How a panel draws its examples, in words.
fn sampling_words(panel: &PanelResults) -> &str {
    match panel.sampling.as_str() {
        "poisson" => "Poisson counts of examples",
        "fixed" => "a fixed number of examples, drawn with replacement",
        "distinct" => "distinct nodes, labelled once each",
        other => other,
    }
}

/// A panel's whole model, in words.
fn model_words(panel: &PanelResults) -> String {
    let mut parts = vec![panel.graph.clone(), panel.kernel.clone()];
    parts.extend(teacher_words(panel));
    parts.extend(panel.tasks.clone());
    parts.extend(panel.inputs.clone());
    parts.push(sampling_words(panel).into());
    let rule = |value| format!("isolated nodes have Laplacian {value}");
    parts.extend(panel.isolated_laplacian.map(rule));
    let observable = Some(panel.observable()).filter(|own| !own.is_relative());
    parts.extend(observable.map(|own| format!("{} in nats", own.name())));
    parts.join("; ")
}

fn teacher_words(panel: &PanelResults) -> Option<String> {
    let teacher = panel.teacher.as_ref()?;
    let named = ["teacher", "student"]
        .iter()
        .any(|who| teacher.starts_with(who));
    Some(if named {
        teacher.clone()
    } else {
        format!("teacher: {teacher}")
    })
}

/// The items without repeats, in the order of their first appearance.
fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}
