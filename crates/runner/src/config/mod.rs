//! Reads configs, with errors that name the file, line, key and advice.
//!
//! The text becomes a [`tree`]. [`layers`] and [`sweep`] make one complete tree for each panel,
//! [`check`] turns it into the types of [`keys`], and [`panel`] builds the panel from those.

mod check;
mod inputs;
mod keys;
mod layers;
mod panel;
mod problem;
mod schema;
pub(crate) mod shipped;
mod sweep;
mod tasks;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use inputs::reading_keys;
pub use inputs::{GivenGraph, Objects};
pub(crate) use schema::schema;

use crate::origin::Text;
use crate::results::XAxis;
use crate::{Error, ErrorKind, Job, human};
use gpcurves_files::decode_text;
use gpcurves_model::Shape;
use inputs::Inputs;
use keys::FigureKeys;
use schema::Schema;
use serde::{Deserialize, Serialize};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use tree::Node;

/// No config is this large, so a larger file is some other file.
const MOST_BYTES: u64 = 4 << 20;

/// A config's text with the command line's changes: all that it takes to make the same job again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Config {
    name: String,
    text: String,
    /// Where paths start from, or `None` for among the shipped files.
    pub(crate) folder: Option<PathBuf>,
    /// The arguments of `--set`.
    pub(crate) sets: Vec<String>,
    /// The panels to run. None means all.
    pub(crate) panels: Vec<String>,
    pub(crate) seed: Option<u64>,
    /// Whether a graph file without the key `weighted` has no weights. That is what the configs in
    /// shards mean that were stored without this field.
    #[serde(default = "yes")]
    ignores_weights: bool,
    #[serde(skip)]
    pub(crate) objects: Objects,
}

fn yes() -> bool {
    true
}

impl Config {
    pub(crate) fn from_text(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').into();
        Self {
            name: "config".into(),
            text,
            folder: Some(PathBuf::new()),
            ..Self::default()
        }
    }

    /// Reads the file at `path` or, failing that, the shipped config of that name.
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        let name = path.display().to_string();
        let is_config = |(file, _): &(&str, _)| file.ends_with(".toml");
        let shipped = shipped::find(&name)
            .filter(is_config)
            .filter(|_| !path.is_file());
        let (name, bytes, folder) = match shipped {
            Some((file, bytes)) => (format!("configs/{file}"), bytes.to_vec(), None),
            None => (
                name,
                read(path).map_err(|error| error.of_kind(ErrorKind::File))?,
                Some(path.parent().unwrap_or(path).into()),
            ),
        };
        let text = decode_text(&bytes).map_err(|error| Error::from(error).within(&name))?;
        Ok(Self {
            name,
            text,
            folder,
            ..Self::default()
        })
    }

    /// The config's file name without its extension.
    pub(crate) fn stem(&self) -> String {
        Path::new(&self.name)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    /// Whether the command line may have left out some of the config's points.
    pub(crate) fn is_reduced(&self) -> bool {
        !self.sets.is_empty() || !self.panels.is_empty()
    }

    /// The same config, to be used from any working directory.
    pub(crate) fn anchored(&self) -> Self {
        let anchor = |folder: &PathBuf| {
            std::path::absolute(Path::new(".").join(folder)).unwrap_or(folder.clone())
        };
        Self {
            folder: self.folder.as_ref().map(anchor),
            ..self.clone()
        }
    }

    pub(crate) fn job(&self) -> Result<Job, Error> {
        let root = Node::parse(Text {
            name: self.name.clone(),
            content: self.text.clone(),
            is_file: true,
        })?;
        let layers = layers::resolve(root, &self.sets)?;
        let mut variants = Vec::new();
        for (base, settings) in &layers.panels {
            variants.extend(
                sweep::expand(settings)?
                    .into_iter()
                    .map(|one| (one.name(base), base, one)),
            );
            if variants.len() > sweep::MOST_PANELS {
                let message = format!(
                    "there are over {} panels; split the config",
                    sweep::MOST_PANELS
                );
                return Err(settings.error(message));
            }
        }
        let mut names: Vec<_> = layers
            .panels
            .iter()
            .map(|(base, _)| base.as_str())
            .collect();
        names.extend(
            variants
                .iter()
                .filter(|(name, base, _)| name != *base)
                .map(|(name, ..)| name.as_str()),
        );
        if let Some(name) = self
            .panels
            .iter()
            .find(|name| !names.contains(&name.as_str()))
        {
            let advice = human::suggest(name, &names);
            return Err(Error::input(format!(
                "--panel {name}: {} has no such panel; {advice}",
                self.name
            )));
        }

        let mut inputs = Inputs::new(self.folder.clone(), self.objects.clone());
        inputs.ignores_weights = self.ignores_weights;
        let mut panels = Vec::new();
        for (name, base, variant) in variants {
            if self.panels.is_empty() || self.panels.contains(&name) || self.panels.contains(base) {
                let mut panel = panel::read(base, variant.settings, &mut inputs)?;
                panel.seed = self.seed.unwrap_or(panel.seed);
                (panel.name, panel.swept) = (name, variant.swept);
                panels.push(panel);
            }
        }
        let title: Option<String> = check::entry(&layers.top, Schema::document(), "title")?;
        let mut job = Job::new(title.unwrap_or_default(), panels)?;
        job.warnings = inputs.warnings();
        if let Some(figure) = check::entry(&layers.top, Schema::document(), "figure")? {
            set_figure(&mut job, figure, layers.top.at("figure"))?;
        }
        job.inputs = inputs.paths;
        job.inputs
            .extend(self.folder.is_some().then(|| PathBuf::from(&self.name)));
        Ok(job)
    }
}

