//! Expands lists of graph and kernel parameters into panels.

use super::schema::Schema;
use super::tree::{Node, Value};
use crate::Error;

/// The most panels that a config may expand into.
pub(super) const MOST_PANELS: usize = 1000;

/// One panel of a sweep, in which every parameter has a single value.
#[derive(Clone)]
pub(super) struct Variant {
    pub(super) settings: Node,
    /// The swept keys and their values here.
    pub(super) swept: Vec<(String, String)>,
}

impl Variant {
    /// `base[p=5,a=2]`, or `base` if nothing is swept.
    pub(super) fn name(&self, base: &str) -> String {
        if self.swept.is_empty() {
            return base.into();
        }
        let pairs: Vec<_> = self
            .swept
            .iter()
            .map(|(key, value)| format!("{key}={value}"))
            .collect();
        format!("{base}[{}]", pairs.join(","))
    }
}

/// Every combination of the listed values. The list written first varies slowest.
pub(super) fn expand(panel: &Node) -> Result<Vec<Variant>, Error> {
    let mut lists = Vec::new();
    find_lists(panel, Schema::panel(), false, &[], &mut lists);
    let mut variants = vec![Variant {
        settings: panel.clone(),
        swept: Vec::new(),
    }];
    for (path, list) in lists {
        let show = |item: &Node| match path.last() {
            Some(&"path") => Ok(super::inputs::shown_path(&item.to_string())),
            _ => Ok(item.to_string()),
        };
        let shown = list.distinct(MOST_PANELS, show)?;
        if variants.len() * shown.len() > MOST_PANELS {
            return Err(list.error(format!(
                "the sweep has over {MOST_PANELS} panels; shorten a list"
            )));
        }
        let label = path[usize::from(matches!(path[0], "graph" | "kernel"))..].join(".");
        let mut expanded = Vec::new();
        for variant in &variants {
            for (item, shown) in list.items()?.iter().zip(&shown) {
                let mut variant = variant.clone();
                let slot = path
                    .iter()
                    .try_fold(&mut variant.settings, |node, key| node.get_mut(key));
                *slot.expect("the path was found in a copy of these settings") = item.clone();
                variant.swept.push((label.clone(), shown.clone()));
                expanded.push(variant);
            }
        }
        variants = expanded;
    }
    Ok(variants)
}

fn find_lists<'a>(
    node: &'a Node,
    schema: Schema,
    in_sweep: bool,
    path: &[&'a str],
    found: &mut Vec<(Vec<&'a str>, &'a Node)>,
) {
    if let Value::Table(entries) = &node.value {
        let in_sweep = in_sweep || schema.is_swept();
        let schema = schema.of_kind(node).unwrap_or(schema);
        for (name, entry) in entries {
            if let Some(key) = schema.key(name) {
                find_lists(entry, key, in_sweep, &[path, &[name]].concat(), found);
            }
        }
    } else if in_sweep && depth(node) > schema.depth() {
        found.push((path.to_vec(), node));
    }
}

fn depth(node: &Node) -> usize {
    match &node.value {
        Value::List(items) => 1 + items.first().map_or(0, depth),
        _ => 0,
    }
}
