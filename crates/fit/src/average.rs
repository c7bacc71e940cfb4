//! The average over the plausible models, at every node and of each label from the rest.

use crate::engine::{Priors, side_by_side};
use crate::error::Result;
use crate::fitted::{Fitted, VARIANCE_PRECISION, propagate};
use crate::groups::Groups;
use crate::learning::Learnt;
use crate::likelihood::{Belief, Normal, Observations, Predictive};
use crate::progress::Stage;
use crate::search::Cell;
use crate::statistics::{Use, ln_sum, mean, stream};
use gpcurves_exact::{GraphPrior, Workload};
use rand::Rng;

/// What is wanted beyond the labelled nodes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Wanted<'a> {
    /// A prediction at every node.
    pub everywhere: bool,
    pub groups: Option<&'a Groups>,
    /// How many candidates to suggest, and of which.
    pub suggestions: (usize, &'a [usize]),
}

/// What one model says of one latent function.
pub(crate) struct Part {
    /// The variance of each site about the kernel's function, over α².
    pub variances: Vec<f64>,
    /// The belief about each labelled node, given the others.
    pub cavities: Vec<Belief>,
    coefficients: Vec<Normal>,
    nodes: Vec<Belief>,
}

/// One model of the average.
pub(crate) struct Member {
    pub cell: Cell,
    pub parts: Vec<Part>,
    /// See [`Fitted::dependence`].
    pub dependence: f64,
    /// The mean of the kernel's prior variances over all nodes, if they were predicted.
    pub scale: Option<f64>,
    /// The log probability of each labelled node's labels, given the others.
    ln_scores: Vec<f64>,
    groups: Vec<Normal>,
}

/// Models of equal weight, fitted. The first has the leading kernel.
pub(crate) struct Average<'a> {
    pub observations: &'a Observations<'a>,
    pub members: Vec<Member>,
    /// The law of a label at each labelled node, given the others.
    pub left_out: Vec<Predictive>,
    pub suggestions: Vec<usize>,
}

impl<'a> Average<'a> {
    pub fn new(priors: &Priors<'_>, learnt: &'a Learnt<'a>, wanted: Wanted<'_>) -> Result<Self> {
        let (observations, engine) = (&learnt.observations, priors.engine);
        let draws = learnt.draws();
        let steps = engine.steps(Stage::Predict, Some(draws.iter().map(Vec::len).sum()))?;
        let suggests =
            |group: usize| group == 0 && wanted.suggestions.0.min(wanted.suggestions.1.len()) > 0;
        let workload = |group: usize| {
            let least = draws[group][0].noise_to_signal;
            let mut workload = match wanted.everywhere || suggests(group) {
                true => Workload::predictions(least),
                false => Workload::likelihood(least),
            };
            workload.posteriors = (draws[group].len() * observations.functions.len()) as _;
            workload
        };
        let bytes = |group: usize| {
            let first = draws[group][0];
            priors.bytes(first.place.series, &first.kernel, &workload(group))
        };
        let groups = Vec::from_iter(0..draws.len());
        let found = side_by_side(
            &groups,
            groups.iter().map(|&k| bytes(k)).fold(0.0, f64::max),
            |&group| {
                let first = draws[group][0];
                let prior = priors.prior(first.place.series, &first.kernel, &workload(group))?;
                let mut rng = stream(engine.options.seed, Use::Prediction, group);
                // Each model's sites start from those of the one before.
                let mut own = observations.clone();
                let member = |cell: &Cell| {
                    let member = Member::new(&prior, &mut own, cell, wanted, &mut rng)?;
                    steps.advance(1).map(|()| member)
                };
                let members = draws[group]
                    .iter()
                    .map(member)
                    .collect::<Result<Vec<_>>>()?;
                if !suggests(group) {
                    return Ok((members, Vec::new()));
                }
                let _steps = engine.steps(Stage::Suggest, Some(1))?;
                Ok((
                    members,
                    suggest(&prior, learnt, wanted.suggestions, engine.options.seed)?,
                ))
            },
        )?;
        let (members, mut suggestions): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        let members = Vec::from_iter(members.into_iter().flatten());
        let labelled = 0..observations.data.nodes.len();
        Ok(Self {
            left_out: labelled
                .map(|i| left_out(observations, &members, i))
                .collect(),
            suggestions: suggestions.swap_remove(0),
            observations,
            members,
        })
    }

