//! Splits a run among independent processes, and merges what they computed.
//!
//! Every shard runs all the pilots, so all arrive at the same list of replicas, and each computes
//! its share. A finished shard leaves its checkpoint and a manifest that says which job it was.

use super::Run;
use super::checkpoint::Saved;
use super::first_shards;
use super::schedule::longest_first;
use super::workers::{Order, Workers};
use crate::config::Config;
use crate::folder::OutputFile;
use crate::job::Digest;
use crate::method::Kind;
use crate::{Error, Job, Method, Results, human};
use gpcurves_model::context;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

const MANIFEST: &str = "shard.json";
const MOST_SHARDS: usize = 100_000;

/// Shard `number` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub(crate) number: usize,
    pub(crate) count: usize,
}

impl Shard {
    fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.number) && self.count <= MOST_SHARDS
    }

    /// This shard's share. Each unit, from the longest down, goes to the shard with the least work.
    fn share(self, orders: Vec<Order>) -> Vec<Order> {
        let mut loads: BinaryHeap<_> = (1..=self.count)
            .map(|number| Reverse((0u128, number)))
            .collect();
        let mut orders = longest_first(orders);
        orders.retain(|order| {
            let mut lightest = loads.peek_mut().expect("there is at least one shard");
            let Reverse((microseconds, number)) = &mut *lightest;
            *microseconds += u128::from((order.cost.seconds * 1e6) as u64) + 1;
            *number == self.number
        });
        orders
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let (number, count) = text.split_once('/')?;
            Some(Self {
                number: number.trim().parse().ok()?,
                count: count.trim().parse().ok()?,
            })
        };
        let rule = || {
            format!(
                "write I/N, as in 2/8: shards are numbered from 1 to N, and N is at most {MOST_SHARDS}"
            )
        };
        parse().filter(|shard| shard.is_valid()).ok_or_else(rule)
    }
}

/// What a finished shard says of itself.
#[derive(Serialize, Deserialize)]
struct Manifest {
    format_version: u32,
    program_version: String,
    shard: Shard,
    /// The digest of the workload.
    job: String,
    config: Config,
    /// The methods of each panel, of which the usual ones depend on the memory. The first shards recorded
    /// neither these nor the models.
    #[serde(default)]
    methods: Vec<Vec<String>>,
    /// The digest of the panels' models, and so of their input files.
    models: Option<String>,
}

impl Manifest {
    fn load(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(MANIFEST);
        let bytes = std::fs::read(&path).map_err(|error| {
            let folder = folder.display();
            Error::input(format!("{folder} holds no finished shard ({MANIFEST}: {error}); run its --shard command to the end"))
        })?;
        let manifest = serde_json::from_slice::<Self>(&bytes).ok();
        manifest
            .filter(|manifest| manifest.format_version == 1 && manifest.shard.is_valid())
            .ok_or_else(|| {
                Error::input(format!(
                    "{} is damaged or from a later release; run its --shard command again",
                    path.display()
                ))
            })
    }
}

impl Run<'_> {
    /// Computes one shard of the job that `config` describes, and returns its number of replicas.
    pub(crate) fn shard(
        &self,
        shard: Shard,
        config: &Config,
        workers: Option<&dyn Workers>,
    ) -> Result<usize, Error> {
        let out = self
            .options
            .out
            .as_ref()
            .ok_or_else(|| Error::input("a shard needs an output folder"))?;
        let mut schedule = self.open(workers)?;
        let file = OutputFile::open(&out.join(MANIFEST), &self.inputs, true)?;
        if let Ok(Manifest { shard: other, .. }) = Manifest::load(out)
            && other != shard
            && !self.options.force
        {
            return Err(Error::input(format!(
                "{} holds shard {}/{}; give each shard its own --out, or replace that one with --force",
                out.display(),
                other.number,
                other.count
            )));
        }
        let sizings = schedule.size()?;
        let counts: Vec<_> = sizings.iter().map(|sizing| sizing.replicas).collect();
        let orders = shard.share(schedule.replicas(&sizings, &counts));
        let replicas = orders.len();
        schedule.compute("replicas", orders)?;
        schedule.sync()?;
        let manifest = Manifest {
            format_version: 1,
            program_version: env!("CARGO_PKG_VERSION").into(),
            shard,
            job: self.workload.digest().to_string(),
            config: config.anchored(),
            methods: (self.workload.methods.iter())
                .map(|methods| methods.iter().map(Method::to_string).collect())
                .collect(),
            models: Some(self.models()),
        };
        let bytes = serde_json::to_vec_pretty(&manifest).map_err(Error::failed)?;
        file.write(&bytes)?.into_iter().for_each(context::note);
        Ok(replicas)
    }

    fn models(&self) -> String {
        let models = self
            .workload
            .outline
            .panels
            .iter()
            .map(|panel| panel.model.to_string());
        Digest::of(&[&String::from_iter(models)]).to_string()
    }

    /// Whether the input files are those that a shard was computed from.
    fn has_inputs_of(&self, manifest: &Manifest, saved: &Saved) -> bool {
        if let Some(models) = &manifest.models {
            return *models == self.models();
        }
        let (workload, panels) = (&self.workload, self.job.panels.iter());
        (panels.zip(&workload.outline.panels).zip(&workload.methods)).all(
            |((panel, heading), methods)| {
                first_shards::match_inputs(panel, &heading.model, methods, saved)
            },
        )
    }

    /// Gathers the work of `shards`, computes any top-ups, and writes the results.
    pub(crate) fn merge(&self, shards: &Shards) -> Result<Results, Error> {
        let mut saved = Saved::default();
        // Shards from different CPU types may differ in their pilots. Those of the first one count.
        for folder in shards.folders.iter().rev() {
            let shard = Saved::load(folder)?;
            if shard.damaged > 0 {
                let records = human::count(shard.damaged, "damaged record");
                context::note(format!("dropped {records} from {}", folder.display()));
            }
            saved.outputs.extend(shard.outputs);
        }
        if self.workload.digest().to_string() != shards.first.job {
            let version = &shards.first.program_version;
            if !self.has_inputs_of(&shards.first, &saved) {
                return Err(Error::input(format!(
                    "the shards do not match their config's input files; merge with the same input files, \
                     and if those have not changed, with the program that computed them (gpcurves {version})"
                )));
            }
            context::note(format!(
                "the shards are from gpcurves {version}, and the work that has changed since is computed again"
            ));
        }
        let mut schedule = self.open(None)?;
        schedule.outputs.extend(saved.outputs);
        self.conclude(schedule)
    }
}

