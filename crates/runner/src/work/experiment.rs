//! The one interface by which curves, spectra and distributions enter the scheduler.

use crate::Error;
use crate::results::PanelResults;
use gpcurves_model::{Cost, Plan};
use rand::Rng;
use serde::{Serialize, de::DeserializeOwned};

/// A solver with its arguments bound. Pilots size it, and independent replicas are then reduced.
pub(crate) trait Experiment: Send + Sync {
    type Pilot: Serialize + DeserializeOwned;
    type Effort: Serialize + DeserializeOwned;
    type Replica: Serialize + DeserializeOwned;

    fn pilots(&self) -> usize {
        0
    }

    /// The cost of one pilot, or of one replica if there are no pilots.
    fn first_cost(&self) -> Cost;

    fn pilot(&self, _rng: &mut dyn Rng) -> Result<Self::Pilot, Error> {
        Err(Error::failed("this work has no pilots"))
    }

    fn plan(&self, pilots: &[Self::Pilot]) -> Plan<Self::Effort>;

    fn replica(&self, effort: &Self::Effort, rng: &mut dyn Rng) -> Result<Self::Replica, Error>;

    /// The worst ratio of a standard error to the one asked for, if more replicas may be run. Each
    /// has `samples` samples.
    fn shortfall(&self, _samples: u64, _replicas: &[Self::Replica]) -> Result<Option<f64>, Error> {
        Ok(None)
    }

    /// Adds the estimates to `panel`, from replicas of `samples` samples each.
    fn reduce(
        &self,
        samples: u64,
        replicas: &[Self::Replica],
        panel: &mut PanelResults,
    ) -> Result<(), Error>;
}

/// A [`Plan`] whose effort is JSON text.
pub(crate) type Sizing = Plan<String>;

/// An [`Experiment`] with its types turned into JSON text.
pub(crate) trait Work: Send + Sync {
    fn pilots(&self) -> usize;
    fn first_cost(&self) -> Cost;
    fn pilot(&self, rng: &mut dyn Rng) -> Result<String, Error>;
    fn size(&self, pilots: &[&str]) -> Result<Sizing, Error>;
    fn replica(&self, effort: &str, rng: &mut dyn Rng) -> Result<String, Error>;
    fn shortfall(&self, samples: u64, replicas: &[&str]) -> Result<Option<f64>, Error>;
    fn reduce(&self, samples: u64, all: &[&str], panel: &mut PanelResults) -> Result<(), Error>;
}

impl<E: Experiment> Work for E {
    fn pilots(&self) -> usize {
        E::pilots(self)
    }

    fn first_cost(&self) -> Cost {
        E::first_cost(self)
    }

    fn pilot(&self, rng: &mut dyn Rng) -> Result<String, Error> {
        to_text(&E::pilot(self, rng)?)
    }

    fn size(&self, pilots: &[&str]) -> Result<Sizing, Error> {
        let plan = self.plan(&from_texts(pilots)?);
        let effort = to_text(&plan.effort)?;
        Ok(Plan::new(plan.replicas, effort, plan.samples, plan.cost))
    }

    fn replica(&self, effort: &str, rng: &mut dyn Rng) -> Result<String, Error> {
        to_text(&E::replica(self, &from_text(effort)?, rng)?)
    }

    fn shortfall(&self, samples: u64, replicas: &[&str]) -> Result<Option<f64>, Error> {
        E::shortfall(self, samples, &from_texts(replicas)?)
    }

    fn reduce(&self, samples: u64, all: &[&str], panel: &mut PanelResults) -> Result<(), Error> {
        E::reduce(self, samples, &from_texts(all)?, panel)
    }
}

/// JSON turns a number that is not finite into null, so the text is checked to read back.
fn to_text<T: Serialize + DeserializeOwned>(value: &T) -> Result<String, Error> {
    let text = serde_json::to_string(value).map_err(Error::failed)?;
    from_text::<T>(&text).map(|_| text)
}

fn from_text<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    let unreadable = |error| Error::failed(format!("a unit's output is not valid ({error})"));
    serde_json::from_str(text).map_err(unreadable)
}

fn from_texts<T: DeserializeOwned>(texts: &[&str]) -> Result<Vec<T>, Error> {
    texts.iter().map(|text| from_text(text)).collect()
}