impl Job {
    /// Reads a config from its text. Paths in it are relative to the working directory.
    ///
    /// # Errors
    /// If the config, or a file that it names, is not valid.
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        Config::from_text(text).job()
    }

    /// Reads a config file or, if there is no such file, the shipped config of that name.
    ///
    /// # Errors
    /// If there is neither, or the config or a file that it names is not valid.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Config::open(path.as_ref())?.job()
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let (name, mut bytes) = (path.display(), Vec::new());
    match std::fs::File::open(path)
        .and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes))
    {
        Ok(length) if length as u64 > MOST_BYTES => Err(Error::input(format!(
            "{name} is over 4 MB, which is too large for a config"
        ))),
        Ok(_) => Ok(bytes),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Error::input(format!(
            "{name}: there is no such file or shipped config; `reproduce configs` lists those"
        ))),
        Err(error) => Err(Error::input(format!(
            "cannot read the config {name}: {error}"
        ))),
    }
}

fn set_figure(job: &mut Job, keys: FigureKeys, table: &Node) -> Result<(), Error> {
    let has_steps = |panel: &crate::Panel| {
        let shape = panel.problem.kernel().shape();
        matches!(shape, Shape::RandomWalk { p: 1.., .. })
    };
    if keys.collapse.is_some() && !job.panels.iter().all(has_steps) {
        let message = "this needs a random-walk kernel with p ≥ 1 in every panel; drop it";
        return Err(table.at("collapse").error(message));
    }
    let axes = XAxis::choices(&Vec::from_iter(job.panels.iter().map(|p| &p.swept[..])));
    let names = XAxis::pair([keys.x.as_deref(), keys.y.as_deref()], &axes);
    job.figure_axes = names.map_err(|(key, fault)| table.at(key).error(fault))?;
    let [x, y] = &job.figure_axes;
    if keys.collapse.is_some() && (y.is_some() || x.as_ref().is_some_and(|x| x != XAxis::Nu.name()))
    {
        let message = "`collapse` rescales the axis of ν in a plot of curves; drop one of the two";
        return Err(table.at(if y.is_some() { "y" } else { "x" }).error(message));
    }
    job.figure.overlay = keys.overlay.unwrap_or(false);
    job.figure.collapse = keys.collapse;
    job.figure.width = keys.width;
    job.figure.residuals = keys.residuals;
    job.figure.style = keys.style;
    Ok(())
}
