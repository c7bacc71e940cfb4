//! The choices that a config makes about the figures.

use super::PanelResults;
use crate::human;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// How the figures are laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FigureOptions {
    /// Draws the panels of a sweep in one plot, or all panels if there is no sweep.
    #[serde(default)]
    pub overlay: bool,
    /// Plots against ν p^`collapse` in place of ν, where p is the random walk's length.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub collapse: Option<f64>,
    /// The printed width in millimetres, from 50 to 1000. `None` suits a screen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub width: Option<f64>,
    /// Whether strips of residuals are drawn. `None` draws them, except for a paper.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub residuals: Option<bool>,
    /// Who the figure is for. `None` is a report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub style: Option<FigureStyle>,
}

/// Who a figure is for.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum FigureStyle {
    /// With verdicts, strips of residuals and a footer
    Report,
    /// Without those
    Paper,
}

impl FigureOptions {
    /// The least holds one chart with legible labels, and the most is a poster's.
    pub(crate) const WIDTHS: RangeInclusive<f64> = 50.0..=1000.0;

    pub(crate) fn is_for_paper(&self) -> bool {
        self.style == Some(FigureStyle::Paper)
    }
}

/// What the main figure's curves are plotted against.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum XAxis {
    Nu,
    Noise,
    Swept(String),
}

impl XAxis {
    /// ν, the noise, and every parameter that all panels sweep over numbers. `swept` has each
    /// panel's parameters and their values.
    pub fn choices(swept: &[&[(String, String)]]) -> Vec<Self> {
        let keys = swept.iter().take(1).copied().flatten();
        let mut axes: Vec<Self> = keys.map(|(key, _)| Self::Swept(key.clone())).collect();
        axes.retain(|axis| swept.iter().all(|own| axis.swept_value(own).is_some()));
        [vec![Self::Nu, Self::Noise], axes].concat()
    }

    /// The choice with this name, which for a parameter may start with its table: `kernel.p`.
    pub fn named<'a>(name: &str, choices: &'a [Self]) -> Result<&'a Self, String> {
        let short = name
            .trim_start_matches("graph.")
            .trim_start_matches("kernel.");
        choices
            .iter()
            .find(|axis| axis.name() == short)
            .ok_or_else(|| {
                let advice = human::suggest(name, &Vec::from_iter(choices.iter().map(Self::name)));
                format!(
                    "{name:?} is not `nu`, `noise` or a number that every panel sweeps; {advice}"
                )
            })
    }

    /// The names that results record for `x` and for the `y` of a heat map. A fault comes with its key.
    pub fn pair(
        [x, y]: [Option<&str>; 2],
        choices: &[Self],
    ) -> Result<[Option<String>; 2], (&'static str, String)> {
        let name = |key, name: Option<&str>| {
            let axis = name.map(|name| Self::named(name, choices)).transpose();
            Ok(axis
                .map_err(|fault| (key, fault))?
                .map(|axis| axis.name().to_owned()))
        };
        match [name("x", x)?, name("y", y)?] {
            [Some(x), Some(y)] if x == y => {
                Err(("y", "a heat map needs two different axes".into()))
            }
            names => Ok(names),
        }
    }

    /// The name in a config.
    pub fn name(&self) -> &str {
        match self {
            Self::Nu => "nu",
            Self::Noise => "noise",
            Self::Swept(key) => key,
        }
    }

    fn swept_value(&self, swept: &[(String, String)]) -> Option<f64> {
        let (_, value) = swept.iter().find(|(key, _)| key == self.name())?;
        value.parse().ok().filter(|value: &f64| value.is_finite())
    }

    /// Where a point of `panel` lies.
    pub fn place(&self, panel: &PanelResults, noise: f64, nu: f64) -> f64 {
        match self {
            Self::Nu => nu,
            Self::Noise => noise,
            Self::Swept(_) => self.swept_value(&panel.swept).unwrap_or(f64::NAN),
        }
    }
}
