//! Charts and pages, as SVG, PNG and PDF. This crate is internal, and may change in any release.
//!
//! A [`Figure`] says what to show, and [`Figure::draw`] lays it out on a [`Canvas`]. [`Maps`] does
//! the same for values at the nodes of a graph, and [`HeatMaps`] for values on a grid.
//!
//! ```
//! use gpcurves_plot::{Chart, Dimension, Figure, Mark, Series, Spacing, Style};
//!
//! let marks = [1.0, 10.0, 100.0].map(|x| Mark::new(x, 1.0 / x).plus_minus(0.1 / x));
//! let chart = Chart {
//!     x: Dimension::new("cost in $ and $", Spacing::Logarithmic),
//!     y: Dimension::new("gain in $ and $", Spacing::Linear),
//!     series: vec![Series::new(Style::nth(0, 1).banded(), marks)],
//!     ..Chart::default()
//! };
//! let figure = Figure { charts: vec![chart], ..Figure::default() };
//! assert_eq!(figure.draw().svg().matches(" in $ and $<").count(), 2);
//! ```

mod axis;
mod canvas;
mod chart;
mod colour_bar;
mod export;
mod figure;
mod font;
mod heat;
mod map;
mod page;
mod smooth;
mod style;

pub use axis::{Spacing, superscript};
pub use canvas::Canvas;
pub use figure::{Chart, Dimension, Figure, Key, Mark, Series, Strip};
pub use heat::{HeatMap, HeatMaps};
pub use map::{Colours, Map, Maps};
pub use style::{DASHES, Face, Style, Tone};
