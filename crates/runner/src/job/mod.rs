//! What to compute: a job and its panels.

mod describe;
mod digest;
mod labels;
mod panel;
mod tasks;
mod weights;

pub(crate) use digest::Digest;
pub(crate) use labels::FurtherLabels;
pub use panel::Panel;
pub(crate) use panel::{Distributions, MOST_REPLICAS, check_name};

use crate::Error;
use crate::results::FigureOptions;
use std::path::PathBuf;

/// Panels that are run, judged and drawn together.
#[derive(Clone, Debug)]
pub struct Job {
    pub(crate) title: String,
    pub(crate) warnings: Vec<String>,
    pub(crate) figure: FigureOptions,
    /// The names of the main figure's x axis and of a heat map's y axis, if the config chooses them.
    pub(crate) figure_axes: [Option<String>; 2],
    pub(crate) panels: Vec<Panel>,
    /// The files that the job was read from.
    pub(crate) inputs: Vec<PathBuf>,
}

impl Job {
    /// What is in doubt about the files that the config names. Show these to the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A job of panels built in code.
    ///
    /// # Errors
    /// If there is no panel, or two have one name.
    pub fn new(title: impl Into<String>, panels: Vec<Panel>) -> Result<Self, Error> {
        if panels.is_empty() {
            return Err(Error::input("a job needs at least one panel"));
        }
        for (index, panel) in panels.iter().enumerate() {
            if panels[..index]
                .iter()
                .any(|earlier| earlier.name == panel.name)
            {
                let message = format!("two panels are named {:?}; rename one", panel.name);
                return Err(panel.blame(&["name"], Error::input(message)));
            }
        }
        Ok(Self {
            title: title.into(),
            warnings: Vec::new(),
            figure: FigureOptions::default(),
            figure_axes: [None, None],
            panels,
            inputs: Vec::new(),
        })
    }
}
