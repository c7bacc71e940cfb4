//! Builds a panel's problem: its graph, kernel, examples, measure, teacher and tasks.

use super::inputs::{GraphFile, Inputs, shown_path};
use super::keys::{
    GraphKeys, MeasureKeys, MeasureName, Missing, Name, ReadingKeys, Settings, StudentGraphKeys,
    TargetKeys, TeacherKeys, WeightKeys,
};
use super::tasks;
use super::tree::Node;
use crate::Error;
use gpcurves_graphs::{Ensemble, EnsembleError, Perturbation};
use gpcurves_model::{
    Graphs, Kernel, KernelSpec, Measure, ModelError, NodeWeights, Noise, Problem, StudentView,
    Teacher, Truth,
};
use serde_json::{Value, json};
use std::rc::Rc;

/// Builds the problem, and notes the paths and options of its input files in `files`.
pub(super) fn build(
    keys: &Settings,
    settings: &Node,
    inputs: &mut Inputs,
    files: &mut Value,
) -> Result<Problem, Error> {
    let mut builder = Builder {
        inputs,
        files,
        true_file: None,
    };
    let student = builder.kernel(&keys.kernel, settings.at("kernel"), &["kernel"])?;
    let graphs = builder.graphs(&keys.graph, settings.at("graph"))?;
    let mut problem =
        Problem::new(graphs, student).with_sampling(keys.sampling.unwrap_or_default());

    if let Some(table) = settings.get("teacher").or(settings.get("student_graph")) {
        let mut teacher = match &keys.teacher {
            Some(teacher) => builder.teacher(teacher, table)?,
            None => Teacher::default(),
        };
        if let Some(seen) = &keys.student_graph {
            teacher.view = builder.view(seen, settings.at("student_graph"))?;
        }
        problem = table.blame(problem.with_teacher(teacher))?;
    }
    if let Some(rates) = &keys.inputs {
        let (at, rates) = (
            settings.at("inputs"),
            builder.weights(rates, settings, "inputs")?,
        );
        problem = at.blame(problem.with_inputs(rates))?;
        at.blame(problem.check())?;
    }
    if let Some(measure) = &keys.measure {
        let measure = match measure {
            MeasureKeys::Named(MeasureName::All) => Measure::All,
            MeasureKeys::Named(MeasureName::Inputs) => Measure::Inputs,
            MeasureKeys::Named(MeasureName::Labelled) => Measure::Labelled,
            MeasureKeys::Named(MeasureName::Unlabelled) => Measure::Unlabelled,
            MeasureKeys::Weighted(weights) => {
                Measure::Weighted(builder.weights(weights, settings, "measure")?)
            }
        };
        problem = settings
            .at("measure")
            .blame(problem.with_measure(measure))?;
    }
    if let Some(observable) = keys.observable {
        problem = problem.with_observable(observable);
        settings.at("observable").blame(problem.check())?;
    }
    if let Some(wanted) = &keys.tasks {
        problem = problem.with_tasks(tasks::build(wanted, settings.at("tasks"))?);
        settings.at("tasks").blame(problem.check())?;
    }
    Ok(problem)
}

/// Builds the parts of a problem that may come from files. Each `table` is where keys were written.
struct Builder<'a> {
    inputs: &'a mut Inputs,
    files: &'a mut Value,
    true_file: Option<Rc<GraphFile>>,
}

