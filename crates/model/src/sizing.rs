//! The one rule that sizes a run: how many replicas, and how many samples in each.
//!
//! A solver says what a [`Sample`] costs and how much it varies. The rule takes as many samples as
//! the precision needs, and cuts them into replicas. More replicas give a better-known error bar, so
//! a run gets them where they cost nothing or next to nothing. Times come from operation counts and
//! never from a clock, so a poor one costs time but cannot change what is estimated.

use crate::error::{ModelError, within};
use serde::{Deserialize, Serialize};

/// The fewest replicas that give a usable error bar.
const FEWEST_REPLICAS: f64 = 4.0;
/// So many give the error bar to within an eighth, and more would add little.
const AMPLE_REPLICAS: f64 = 32.0;
/// Longer replicas are split, so that threads share them evenly and little is lost in a crash.
const REPLICA_SECONDS: f64 = 2.0;
/// Splitting stops here, since every replica is kept in memory and in the checkpoint.
const MOST_REPLICAS: f64 = 65_536.0;
/// The time that a point may spend on replicas that its precision does not call for.
const SPARE_SECONDS: f64 = 0.16;
/// A top-up aims this far past its target, in variance. A run then seldom stops just because its
/// error bar came out small, which would bias a heavy-tailed mean low.
const OVERSHOOT: f64 = 1.5;
/// The most that one top-up multiplies the replicas by, since one outlier can inflate an error bar.
const MOST_GROWTH: f64 = 3.0;

/// How precise an estimate should be, and how much work it may take.
///
/// A *sample* is one data set for a simulation, and one node's measurement for the theory.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Budget {
    /// The standard error to reach, in units of [the value's scale](crate::Observable::scale_at).
    pub precision: f64,
    /// A fixed number of replicas, in place of the rule's choice.
    pub replicas: Option<usize>,
    /// A fixed number of samples in all, whatever precision results.
    pub samples: Option<u64>,
    /// A cap on the number of samples in all.
    pub max_samples: Option<u64>,
    /// A cap on the [`Cost`] of all replicas of a point. The fewest samples that give an honest error
    /// bar are taken in any case.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_seconds: Option<f64>,
}

/// Rough needs of one piece of work, on one core of a desktop machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    /// Running time.
    pub seconds: f64,
    /// Peak memory.
    pub bytes: f64,
}

/// What a solver knows of one sample.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// Its variance, in units of the value's squared scale.
    pub variance: f64,
    /// The number of observations behind `variance`. The fewer, the wider the plan's margin.
    pub observations: f64,
    /// Its time.
    pub seconds: f64,
    /// Samples come in batches of this many, such as the nodes of one graph.
    pub batch: f64,
    /// The fewest batches, in all replicas together, whose scatter can be trusted.
    pub fewest_batches: f64,
    /// The mean of b batches in one replica has a variance that falls as b^−`decay`. It is 1 for
    /// independent samples, and more where they are stratified together.
    pub decay: f64,
}

impl Sample {
    /// An independent sample of a known variance, which comes alone.
    pub fn new(variance: f64, seconds: f64) -> Self {
        Self {
            variance,
            observations: f64::INFINITY,
            seconds,
            batch: 1.0,
            fewest_batches: 1.0,
            decay: 1.0,
        }
    }

    /// The fraction of the requested precision to aim at. The pilots' variance and the error bar of
    /// `replicas` are both estimates, so the bar then passes the precision about once in twelve times.
    fn aim(&self, replicas: f64) -> f64 {
        let inverse_freedom = |count: f64| (count - 1.0).max(1.0).recip();
        1.0 / (1.0 + (inverse_freedom(replicas) + inverse_freedom(self.observations)).sqrt())
    }
}

/// The size that the rule gives a run.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    /// The number of replicas.
    pub replicas: usize,
    /// The relative variance that one replica may have.
    pub variance: f64,
    sample: Sample,
    budget: Budget,
}

