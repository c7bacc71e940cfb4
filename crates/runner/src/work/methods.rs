//! Settles which methods a panel runs, and gathers their tasks.

use super::Task;
use super::tasks::{Lister, SIZE_KEYS};
use crate::results::PanelResults;
use crate::{Error, Method, Panel};
use gpcurves_model::{Teacher, Truth};

/// The tasks of one panel.
pub(super) struct Prepared {
    pub(super) heading: PanelResults,
    pub(super) methods: Vec<Method>,
    pub(super) tasks: Vec<Task>,
    pub(super) notices: Vec<String>,
}

pub(super) fn prepare(index: usize, panel: &Panel, memory: f64) -> Result<Prepared, Error> {
    let mut heading = panel.heading();
    let lister = Lister::new(index, panel, &heading.model, memory);
    panel.check()?;
    let (wanted, mut notices) = wanted_methods(panel);
    let (mut methods, mut lists) = (Vec::new(), Vec::new());
    for &method in &wanted {
        match lister.tasks(method, &wanted) {
            Ok(listed) => {
                lists.push(listed);
                methods.push(method);
            }
            Err((_, why @ Error::Input(_)))
                if panel.methods.is_none() && method != panel.against =>
            {
                notices.push(format!(
                    "panel `{}` goes without {method}: {why}",
                    panel.name
                ));
            }
            Err((keys, error)) => return Err(panel.blame(keys, error.within(method))),
        }
    }
    let has_theory = !panel.theories.is_empty() || methods.iter().any(|m| m.kind().is_judged());
    let mut tasks: Vec<Task> = lists.into_iter().flatten().collect();
    if has_theory && methods.contains(&Method::Simulation) {
        heading.stages = panel.stages();
        if panel.margin.is_none() && !panel.has_listed_graphs() {
            let smaller = lister.smaller_simulations();
            tasks.extend(smaller.map_err(|error| panel.blame(SIZE_KEYS, error))?);
            tasks.extend(lister.large_graph());
        }
    }
    if panel.spread {
        let listed = lister.spreads(&methods);
        tasks.extend(listed.map_err(|error| panel.blame(&["simulation.spread"], error))?);
    }
    if let Some(wanted) = &panel.distributions {
        let listed = lister.distributions(wanted, &methods);
        tasks.extend(listed.map_err(|error| panel.blame(&["distributions"], error))?);
    }
    Ok(Prepared {
        heading,
        methods,
        tasks,
        notices,
    })
}

/// The methods to try, and a notice if one that the panel names is not among them.
fn wanted_methods(panel: &Panel) -> (Vec<Method>, Vec<String>) {
    let is_target = |teacher: &Teacher| matches!(teacher.truth, Truth::Target(_));
    let mut usual = vec![Method::Cavity, Method::Eigenvalue];
    let has_target = panel.problem.teacher().is_some_and(is_target);
    usual.extend(has_target.then_some(Method::SelfEstimate));
    usual.push(Method::Simulation);
    let (mut wanted, mut notices) = (panel.methods.clone().unwrap_or(usual), Vec::new());
    if panel.against != Method::Simulation {
        if wanted.contains(&Method::Simulation) && panel.methods.is_some() {
            let (name, against) = (&panel.name, panel.against);
            notices.push(format!(
                "panel `{name}` goes without simulation: it is judged against {against}"
            ));
        }
        wanted.retain(|&method| method != Method::Simulation && method != panel.against);
        wanted.insert(0, panel.against);
    }
    (wanted, notices)
}