impl Builder<'_> {
    fn graphs(&mut self, keys: &GraphKeys, table: &Node) -> Result<Graphs, Error> {
        let marks = |missing: &Option<Vec<Name>>| {
            Vec::from_iter(missing.iter().flatten().map(|mark| mark.0.clone()))
        };
        let ensemble = match keys {
            GraphKeys::Regular { degree } => Ensemble::regular(*degree),
            GraphKeys::ErdosRenyi { mean_degree } => Ensemble::erdos_renyi(*mean_degree),
            GraphKeys::PowerLaw { exponent, cutoff } => Ensemble::power_law(*exponent, *cutoff),
            GraphKeys::Degrees { probabilities } => {
                let pair = |(degree, &share): (&String, &f64)| {
                    let entry = table.at("probabilities").at(degree);
                    let degree = degree
                        .parse()
                        .or(Err("the key must be a degree, such as 3"));
                    Ok((entry.blame(degree)?, share))
                };
                let pairs: Result<Vec<_>, Error> = probabilities.iter().map(pair).collect();
                Ensemble::degrees(&pairs?)
            }
            GraphKeys::BlockModel {
                fractions,
                affinities,
            } => Ensemble::block_model(fractions, affinities),
            GraphKeys::Communities {
                size,
                density,
                links,
            } => Ensemble::communities(*size, *density, *links),
            GraphKeys::SmallWorld { degree, rewiring } => Ensemble::small_world(*degree, *rewiring),
            GraphKeys::PreferentialAttachment { links } if links.fract() != 0.0 || *links < 0.0 => {
                return Err(table.at("links").expected("a whole number from 1 to 100"));
            }
            GraphKeys::PreferentialAttachment { links } => {
                Ensemble::preferential_attachment(*links as usize)
            }
            GraphKeys::Geometric {
                mean_degree,
                dimension,
            } => Ensemble::geometric(*mean_degree, dimension.unwrap_or(2)),
            GraphKeys::Folder {
                path,
                missing,
                reading,
            } => {
                let noted = &mut self.files["graph"];
                Ok(self
                    .inputs
                    .folder(path, reading, &marks(missing), table, noted)?)
            }
            GraphKeys::File {
                path,
                missing,
                reading,
            } => {
                let missing = marks(missing);
                let noted = &mut self.files["graph"];
                let file = self.inputs.graph(path, reading, missing, table, noted)?;
                return Ok(Graphs::Given(self.true_file.insert(file).graph.clone()));
            }
        };
        Ok(ensemble
            .map_err(|error| blame_ensemble(table, &error))?
            .into())
    }

    /// The true graph's file, which `table` needs for the names of its nodes.
    fn true_file(&self, table: &Node) -> Result<Rc<GraphFile>, Error> {
        let advice = r#"its nodes are matched by name, so it needs graph = { kind = "file", … }"#;
        self.true_file.clone().ok_or_else(|| table.error(advice))
    }

    /// `place` leads to its table in a config.
    fn kernel(&mut self, spec: &KernelSpec, table: &Node, place: &[&str]) -> Result<Kernel, Error> {
        let mut rows = Vec::new();
        if let Some(path) = spec.path() {
            rows = self.inputs.kernel_table(path, table.at("path"))?;
            place
                .iter()
                .fold(&mut *self.files, |files, &key| &mut files[key])["path"] =
                shown_path(path).into();
        }
        spec.build(&rows).map_err(|error| match error {
            ModelError::OutOfRange { name, .. } => table.at(name).error(error),
            _ => table.error(error),
        })
    }

    /// The weights that the table `key` of `settings` gives.
    fn weights(
        &mut self,
        keys: &WeightKeys,
        settings: &Node,
        key: &str,
    ) -> Result<NodeWeights, Error> {
        let table = settings.at(key);
        let has_columns = keys.column.is_some() || keys.node_column.is_some();
        match (keys.degree_exponent, &keys.blocks, &keys.path) {
            (Some(power), None, None) if !has_columns => Ok(NodeWeights::DegreePower(power)),
            (None, Some(blocks), None) if !has_columns => Ok(NodeWeights::Blocks(blocks.clone())),
            (None, None, Some(path)) => {
                let (file, node_column) = (self.true_file(table)?, keys.node_column.as_ref());
                let values = self.inputs.values(
                    &file.network,
                    (path, table.at("path")),
                    keys.column.as_ref(),
                    node_column,
                )?;
                self.files[key] = json!({ "path": shown_path(path), "column": keys.column, "node_column": node_column.map(|name| &name.0), });
                Ok(NodeWeights::Nodes(values.into()))
            }
            _ => Err(table
                .error("give one of `degree_exponent`, `blocks`, or a `path` with its `column`")),
        }
    }

    fn teacher(&mut self, keys: &TeacherKeys, table: &Node) -> Result<Teacher, Error> {
        let mut teacher = Teacher::default();
        teacher.noise = keys.noise;
        if let Some(noise) = keys
            .noise
            .filter(|&noise| noise != 0.0 || keys.target.is_none())
        {
            table.at("noise").blame(Noise::new(noise))?;
        }
        teacher.truth = match (&keys.kernel, &keys.target) {
            (None, None) => Truth::SameKernel,
            (Some(spec), None) => {
                Truth::Kernel(self.kernel(spec, table.at("kernel"), &["teacher", "kernel"])?)
            }
            (None, Some(target)) => Truth::Target(self.target(target, table.at("target"))?.into()),
            (Some(_), Some(_)) => {
                let message = "a fixed target has no kernel; keep one of the two";
                return Err(table.at("target").error(message));
            }
        };
        Ok(teacher)
    }

    fn target(&mut self, keys: &TargetKeys, table: &Node) -> Result<Vec<f64>, Error> {
        let file = self.true_file(table)?;
        let mut values = self.inputs.values(
            &file.network,
            (&keys.path, table.at("path")),
            keys.column.as_ref(),
            keys.node_column.as_ref(),
        )?;
        let is_scaled = keys.standardise.unwrap_or(true);
        let noted = &mut self.files["teacher"]["target"];
        *noted = json!({
            "path": shown_path(&keys.path),
            "column": keys.column,
            "node_column": keys.node_column.as_ref().map(|name| &name.0),
            "standardise": is_scaled,
        });
        if is_scaled {
            let (mean, deviation) = table.blame(standardise(&mut values))?;
            (noted["mean"], noted["standard_deviation"]) = (mean.into(), deviation.into());
        }
        Ok(values)
    }

    fn view(&mut self, keys: &StudentGraphKeys, table: &Node) -> Result<StudentView, Error> {
        let (missing, marks) = match &keys.missing {
            Some(Missing::Fraction(fraction)) => (Some(*fraction), Vec::new()),
            Some(Missing::Mark(mark)) => (None, vec![mark.clone()]),
            None => (None, Vec::new()),
        };
        let fractions = [missing, keys.spurious, keys.rewired];
        match &keys.path {
            Some(path) if fractions == [None; 3] => {
                let truth = self.true_file(table)?;
                let noted = &mut self.files["student_graph"];
                let seen = self
                    .inputs
                    .graph(path, &keys.reading, marks, table, noted)?;
                let aligned = table.blame(seen.network.aligned_with(&truth.network))?;
                Ok(StudentView::Other(aligned.into()))
            }
            None if !marks.is_empty() => Err(table.at("missing").expected("a number")),
            None if keys.reading == ReadingKeys::default() => {
                let [missing, spurious, rewired] = fractions.map(Option::unwrap_or_default);
                let edges = Perturbation::new(missing, spurious, rewired);
                let edges = edges.map_err(|error| blame_ensemble(table, &error))?;
                Ok(StudentView::Perturbed(edges))
            }
            _ => Err(table
                .error("give either a `path` with its options, or the fractions of wrong edges")),
        }
    }
}

fn blame_ensemble(table: &Node, error: &EnsembleError) -> Error {
    match error {
        EnsembleError::Parameter { name, .. } => table.at(name).error(error),
        _ => table.error(error),
    }
}

/// Shifts and scales to mean 0 and variance 1, and returns the mean and the standard deviation.
fn standardise(values: &mut [f64]) -> Result<(f64, f64), &'static str> {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let deviation = (values
        .iter()
        .map(|value| (value - mean).powi(2))
        .sum::<f64>()
        / count)
        .sqrt();
    if !deviation.is_normal() || values.iter().all(|value| *value == values[0]) {
        return Err(
            "the values are all equal, or too large to square; rescale them, or set standardise = false",
        );
    }
    values
        .iter_mut()
        .for_each(|value| *value = (*value - mean) / deviation);
    Ok((mean, deviation))
}