impl Size {
    /// The samples of one replica. They make whole batches, unless the budget cuts them short.
    pub fn samples(&self) -> f64 {
        self.samples_for(self.sample.variance)
    }

    /// The same for another value of the run, whose samples have this `variance`.
    pub fn samples_for(&self, variance: f64) -> f64 {
        let (sample, replicas) = (&self.sample, self.replicas as f64);
        let fewest = sample.fewest_batches / replicas;
        let needed = (variance / (sample.batch * self.variance)).powf(sample.decay.recip());
        let affordable = (self.budget.max_seconds).map_or(f64::INFINITY, |seconds| {
            (seconds / (replicas * sample.batch * sample.seconds)).floor()
        });
        let batches = needed.max(0.0).min(affordable).max(fewest).ceil().max(1.0);
        self.budget.allow(batches * sample.batch * replicas) / replicas
    }

    /// The whole batches of one replica, for a value whose samples have this `variance`.
    pub fn batches_for(&self, variance: f64) -> usize {
        (self.samples_for(variance) / self.sample.batch).max(1.0) as usize
    }
}

impl Budget {
    /// Asks for a relative standard error of `precision`, with no other limit.
    ///
    /// # Errors
    /// Outside 1e-6 ≤ `precision` ≤ 0.5.
    pub fn new(precision: f64) -> Result<Self, ModelError> {
        let rule = "use a relative standard error from 1e-6 to 0.5, such as 0.01 for 1%";
        Ok(Self {
            precision: within("precision", precision, 1e-6..=0.5, rule)?,
            replicas: None,
            samples: None,
            max_samples: None,
            max_seconds: None,
        })
    }

    /// The number of samples to take in all, if the precision calls for `wanted`.
    pub fn allow(&self, wanted: f64) -> f64 {
        let chosen = self.samples.map_or(wanted, |fixed| fixed as f64);
        self.max_samples
            .map_or(chosen, |cap| chosen.min(cap as f64))
    }

    /// About the relative variance that a run aims at, for choices that come before its pilots.
    pub fn target_variance(&self) -> f64 {
        let guess = Sample {
            observations: AMPLE_REPLICAS,
            ..Sample::new(0.0, 0.0)
        };
        (guess.aim(AMPLE_REPLICAS) * self.precision).powi(2)
    }

    /// The replicas and samples that should reach the precision.
    pub fn size(&self, sample: &Sample) -> Size {
        let with = |replicas: f64| Size {
            replicas: replicas as usize,
            variance: (sample.aim(replicas) * self.precision).powi(2) * replicas,
            sample: *sample,
            budget: *self,
        };
        if let Some(fixed) = self.replicas {
            return with(fixed.max(1) as f64);
        }
        let batches = |size: Size| size.batches_for(sample.variance) as f64;
        let batch_seconds = sample.batch * sample.seconds;
        let mut wanted = sample.fewest_batches;
        // Stratified samples lose by being split, and independent ones do not.
        if sample.decay <= 1.0 {
            let needed = FEWEST_REPLICAS * batches(with(FEWEST_REPLICAS));
            let spare = SPARE_SECONDS.min(self.max_seconds.unwrap_or(f64::INFINITY));
            wanted = wanted.max(needed).max(spare / batch_seconds);
        }
        let most_samples = self.allow(f64::INFINITY);
        let wanted = wanted.min(most_samples / sample.batch);
        let wanted = wanted.clamp(FEWEST_REPLICAS, AMPLE_REPLICAS);
        let replicas = wanted.log2().floor().exp2().min(most_samples).max(2.0);

        let each = batches(with(replicas));
        let pieces = (each * batch_seconds / REPLICA_SECONDS).min(each);
        with(replicas * pieces.min(MOST_REPLICAS / replicas).floor().max(1.0))
    }

