//! What a run found: the content of `results.json`.

mod distribution;
mod error;
mod figure;
pub mod method;
mod panel;
mod point;
mod store;
mod tail;
mod theory;
mod verdict;

pub(crate) use distribution::NodeTally;
pub use distribution::{Bin, DegreeMean, Distribution};
pub use error::ResultsError;
pub use figure::FigureOptions;
pub(crate) use figure::XAxis;
pub(crate) use panel::Curve;
pub use panel::{Fit, PanelResults};
pub use point::{Point, Status};
pub(crate) use point::{is_whole, same};
pub use theory::TheoryPoint;
pub(crate) use theory::theory_points;
pub use verdict::{Departure, Outcome, Verdict};

use serde::{Deserialize, Serialize};

/// The version of `results.json` that this release writes, and the newest that it reads.
pub(crate) const FORMAT_VERSION: u32 = 2;

/// Every estimate and verdict of one run. Tables and figures are drawn from this alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Results {
    /// The version of the file format.
    pub format_version: u32,
    /// The version of the program that made the estimates.
    pub program_version: String,
    /// The heading of tables and figures. It may be empty.
    pub title: String,
    /// The config, with its defaults filled in.
    pub config: serde_json::Value,
    /// How the figure is laid out.
    #[serde(default)]
    pub figure: FigureOptions,
    /// One model each.
    pub panels: Vec<PanelResults>,
}

impl Results {
    /// Results that have yet to be analysed.
    pub(crate) fn new(
        title: String,
        config: serde_json::Value,
        figure: FigureOptions,
        panels: Vec<PanelResults>,
    ) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            program_version: env!("CARGO_PKG_VERSION").into(),
            title,
            config,
            figure,
            panels,
        }
    }

    /// Everything that the main figure could be plotted against.
    pub(crate) fn x_axes(&self) -> Vec<XAxis> {
        XAxis::choices(&Vec::from_iter(self.panels.iter().map(|p| &p.swept[..])))
    }

    /// The config's `figure.x`, or else the first axis along which some curve has two points.
    pub(crate) fn x_axis(&self) -> XAxis {
        // The name is not in `FigureOptions`, which is `Copy`.
        let chosen = |axis: &XAxis| match (self.config["figure"]["x"].as_str(), axis) {
            (Some(name), _) => axis.name() == name,
            (None, XAxis::Nu) if self.figure.collapse.is_some() => true,
            (None, XAxis::Swept(_)) => self.panels.len() > 1,
            (None, _) => self.panels.iter().any(|panel| {
                let place = |point: &Point| axis.place(panel, point.noise, point.nu);
                let mut places =
                    (panel.points.iter().filter(|p| p.kind().is_built_in())).map(place);
                let first = places.next();
                places.any(|place| Some(place) != first)
            }),
        };
        self.x_axes().into_iter().find(chosen).unwrap_or(XAxis::Nu)
    }

    /// The panel with this name.
    pub fn panel(&self, name: &str) -> Option<&PanelResults> {
        self.panels.iter().find(|panel| panel.name == name)
    }

    /// The points of all panels.
    pub fn points(&self) -> impl Iterator<Item = &Point> {
        self.panels.iter().flat_map(|panel| &panel.points)
    }

    /// The verdicts of all panels.
    pub fn verdicts(&self) -> impl Iterator<Item = &Verdict> {
        self.panels.iter().flat_map(|panel| &panel.verdicts)
    }
}
