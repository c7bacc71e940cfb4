//! The main figure as heat maps: one for each method, and for each value of whatever else varies.

use super::curves::shown;
use super::layers::{common, other_swept};
use super::style::mark;
use super::{model_notes, subtitles, words};
use crate::numbers::{number, significant};
use crate::report::distinct;
use crate::results::{PanelResults, Point, Results, XAxis};
use gpcurves_plot::{Face, HeatMap, HeatMaps};

/// A point, with its panel.
type Entry<'a> = (&'a PanelResults, &'a Point);

pub(super) fn figure(results: &Results, axes: [XAxis; 2]) -> HeatMaps {
    let mut entries: Vec<Entry> = Vec::new();
    for panel in &results.panels {
        let points = shown(panel).into_iter().flat_map(|curve| curve.points);
        // A user's table, and the search for a target, may hold values of ν off the grid.
        let on_grid = |point: &&Point| {
            !panel.added_nus.contains(&point.nu)
                && (panel.points.iter()).any(|own| own.kind().is_built_in() && own.nu == point.nu)
        };
        entries.extend(points.filter(on_grid).map(|point| (panel, point)));
    }
    let place = |axis: &XAxis, (panel, point): Entry| axis.place(panel, point.noise, point.nu);
    let grids = axes.each_ref().map(|axis| {
        let mut values = distinct(entries.iter().map(|&entry| place(axis, entry)));
        values.sort_by(f64::total_cmp);
        values
    });

    // What sets a map apart.
    let key = |&(panel, point): &Entry| {
        let fixed = [
            (XAxis::Noise, "σ²", point.noise),
            (XAxis::Nu, "ν", point.nu),
        ];
        let fixed = fixed.iter().filter(|own| !axes.contains(&own.0));
        let mut settings = other_swept(panel, &axes);
        settings.extend(fixed.map(|(_, symbol, value)| format!("{symbol} = {}", number(*value))));
        (
            panel.base_name.clone(),
            settings,
            words::method(&point.method, &[point.nodes]),
        )
    };
    let keys = Vec::from_iter(entries.iter().map(key));
    let map = |wanted: &(String, Vec<String>, String)| {
        let own = || {
            entries
                .iter()
                .zip(&keys)
                .filter(|pair| pair.1 == wanted)
                .map(|pair| *pair.0)
        };
        let mut captions = vec![
            wanted.2.clone(),
            wanted.1.join(", "),
            common(own().map(|(panel, _)| panel.graph.clone())),
        ];
        let line = |index| {
            common(
                own().map(|(panel, _)| subtitles(panel).into_iter().nth(index).unwrap_or_default()),
            )
        };
        captions.extend(
            (0..own()
                .map(|(panel, _)| subtitles(panel).len())
                .max()
                .unwrap_or(0))
                .map(line),
        );
        let cell = |entry: Entry| {
            let places =
                [0, 1].map(|k| grids[k].partition_point(|&value| value < place(&axes[k], entry)));
            (
                places,
                entry.1.error,
                mark(0.0, 0.0, 0.0, entry.1.status).face,
            )
        };
        HeatMap {
            name: wanted.0.clone(),
            captions,
            cells: own().map(cell).collect(),
        }
    };
    let maps = Vec::from_iter(distinct(&keys).into_iter().map(map));

    let panels = Vec::from_iter(&results.panels);
    let mut notes = model_notes(&panels);
    if maps
        .iter()
        .flat_map(|map| &map.cells)
        .any(|cell| cell.2 != Face::Filled)
    {
        notes.push("Dots are short of the requested precision, and crosses are unconverged or heavy-tailed.".into());
    }
    let names = |values: &[f64]| {
        let short = Vec::from_iter(
            values
                .iter()
                .map(|&value| words::signed(&significant(value, 3))),
        );
        match distinct(&short).len() == short.len() {
            true => short,
            false => values.iter().map(|&value| number(value)).collect(),
        }
    };
    HeatMaps {
        title: results.title.clone(),
        axes: [0, 1].map(|k| (words::axis(&axes[k]), names(&grids[k]))),
        quantity: words::quantity(&panels).0.into(),
        maps,
        notes: if results.figure.is_for_paper() {
            Vec::new()
        } else {
            notes
        },
        width: results.figure.width,
    }
}
