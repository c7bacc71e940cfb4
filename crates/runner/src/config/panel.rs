//! Builds one panel: its grid, methods and budgets.

use super::inputs::{Inputs, shown_path};
use super::keys::{BudgetKeys, DistributionKeys, Grid, MethodName, Settings, TheoryKeys};
use super::schema::Schema;
use super::tree::Node;
use super::{check, layers, problem};
use crate::job::Distributions;
use crate::method::Kind;
use crate::results::same;
use crate::{Error, Method, Panel};
use gpcurves_model::{Budget, Graphs, Measure, ModelError, Noise, Nu};
use serde_json::json;

const MOST_NOISES: usize = 64;

/// The number of graphs behind a distribution, unless one is asked for.
const DISTRIBUTION_REPLICAS: usize = 32;

/// The size of the graphs that stand in for an infinite one in the cavity's distributions.
const CAVITY_NODES: usize = 20_000;

/// Reads complete `settings` in which nothing is swept.
pub(super) fn read(name: &str, mut settings: Node, inputs: &mut Inputs) -> Result<Panel, Error> {
    layers::complete_teacher(&mut settings);
    let keys: Settings = check::read(&settings, Schema::panel())?;
    let at = |path| settings.at(path);

    let noises = grid(&keys.noise, at("noise"), |one| Noise::new(one).map(drop))?;
    if noises.len() > MOST_NOISES {
        return Err(at("noise").error(format!("give at most {MOST_NOISES} values")));
    }
    let reachable = |nu| keys.sampling.unwrap_or_default().check(Nu::new(nu)?);
    let nus = grid(&keys.nu, at("nu"), reachable)?;
    let mut files = json!({});
    let problem = problem::build(&keys, &settings, inputs, &mut files)?;
    for &nu in &nus {
        at("nu").blame(Nu::new(nu).and_then(|nu| problem.check_nu(nu)))?;
    }
    let mut panel = settings.blame(Panel::new(name, problem, &nus, &noises))?;
    panel.files = files;

    panel.title = keys.title;
    panel.seed = keys.seed.unwrap_or(panel.seed);
    if let Some(names) = &keys.methods {
        panel = panel.with_methods(&Vec::from_iter(names.iter().filter_map(method)));
    }
    if let Some(margin) = keys.margin {
        panel = at("margin").blame(panel.with_margin(margin))?;
    }
    panel.against = (keys.against.as_ref().and_then(method)).unwrap_or(panel.against);
    if let Some(targets) = keys.target_errors {
        at("target_errors").blame(check_targets(&targets, &panel))?;
        panel.target_errors = targets;
    }
    if let Some(cavity) = &keys.cavity {
        set_budget(&mut panel.cavity, cavity, at("cavity"))?;
    }
    if let Some(simulation) = keys.simulation {
        set_budget(
            &mut panel.simulation,
            &simulation.each_point,
            at("simulation"),
        )?;
        if let Some(sizes) = simulation.nodes {
            panel = panel.with_nodes(&Vec::from_iter(sizes));
        }
        panel.stage_budget = simulation.budget;
        panel.spread = simulation.spread.unwrap_or(false);
        panel.solver = simulation.solver.unwrap_or_default();
    }
    if let Some(wanted) = &keys.distributions {
        let nus = grid(&wanted.nu, at("distributions.nu"), reachable)?;
        panel.distributions = Some(distributions(wanted, &nus, &panel)?);
    }
    if let Some(theories) = &keys.theory {
        panel = with_theories(panel, theories, at("theory"), inputs)?;
    }

    panel.origins.insert(String::new(), settings.origin.clone());
    for key in [
        "name",
        "noise",
        "methods",
        "against",
        "graph",
        "kernel",
        "distributions",
        "simulation.nodes",
        "simulation.solver",
        "simulation.spread",
    ] {
        if let Some(node) = key.split('.').try_fold(&settings, Node::get) {
            panel.origins.insert(key.into(), node.origin.clone());
        }
    }
    Ok(panel)
}

fn method(name: &MethodName) -> Option<Method> {
    Kind::of(&name.0).method
}

