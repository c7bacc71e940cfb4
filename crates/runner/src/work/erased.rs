//! An [`Estimator`] with its query and budget bound, and its types turned into JSON text.

use crate::Error;
use crate::job::Digest;
use gpcurves_model::{Budget, Cost, Estimator, Plan};
use rand::Rng;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
use std::sync::Arc;

/// A [`Plan`] whose effort is JSON text.
pub(crate) type Sizing = Plan<String>;

/// The form of an [`Estimator`] that the scheduler runs, saves and sends to other ranks.
pub(crate) trait AnyEstimator: Send + Sync {
    /// The hash under which units are saved: of the task's `identity` and `how`, the budget, and the
    /// versions of the solver and the program.
    fn key(&self, identity: Digest, how: &str) -> Digest;
    fn budget(&self) -> &Budget;
    fn pilots(&self) -> usize;
    fn pilot_cost(&self) -> Cost;
    /// The rough time of the pilots and the replicas, before any pilot has run.
    fn guess_seconds(&self) -> f64;
    fn pilot(&self, rng: &mut dyn Rng) -> Result<String, Error>;
    fn plan(&self, pilots: &[&str]) -> Result<Sizing, Error>;
    fn replica(&self, number: usize, effort: &str, rng: &mut dyn Rng) -> Result<String, Error>;
}

/// Binds `estimator` to one `query`.
pub(super) fn erase<E: Estimator<Error: Into<Error>> + 'static>(
    estimator: Arc<E>,
    query: E::Query,
    budget: Budget,
) -> Box<dyn AnyEstimator> {
    Box::new(Bound {
        estimator,
        query,
        budget,
    })
}

struct Bound<E: Estimator> {
    estimator: Arc<E>,
    query: E::Query,
    budget: Budget,
}

impl<E: Estimator<Error: Into<Error>>> AnyEstimator for Bound<E> {
    fn key(&self, identity: Digest, how: &str) -> Digest {
        let settings = json!([env!("CARGO_PKG_VERSION"), E::VERSION, self.budget]);
        Digest::of(&[&identity.to_string(), how, &settings.to_string()])
    }

    fn budget(&self) -> &Budget {
        &self.budget
    }

    fn pilots(&self) -> usize {
        self.estimator.pilots()
    }

    fn pilot_cost(&self) -> Cost {
        self.estimator.pilot_cost(&self.query, &self.budget)
    }

    fn guess_seconds(&self) -> f64 {
        let replicas = self
            .estimator
            .plan(&self.query, &self.budget, &[])
            .seconds();
        self.pilots() as f64 * self.pilot_cost().seconds + replicas
    }

    fn pilot(&self, rng: &mut dyn Rng) -> Result<String, Error> {
        let pilot = self.estimator.pilot(&self.query, &self.budget, rng);
        to_text(&pilot.map_err(Into::into)?)
    }

    fn plan(&self, pilots: &[&str]) -> Result<Sizing, Error> {
        let plan = (self.estimator).plan(&self.query, &self.budget, &from_texts(pilots)?);
        let effort = to_text(&plan.effort)?;
        Ok(Plan::new(plan.replicas, effort, plan.samples, plan.cost))
    }

    fn replica(&self, _: usize, effort: &str, rng: &mut dyn Rng) -> Result<String, Error> {
        let replica = (self.estimator).replica(&self.query, &from_text(effort)?, rng);
        to_text(&replica.map_err(Into::into)?)
    }
}

/// JSON turns a number that is not finite into null, so the text is checked to read back.
fn to_text<T: Serialize + DeserializeOwned>(value: &T) -> Result<String, Error> {
    let text = serde_json::to_string(value).map_err(Error::failed)?;
    match from_text::<T>(&text) {
        Ok(_) => Ok(text),
        Err(_) => Err(Error::failed(
            "the numerics broke down and gave a number that is not finite",
        )),
    }
}

fn from_text<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    let unreadable = |error| Error::failed(format!("a unit's output is not valid ({error})"));
    serde_json::from_str(text).map_err(unreadable)
}

/// Reads the outputs of units.
pub(super) fn from_texts<T: DeserializeOwned>(texts: &[&str]) -> Result<Vec<T>, Error> {
    texts.iter().map(|text| from_text(text)).collect()
}