    /// The number of replicas of `plan` to have, if `count` of them gave an error bar `shortfall`
    /// times too long. It is `count` if the budget allows no more.
    pub fn top_up<Effort>(&self, plan: &Plan<Effort>, count: usize, shortfall: f64) -> usize {
        if plan.replicas == 1 || self.replicas.is_some() || self.samples.is_some() {
            return count;
        }
        let wanted = count as f64 * (OVERSHOOT * shortfall * shortfall).min(MOST_GROWTH);
        let in_samples = self.allow(f64::INFINITY) / plan.samples as f64;
        let in_time = self.max_seconds.unwrap_or(f64::INFINITY) / plan.cost.seconds;
        count.max(wanted.ceil().min(in_samples).min(in_time) as usize)
    }
}

/// The work that should reach a [`Budget`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan<Effort> {
    /// The number of replicas. It is 1 only if a replica has no randomness.
    pub replicas: usize,
    /// What each replica does.
    pub effort: Effort,
    /// The number of samples in each replica.
    pub samples: u64,
    /// The cost of each replica.
    pub cost: Cost,
}

impl<Effort> Plan<Effort> {
    /// A plan of `replicas` replicas, each with the given effort, samples and cost.
    pub fn new(replicas: usize, effort: Effort, samples: u64, cost: Cost) -> Self {
        Self {
            replicas,
            effort,
            samples,
            cost,
        }
    }

    /// The rough time of all replicas.
    pub fn seconds(&self) -> f64 {
        self.replicas as f64 * self.cost.seconds
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn total(budget: &Budget, sample: &Sample) -> f64 {
        let size = budget.size(sample);
        size.replicas as f64 * size.samples()
    }

    #[test]
    fn a_run_reaches_its_precision_without_much_waste() {
        let budget = Budget::new(0.01).unwrap();
        for (variance, seconds) in [(0.1, 1e-6), (0.1, 3.0), (50.0, 1e-3), (0.01, 100.0)] {
            let sample = Sample::new(variance, seconds);
            let std_error = (variance / total(&budget, &sample)).sqrt();
            assert!((0.007..0.01).contains(&std_error), "{sample:?}");
            let longest = (2.0 * REPLICA_SECONDS).max(seconds);
            assert!(budget.size(&sample).samples() * seconds <= longest);
        }
    }

    #[test]
    fn replicas_are_many_where_they_are_cheap_or_needed() {
        let budget = Budget::new(0.01).unwrap();
        let replicas = |variance, seconds| budget.size(&Sample::new(variance, seconds)).replicas;
        assert_eq!(replicas(0.0, 1e-4), 32);
        assert_eq!(replicas(0.0, 1.0), 4);
        assert_eq!(replicas(f64::NAN, 1.0), 4);
        assert_eq!(replicas(0.01, 0.1), 32);
    }

    #[test]
    fn stratified_samples_are_fewer_and_stay_together() {
        let budget = Budget::new(0.001).unwrap();
        let sample = Sample {
            batch: 100.0,
            fewest_batches: 16.0,
            decay: 1.5,
            ..Sample::new(10.0, 1e-9)
        };
        let size = budget.size(&sample);
        let variance = 0.1 * (size.samples() / 100.0).powf(-1.5);
        assert_eq!(size.replicas, 16);
        assert!((0.95..=1.0).contains(&(variance / size.variance)));
    }

    #[test]
    fn caps_hold_for_the_plan_and_its_top_ups() {
        let (free, sample) = (Budget::new(1e-4).unwrap(), Sample::new(1.0, 0.01));
        let (mut by_samples, mut by_time, mut fixed) = (free, free, free);
        (by_samples.max_samples, by_time.max_seconds) = (Some(1000), Some(10.0));
        fixed.samples = Some(1000);
        let cost = Cost {
            seconds: 0.1,
            bytes: 0.0,
        };
        let plan = Plan::new(50, (), 10, cost);
        for (budget, topped_up) in [(by_samples, 100), (by_time, 100), (fixed, 50)] {
            assert!((900.0..=1000.0).contains(&total(&budget, &sample)));
            assert_eq!(budget.top_up(&plan, 50, 10.0), topped_up);
        }
        assert_eq!(free.top_up(&plan, 50, 10.0), 150);
    }
}