    fn equally<T>(
        &self,
        part: impl Fn(&Member) -> T + Clone,
    ) -> impl Iterator<Item = (f64, T)> + Clone {
        let share = 1.0 / self.members.len() as f64;
        self.members.iter().map(move |member| (share, part(member)))
    }

    /// The law of a new label at `node`, which must have every covariate.
    pub fn at(&self, node: usize) -> Predictive {
        let belief =
            |k: usize| Belief::mix(self.equally(move |member| member.parts[k].nodes[node]));
        let beliefs = Vec::from_iter((0..self.observations.functions.len()).map(belief));
        self.observations.predictive(node, &beliefs)
    }

    /// The coefficient of a term in the mean of a function, in standard units.
    pub fn coefficient(&self, function: usize, term: usize) -> Normal {
        Normal::mix(self.equally(|member| member.parts[function].coefficients[term]))
    }

    /// The mean of the expected labels in a group, in the labels' standard units.
    pub fn group(&self, group: usize) -> Normal {
        Normal::mix(self.equally(|member| member.groups[group]))
    }

    pub fn dependence(&self) -> f64 {
        mean(self.members.iter().map(|member| member.dependence))
    }
}

/// Each model is weighted as it would be without labelled node i, so that the choice of kernel and
/// noise is cross-validated too.
fn left_out(observations: &Observations<'_>, members: &[Member], i: usize) -> Predictive {
    let ln_total = ln_sum(members.iter().map(|member| -member.ln_scores[i]));
    let weighted = |k: usize| {
        let weight = move |member: &Member| (-member.ln_scores[i] - ln_total).exp();
        Belief::mix(
            members
                .iter()
                .map(|member| (weight(member), member.parts[k].cavities[i])),
        )
    };
    let beliefs = Vec::from_iter((0..observations.functions.len()).map(weighted));
    observations.predictive(observations.data.nodes[i], &beliefs)
}

impl Member {
    fn new(
        prior: &GraphPrior,
        observations: &mut Observations<'_>,
        cell: &Cell,
        wanted: Wanted<'_>,
        rng: &mut dyn Rng,
    ) -> Result<Self> {
        let fitted = propagate(Some(prior), observations, cell.setting)?;
        let (observations, mut scale) = (&*observations, None);
        let dependence = fitted[0].dependence(observations, rng)?;
        let part = |fitted: &Fitted<'_>| {
            let everywhere = wanted
                .everywhere
                .then(|| fitted.everywhere(observations, rng));
            let nodes;
            (nodes, scale) = everywhere.transpose()?.unzip();
            Ok(Part {
                variances: fitted.regression.variances.clone(),
                cavities: fitted.cavities.clone(),
                coefficients: fitted.coefficients(observations),
                nodes: nodes.unwrap_or_default(),
            })
        };
        let parts = fitted.iter().map(part).collect::<Result<Vec<_>>>()?;
        let ln_score = |i| fitted.iter().map(|own| own.ln_score(observations, i)).sum();
        let groups = wanted
            .groups
            .map(|groups| groups.moments(&fitted[0], observations, &parts[0].nodes));
        Ok(Self {
            cell: *cell,
            ln_scores: (0..observations.data.nodes.len()).map(ln_score).collect(),
            groups: groups.transpose()?.unwrap_or_default(),
            parts,
            dependence,
            scale,
        })
    }
}

/// Up to `count` of `candidates`, each the one that lowers the leading model's latent variance most.
fn suggest(
    prior: &GraphPrior,
    learnt: &Learnt<'_>,
    (count, candidates): (usize, &[usize]),
    seed: u64,
) -> Result<Vec<usize>> {
    let (observations, setting) = (&learnt.observations, learnt.models.leader().setting);
    let (nodes, functions) = (&observations.data.nodes, 0..observations.functions.len());
    let variances = Vec::from_iter(functions.map(|k| observations.variances(k, setting)));
    let precision = |i: usize| mean(variances.iter().map(|own| own[i].recip()));
    let posterior =
        prior.posterior_with(nodes, &Vec::from_iter((0..nodes.len()).map(precision)))?;
    let mut rng = stream(seed, Use::Suggestion, 0);
    let (left, new) = (
        posterior.variances(VARIANCE_PRECISION, &mut rng)?,
        observations.new_variance(setting),
    );
    let chosen = posterior.suggest(
        count.min(candidates.len()),
        Some(candidates),
        new,
        &left,
        &mut rng,
    )?;
    Ok(chosen.iter().map(|suggestion| suggestion.node).collect())
}
