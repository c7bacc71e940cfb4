//! What a run found: the content of `results.json`.

mod error;
mod figure;
pub mod method;
mod store;

pub use error::ResultsError;
pub(crate) use figure::XAxis;
pub use figure::{FigureOptions, FigureStyle};
pub use gpcurves_verdict::{
    Bin, DegreeMean, Departure, Distribution, Fit, LargeGraph, Needs, Outcome, PanelResults, Point,
    Stages, Status, TheoryPoint, Verdict,
};
pub(crate) use gpcurves_verdict::{Curve, NodeTally, is_whole, same};

use gpcurves_model::Observable;
use gpcurves_verdict::{Comparison, Coverage};
use serde::{Deserialize, Serialize};

/// The version of `results.json` that this release writes, and the newest that it reads.
pub(crate) const FORMAT_VERSION: u32 = 3;

/// What follows the description of a fixed target whose examples get noise by default.
pub(crate) const NOISE_ADVICE: &str = " (teacher.noise = 0 adds none)";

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

    /// Works out the `extrapolated` points, the fits and the verdicts, replacing any earlier ones.
    pub(crate) fn analyse(&mut self) {
        gpcurves_verdict::analyse(&mut self.panels);
        self.format_version = FORMAT_VERSION;
    }

    /// Adds a curve that was computed elsewhere to `panel`, and judges it like a built-in theory.
    ///
    /// It is compared where its ν are the simulation's, and interpolated on log-log axes between.
    ///
    /// # Errors
    /// If there is no such panel, the name is taken, a value is negative or not finite, a point
    /// is repeated, or no point is at one of the panel's noise levels.
    pub fn add_theory(
        &mut self,
        panel: &str,
        name: &str,
        values: &[TheoryPoint],
    ) -> Result<(), ResultsError> {
        let Some(index) = self.panels.iter().position(|one| one.name == panel) else {
            let names = Vec::from_iter(self.panels.iter().map(|one| one.name.as_str())).join(", ");
            return Err(refusal(name)(format!(
                "there is no panel `{panel}`; use one of {names}"
            )));
        };
        (self.panels[index].add_theory(name, values)).map_err(refusal(name))?;
        self.analyse();
        Ok(())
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
            (None, _) if self.y_axis().as_ref() == Some(axis) => false,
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
        self.x_axes()
            .into_iter()
            .find(chosen)
            .unwrap_or(match self.y_axis() {
                Some(XAxis::Nu) => XAxis::Noise,
                _ => XAxis::Nu,
            })
    }

    /// The config's `figure.y`, which makes the main figure a heat map.
    pub(crate) fn y_axis(&self) -> Option<XAxis> {
        (self.x_axes().into_iter()).find(|axis| self.config["figure"]["y"] == axis.name())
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

/// Compares two runs of one model statistically, so that it holds across seeds and CPUs.
///
/// Two sound runs fail it at most once in a thousand times.
pub fn compare(new: &Results, stored: &Results, coverage: Coverage) -> Comparison {
    gpcurves_verdict::compare(&new.panels, &stored.panels, coverage)
}

/// Checks a user's theory for a panel with these noise levels, and turns it into points.
pub(crate) fn theory_points(
    name: &str,
    values: &[TheoryPoint],
    noises: &[f64],
    observable: Observable,
) -> Result<Vec<Point>, ResultsError> {
    gpcurves_verdict::theory_points(name, values, noises, observable).map_err(refusal(name))
}

fn refusal(theory: &str) -> impl FnOnce(String) -> ResultsError {
    let name = theory.into();
    |fault| ResultsError::Theory { name, fault }
}
