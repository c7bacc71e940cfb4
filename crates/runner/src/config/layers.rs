//! Stacks the top level, a panel's own settings and the command line, key by key.

use super::check;
use super::schema::Schema;
use super::tree::{Node, Value, british};
use crate::origin::{Origin, Text};
use crate::{Error, human};
use std::sync::Arc;

/// The name of the only panel of a config without `[[panel]]`.
const ONLY_PANEL: &str = "main";

/// The settings of a whole config, with each panel's complete.
pub(super) struct Layers {
    pub(super) top: Node,
    pub(super) panels: Vec<(String, Node)>,
}

/// Completes each panel of `root`, and applies the `--set` arguments.
pub(super) fn resolve(mut top: Node, sets: &[String]) -> Result<Layers, Error> {
    check::spelling(&top, Schema::document())?;
    let listed = top.remove("panel");
    let mut panels: Vec<(String, Node)> = Vec::new();
    for (index, own) in listed
        .as_ref()
        .map_or(Ok(&[][..]), Node::items)?
        .iter()
        .enumerate()
    {
        let name = check::entry(own, Schema::panel(), "name")?;
        let name: String = name.unwrap_or(format!("panel-{}", index + 1));
        let at = own.at("name");
        at.blame(crate::job::check_name(&name))?;
        if panels.iter().any(|(known, _)| *known == name) {
            return Err(at.error(format!("two panels are named {name:?}; rename one")));
        }
        let mut panel = Node {
            origin: own.origin.clone(),
            ..top.clone()
        };
        panel.remove("title");
        merge(&mut panel, own, Schema::panel());
        panels.push((name, panel));
    }
    if panels.is_empty() {
        let mut panel = top.clone();
        panel.remove("title");
        panels.push((ONLY_PANEL.into(), panel));
    }

    let names: Vec<_> = panels.iter().map(|(name, _)| name.as_str()).collect();
    let mut sets =
        (sets.iter().map(|set| parse_set(set, &names))).collect::<Result<Vec<_>, _>>()?;
    sets.sort_by_key(|(panel, _)| panel.is_some());
    for (panel, mut set) in sets {
        if let Some(index) = panel {
            check::spelling(&set, Schema::panel())?;
            if let Some(name) = set.get("name") {
                return Err(name.error("only the config can name a panel"));
            }
            merge(&mut panels[index].1, &set, Schema::panel());
        } else {
            check::spelling(&set, Schema::document())?;
            merge(&mut top, &set, Schema::document());
            set.remove("title");
            for (_, panel) in &mut panels {
                merge(panel, &set, Schema::panel());
            }
        }
    }
    Ok(Layers { top, panels })
}

/// Fills in a teacher's kernel that has no `kind`, and so lists changes to the student's.
pub(super) fn complete_teacher(panel: &mut Node) {
    let student = panel.get("kernel").cloned();
    if let Some(mut kernel) = student
        && let Some(changes) = (panel.get_mut("teacher")).and_then(|table| table.get_mut("kernel"))
        && changes.get("kind").is_none()
    {
        merge_value(&mut kernel, changes, Schema::panel().key("kernel"));
        *changes = kernel;
    }
}

/// Lays the entries of `over` on those of `base`.
fn merge(base: &mut Node, over: &Node, schema: Schema) {
    let (Value::Table(known), Value::Table(entries)) = (&mut base.value, &over.value) else {
        return;
    };
    for (name, new) in entries {
        match known.iter_mut().find(|(own, _)| own == name) {
            Some((_, old)) => merge_value(old, new, schema.key(name)),
            None => known.push((name.clone(), new.clone())),
        }
    }
}

/// Lays `new` on `old`. A table of another kind inherits only the keys that the kinds share.
fn merge_value(old: &mut Node, new: &Node, schema: Option<Schema>) {
    let both_tables = matches!((&old.value, &new.value), (Value::Table(_), Value::Table(_)));
    let Some(schema) = schema.filter(|schema| both_tables && schema.has_keys()) else {
        *old = new.clone();
        return;
    };
    if let (Some(from), Some(to)) = (schema.of_kind(old), schema.of_kind(new)) {
        for (name, _) in from.keys().filter(|(name, _)| to.key(name).is_none()) {
            old.remove(name);
        }
    }
    old.origin = new.origin.clone();
    merge(old, new, schema);
}

/// Turns `KEY=VALUE` into a table, and the index of the panel that it is meant for.
fn parse_set(argument: &str, panels: &[&str]) -> Result<(Option<usize>, Node), Error> {
    let name = format!("--set {argument}");
    let text = Arc::new(Text {
        name,
        content: String::new(),
        is_file: false,
    });
    let root = Origin {
        text,
        span: 0..0,
        key: String::new(),
    };

    let mut rest = argument.trim_start();
    let mut panel = None;
    if let Some(named) = rest.strip_prefix("panel.") {
        // Names may hold dots, so the longest name that fits is meant.
        let fits = |(index, name): (usize, &&str)| {
            Some((index, named.strip_prefix(*name)?.strip_prefix('.')?))
        };
        let found = panels
            .iter()
            .enumerate()
            .filter_map(fits)
            .min_by_key(|(_, key)| key.len());
        let (index, key) = found.ok_or_else(|| {
            let name = named.split(['.', '=', '[']).next().unwrap_or_default();
            let advice = human::suggest(name, panels);
            root.error(format!(
                "write panel.NAME.KEY=VALUE, with a NAME from the config; {advice}"
            ))
        })?;
        (panel, rest) = (Some(index), key);
    }
    let malformed = || root.error("write KEY=VALUE, as in simulation.nodes=1000");
    let (key, value) = rest.split_once('=').ok_or_else(malformed)?;
    let path: Vec<_> = key.split('.').map(|part| british(part.trim())).collect();
    if path.contains(&"") || path.len() > 4 || path[0] == "panel" {
        return Err(malformed());
    }
    let origin = |depth: usize| {
        path[..depth]
            .iter()
            .fold(root.clone(), |at, key| at.child(key, 0..0))
    };
    let mut node = Node::parse_value(value.trim(), origin(path.len()))?;
    for (depth, key) in path.iter().enumerate().rev() {
        node = Node {
            value: Value::Table(vec![(key.to_string(), node)]),
            origin: origin(depth),
        };
    }
    Ok((panel, node))
}
