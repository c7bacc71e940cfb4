//! The regression check on distributions of the variance over nodes.

use super::Check;
use crate::ROUNDING;
use crate::numbers::{curve_name, number, percent, signed_percent};
use crate::results::{Bin, Distribution, PanelResults, Status, same};
use crate::variance::Variance;
use gpcurves_model::Observable;

/// Bins and degrees with a smaller share of the nodes are too rare for their error bars to hold.
const COMMON: f64 = 0.02;

impl Check {
    pub(super) fn distributions(&mut self, new: &PanelResults, stored: &PanelResults) {
        let place = |one: &Distribution| {
            let method = curve_name(&one.method, one.nodes);
            let (noise, nu) = (number(one.noise), number(one.nu));
            format!(
                "{}, distribution by {method}, σ² = {noise}, ν = {nu}",
                new.name
            )
        };
        for one in &new.distributions {
            match stored.distributions.iter().find(|old| are_twins(one, old)) {
                None => self.fail(&place(one), "missing from the stored run"),
                Some(old) if [one.status, old.status].contains(&Status::NotConverged) => {
                    self.fail(&place(one), "did not converge in one run or both");
                }
                Some(old) => {
                    self.report.distributions += 1;
                    let moved = moved_degree(one, old, self.bin_level);
                    if let Some(fault) = moved.or_else(|| moved_bin(one, old, self.bin_level)) {
                        self.fail(&place(one), fault);
                    }
                }
            }
        }
        for old in &stored.distributions {
            if !new.distributions.iter().any(|one| are_twins(one, old)) {
                self.absent(&place(old), 1);
            }
        }
    }
}

fn are_twins(a: &Distribution, b: &Distribution) -> bool {
    (&a.method, a.nodes) == (&b.method, b.nodes)
        && same(a.nu, b.nu)
        && (a.nu == 0.0 || same(a.noise, b.noise))
}

/// The change that chance allows, given each run's standard error and number of replicas. Both
/// runs are granted the larger scatter, since one may have missed a rare graph.
fn limit(runs: [(f64, usize); 2], level: f64) -> f64 {
    let root = |replicas: usize| (replicas.max(1) as f64).sqrt();
    let [a, b] = runs.map(|(std_error, replicas)| std_error * root(replicas));
    let terms = runs.map(|(_, replicas)| Variance::new(a.max(b) / root(replicas), replicas));
    Variance::sum(&terms).limit(level / 2.0)
}

fn moved_degree(new: &Distribution, stored: &Distribution, level: f64) -> Option<String> {
    let mut common = stored.by_degree.iter().filter(|old| old.fraction >= COMMON);
    common.find_map(|old| {
        let Some(one) = new.by_degree.iter().find(|one| one.degree == old.degree) else {
            return Some(format!("no node has degree {}", old.degree));
        };
        let runs = [
            (one.std_error?, new.replicas),
            (old.std_error?, stored.replicas),
        ];
        let scale = Observable::Error.scale_at(new.nu, old.variance);
        let limit = limit(runs, level) / scale + ROUNDING;
        let change = (one.variance - old.variance) / scale;
        (change.abs() > limit).then(|| {
            format!(
                "the mean variance at degree {} moved by {}, where chance allows {}",
                old.degree,
                signed_percent(change),
                percent(limit)
            )
        })
    })
}

fn moved_bin(new: &Distribution, stored: &Distribution, level: f64) -> Option<String> {
    let share = |run: &Distribution, bin: &Bin| {
        let found = run.bins.iter().find(|other| same(other.from, bin.from));
        let (fraction, std_error) = found.map_or((0.0, 0.0), |bin| (bin.fraction, bin.std_error));
        (fraction, (std_error, run.replicas))
    };
    let bins = new.bins.iter().chain(&stored.bins);
    bins.filter(|bin| bin.fraction >= COMMON).find_map(|bin| {
        let ((now, a), (before, b)) = (share(new, bin), share(stored, bin));
        ((now - before).abs() > limit([a, b], level) + ROUNDING).then(|| {
            format!(
                "{} of the nodes have a variance from {} to {}, against {} in the stored run",
                percent(now),
                number(bin.from),
                number(bin.to),
                percent(before)
            )
        })
    })
}