fn check_targets(targets: &[f64], panel: &Panel) -> Result<(), &'static str> {
    if targets.iter().any(|&error| error <= 0.0) {
        Err("a target error must be above 0, such as 0.1")
    } else if !panel.problem.observable().is_relative() {
        Err("these are supported only with observable = \"error\"")
    } else if matches!(
        panel.problem.measure(),
        Measure::Labelled | Measure::Unlabelled
    ) {
        Err("the error on labelled or unlabelled nodes need not fall to any target")
    } else if panel.nus.iter().all(|nu| nu.get() == 0.0) {
        Err("the search needs a `nu` above 0 to start from")
    } else {
        Ok(())
    }
}

/// The values of the grid that `node` gave, in rising order.
fn grid(
    grid: &Grid,
    node: &Node,
    check: impl Fn(f64) -> Result<(), ModelError>,
) -> Result<Vec<f64>, Error> {
    let mut values = match *grid {
        Grid::Values(ref values) => {
            for (&value, item) in values.iter().zip(node.items()?) {
                item.blame(check(value))?;
            }
            values.clone()
        }
        Grid::LogSpaced { from, to, points } => {
            for (value, end) in [(from, node.at("from")), (to, node.at("to"))] {
                end.blame(check(value))?;
                if value == 0.0 {
                    let message = "a log-spaced range cannot reach 0; list the values instead";
                    return Err(end.error(message));
                }
            }
            match points {
                1 if from == to => vec![from],
                1 => {
                    let advice = "give two or more, or a plain number";
                    let message = format!("one point cannot span a range; {advice}");
                    return Err(node.at("points").error(message));
                }
                _ => log_spaced(from, to, points),
            }
        }
    };
    values.sort_by(f64::total_cmp);
    match values.windows(2).find(|pair| same(pair[0], pair[1])) {
        Some(pair) => Err(node.error(format!("{} occurs twice; give values that differ", pair[0]))),
        None => Ok(values),
    }
}

/// Inner values are rounded to twelve digits, so that they are the same on every platform.
fn log_spaced(from: f64, to: f64, points: usize) -> Vec<f64> {
    let inner = (1..points - 1).map(|step| {
        let value = from * (to / from).powf(step as f64 / (points - 1) as f64);
        format!("{value:.11e}").parse().unwrap_or(value)
    });
    [from].into_iter().chain(inner).chain([to]).collect()
}

fn set_budget(budget: &mut Budget, keys: &BudgetKeys, table: &Node) -> Result<(), Error> {
    if let Some(precision) = keys.precision {
        *budget = table.at("precision").blame(Budget::new(precision))?;
    }
    budget.replicas = keys.replicas;
    budget.samples = keys.samples;
    budget.max_samples = keys.max_samples;
    Ok(())
}

fn distributions(
    keys: &DistributionKeys,
    nus: &[f64],
    panel: &Panel,
) -> Result<Distributions, Error> {
    let cavity_nodes = match panel.problem.graphs() {
        Graphs::Ensemble(ensemble) => ensemble.feasible_size(CAVITY_NODES),
        _ => CAVITY_NODES,
    };
    Ok(Distributions {
        nus: nus
            .iter()
            .map(|&nu| Nu::new(nu))
            .collect::<Result<_, _>>()?,
        nodes: keys.nodes.unwrap_or(panel.nodes[0]),
        cavity_nodes: keys.cavity_nodes.unwrap_or(cavity_nodes),
        replicas: keys.replicas.unwrap_or(DISTRIBUTION_REPLICAS),
    })
}

fn with_theories(
    mut panel: Panel,
    theories: &[TheoryKeys],
    list: &Node,
    inputs: &mut Inputs,
) -> Result<Panel, Error> {
    let mut listed = Vec::new();
    for (TheoryKeys { name, path }, table) in theories.iter().zip(list.items()?) {
        let values = inputs.theory(path, table.at("path"), panel.problem.observable())?;
        panel = table.at("name").blame(panel.with_theory(name, &values))?;
        listed.push(json!({ "name": name, "path": shown_path(path) }));
    }
    panel.files["theory"] = listed.into();
    Ok(panel)
}