/// A complete set of finished shards of one job.
pub(crate) struct Shards {
    first: Manifest,
    /// By shard number.
    folders: Vec<PathBuf>,
}

impl Shards {
    /// Reads the manifests, and names every shard that is unfinished, foreign, repeated or missing.
    pub(crate) fn gather(folders: &[PathBuf]) -> Result<Self, Error> {
        let (mut found, mut faults) = (Vec::new(), Vec::new());
        for folder in folders {
            match Manifest::load(folder) {
                Ok(manifest) => found.push((manifest, folder)),
                Err(error) => faults.push(error.to_string()),
            }
        }
        // The job of most shards is taken to be the one meant.
        let set = |manifest: &Manifest| (manifest.job.clone(), manifest.shard.count);
        let mut votes = std::collections::HashMap::<_, usize>::new();
        found
            .iter()
            .for_each(|(manifest, _)| *votes.entry(set(manifest)).or_default() += 1);
        let meant = found
            .iter()
            .rev()
            .map(|(manifest, _)| set(manifest))
            .max_by_key(|set| votes[set]);
        let (job, count) = meant.unwrap_or_default();
        let usual = found.iter().find(|(manifest, _)| manifest.job == job);
        let methods = usual
            .map(|(manifest, _)| manifest.methods.clone())
            .unwrap_or_default();

        let mut slots: Vec<Option<(Manifest, &PathBuf)>> = (0..count).map(|_| None).collect();
        for (manifest, folder) in found {
            let (Shard { number, count: of }, name) = (manifest.shard, folder.display());
            let mut panels = manifest.methods.iter().zip(&methods);
            if let Some((own, usual)) = panels.find(|(own, usual)| own != usual) {
                let (own, usual) = (own.join(", "), usual.join(", "));
                faults.push(format!("{name} is foreign: it ran {own}, and the others {usual}; give all shards the same `methods` and --memory"));
            } else if manifest.job != job {
                faults.push(format!("{name} is foreign: it is shard {number}/{of} of another config, seed or program version"));
            } else if of != count {
                faults.push(format!(
                    "{name} is foreign: it is shard {number}/{of}, and the others are of {count}"
                ));
            } else if let Some((_, earlier)) = &slots[number - 1] {
                faults.push(format!(
                    "shard {number}/{count} is repeated, in {} and {name}",
                    earlier.display()
                ));
            } else {
                slots[number - 1] = Some((manifest, folder));
            }
        }
        let missing = (1..=count).filter(|number| slots[number - 1].is_none());
        faults.extend(missing.map(|number| format!("shard {number}/{count} is missing")));

        let (manifests, folders): (Vec<_>, _) = slots
            .into_iter()
            .flatten()
            .map(|(manifest, folder)| (manifest, folder.clone()))
            .unzip();
        match manifests.into_iter().next() {
            Some(first) if faults.is_empty() => Ok(Self { first, folders }),
            _ => Err(Error::input(format!(
                "cannot merge these shards:\n  {}",
                faults.join("\n  ")
            ))),
        }
    }

    /// The config that the shards ran.
    pub(crate) fn config(&self) -> Config {
        self.first.config.clone()
    }

    /// The job of that config, with the methods that the shards ran.
    pub(crate) fn job(&self, config: &Config) -> Result<Job, Error> {
        let mut job = config.job()?;
        for (panel, names) in job.panels.iter_mut().zip(&self.first.methods) {
            panel.methods = Some(
                names
                    .iter()
                    .filter_map(|name| Kind::of(name).method)
                    .collect(),
            );
        }
        Ok(job)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::work::Unit;
    use gpcurves_model::Cost;

    #[test]
    fn shards_are_disjoint_complete_and_balanced() {
        let order = |number: usize| Order {
            task: 0,
            unit: Unit::Replica(number),
            key: Digest::of(&[&number.to_string()]),
            effort: "",
            cost: Cost {
                seconds: if number.is_multiple_of(7) { 30.0 } else { 1.0 },
                bytes: 0.0,
            },
        };
        let orders: Vec<_> = (0..700).map(order).collect();
        let shares: Vec<_> = (1..=7)
            .map(|number| Shard { number, count: 7 }.share(orders.clone()))
            .collect();
        assert_eq!(shares.concat().len(), 700);
        assert_eq!(longest_first(shares.concat()).len(), 700);
        for share in shares {
            let seconds: f64 = share.iter().map(|order| order.cost.seconds).sum();
            assert!((seconds - 3600.0 / 7.0).abs() <= 1.0, "{seconds}");
        }
    }
}
