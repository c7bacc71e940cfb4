//! Sorts a run's points into charts and colours, for whichever quantity is on the x axis.

use super::words;
use crate::numbers::number;
use crate::report::distinct;
use crate::results::{PanelResults, Point, Results, XAxis};
use std::slice::from_ref;

/// The panels that a line runs through: one, or those that differ only in the parameter on the x
/// axis.
type Family<'a> = Vec<&'a PanelResults>;

/// A noise level and a ν, but for the one that is on the x axis.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Slice {
    noise: Option<f64>,
    nu: Option<f64>,
}

impl Slice {
    pub fn has_noise(self, noise: f64) -> bool {
        self.noise.is_none_or(|own| own == noise)
    }

    pub fn has_nu(self, nu: f64) -> bool {
        self.nu.is_none_or(|own| own == nu)
    }

    pub fn label(self) -> String {
        let parts = [("σ²", self.noise), ("ν", self.nu)];
        let part = |(name, value): (_, Option<f64>)| Some(format!("{name} = {}", number(value?)));
        Vec::from_iter(parts.into_iter().filter_map(part)).join(", ")
    }
}

/// The points of one chart that get one colour.
pub(super) struct Layer<'a> {
    pub panels: Family<'a>,
    pub slice: Slice,
    /// What the legend calls the colour.
    pub label: String,
}

/// The layers of each chart.
pub(super) fn charts<'a>(results: &'a Results, x: &XAxis) -> Vec<Vec<Layer<'a>>> {
    let key = |panel: &'a PanelResults| (&panel.base_name, other_swept(panel, from_ref(x)));
    let families = match x {
        XAxis::Swept(_) => groups(&results.panels, key),
        _ => results.panels.iter().map(|panel| vec![panel]).collect(),
    };
    if results.figure.overlay {
        return overlaid(&families, x);
    }
    let by_slice = |family: &Family<'a>| {
        let mut slices = slices(family, x);
        // A noise level that several colours share goes in the heading.
        let is_shared = slices.len() > 1 && distinct(slices.iter().map(|own| own.noise)).len() == 1;
        let layer = |slice: Slice| Layer {
            panels: family.clone(),
            slice,
            label: Slice {
                noise: slice.noise.filter(|_| !is_shared),
                ..slice
            }
            .label(),
        };
        // A panel with no points still gets its heading.
        slices.resize(slices.len().max(1), Slice::default());
        slices.into_iter().map(layer).collect()
    };
    families.iter().map(by_slice).collect()
}

/// The items that share a key, in the order of the keys' first appearance.
fn groups<'a, T, K: PartialEq>(items: &'a [T], key: impl Fn(&'a T) -> K) -> Vec<Vec<&'a T>> {
    let members = |wanted: K| items.iter().filter(|item| key(item) == wanted).collect();
    distinct(items.iter().map(&key))
        .into_iter()
        .map(members)
        .collect()
}

/// `p = 10` for each swept parameter that is not on one of `axes`.
pub(super) fn other_swept(panel: &PanelResults, axes: &[XAxis]) -> Vec<String> {
    let others = panel
        .swept
        .iter()
        .filter(|(key, _)| axes.iter().all(|axis| key != axis.name()));
    others
        .map(|(key, value)| words::setting(key, value))
        .collect()
}

/// By falling noise, and then by rising ν.
fn slices(panels: &[&PanelResults], x: &XAxis) -> Vec<Slice> {
    // Along another axis, a user's table may hold many values of ν that the run does not.
    let is_shown = |point: &&Point| *x == XAxis::Nu || point.kind().is_built_in();
    let points = panels
        .iter()
        .flat_map(|panel| &panel.points)
        .filter(is_shown);
    let mut slices = distinct(points.map(|point| Slice {
        noise: (*x != XAxis::Noise).then_some(point.noise),
        nu: (*x != XAxis::Nu).then_some(point.nu),
    }));
    let order = |slice: &Slice| [-slice.noise.unwrap_or(0.0), slice.nu.unwrap_or(0.0)];
    slices.sort_by(|a, b| order(a).partial_cmp(&order(b)).expect("results are finite"));
    slices
}

/// One chart per sweep and slice, with a colour per family. Unswept families count as one sweep.
fn overlaid<'a>(families: &[Family<'a>], x: &XAxis) -> Vec<Vec<Layer<'a>>> {
    let sweep = |family: &Family<'a>| {
        (!other_swept(family[0], from_ref(x)).is_empty()).then_some(&family[0].base_name)
    };
    let mut charts = Vec::new();
    for members in groups(families, sweep) {
        let labels = labels(&members, x);
        for slice in slices(
            &Vec::from_iter(members.iter().copied().flatten().copied()),
            x,
        ) {
            let layer = |(&family, label): (&&Family<'a>, &String)| {
                slices(family, x).contains(&slice).then(|| Layer {
                    panels: family.clone(),
                    slice,
                    label: label.clone(),
                })
            };
            charts.push(members.iter().zip(&labels).filter_map(layer).collect());
        }
    }
    charts
}

/// What sets each of these families apart: its swept values, the parts of its description that
/// differ, or else its name.
fn labels(families: &[&Family], x: &XAxis) -> Vec<String> {
    let describe = |family: &&Family| {
        common(family.iter().map(|p| {
            Vec::from_iter([&p.graph, &p.kernel].into_iter().chain(&p.inputs).cloned()).join(", ")
        }))
    };
    let shared = common(families.iter().map(describe));
    let label = |family: &&Family| {
        let mut parts = other_swept(family[0], from_ref(x));
        if parts.is_empty() {
            parts.extend(describe(family).split(", ").map(String::from));
            parts.retain(|part| !shared.split(", ").any(|other| other == part));
        }
        parts.join(", ")
    };
    let labels: Vec<String> = families.iter().map(label).collect();
    if distinct(&labels).len() == labels.len() && !labels.contains(&String::new()) {
        return labels;
    }
    let name = |family: &&Family| match family[..] {
        [only] => only.name.clone(),
        _ => family[0].base_name.clone(),
    };
    families.iter().map(name).collect()
}

/// The comma-separated parts that all the descriptions share.
pub(super) fn common(mut descriptions: impl Iterator<Item = String>) -> String {
    let first = descriptions.next().unwrap_or_default();
    let mut parts: Vec<&str> = first.split(", ").collect();
    for description in descriptions {
        parts.retain(|part| description.split(", ").any(|other| other == *part));
    }
    parts.join(", ")
}
