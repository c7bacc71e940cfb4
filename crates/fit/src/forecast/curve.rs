//! The learning curves that some models expect, as candidates are labelled in a random order.
//!
//! A curve is the variance of the latent function with its white noise, over α². It is a mean over one
//! sample of the candidates, each given all labels so far but its own, so it falls smoothly. Each model
//! follows its own curve while the sample is being labelled. Beyond that, all follow the leading
//! model, in the share of their variance that is not white noise.

use crate::average::{Average, Member};
use crate::engine::{Priors, side_by_side};
use crate::error::{FitError, Result};
use crate::fitted::{UNREACHED_VARIANCE, VARIANCE_PRECISION};
use crate::likelihood::Observations;
use crate::progress::Stage;
use crate::regression::Trend;
use crate::statistics::{Use, mean, stream};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Mat, MatRef, Par, Side};
use gpcurves_exact::{GraphPrior, Solver, Workload};
use rand::seq::{IndexedRandom, SliceRandom};

const MOST_CURVES: usize = 12;
/// The sample fills the labels up to this total, and has at least this many nodes. Its mean variance
/// is then good to a few percent.
const SAMPLE: (usize, usize) = (1000, 500);
/// With more labels in hand than this, the models agree, and only the leading one is followed.
const MANY_LABELS: usize = 1500;
/// The most that the total grows between two points that are computed, in the sample and beyond it.
const STRIDES: [f64; 2] = [2.0, 10.0];
/// Beyond the sample, this share of the candidates stay unlabelled to be scored, or its least size.
const HELD_BACK: usize = 5;
/// A mean over them needs few random functions, where variances are sampled.
const MEAN_PRECISION: f64 = 0.5;
/// A series may be off by this share of the noise. That moves a curve by less than its sample does.
const ACCURACY: f64 = 0.01;
/// Beyond the sample, the curve ends before a point that takes too long by its count of operations:
/// over this many seconds if a budget needs it, and else over this many, and this many times as long
/// as predicting.
const MOST_SECONDS: (f64, f64, f64) = (300.0, 2.0, 3.0);

/// One model's curve.
pub(super) struct Curve<'a> {
    pub member: &'a Member,
    /// The mean variance at the labelled nodes, each given the others.
    pub in_hand: f64,
    /// The number of labelled nodes, and the variance at the candidates that is not white noise.
    knots: Vec<(f64, f64)>,
}

impl Curve<'_> {
    /// The variance with `labelled` nodes labelled, by a power law through the nearest two knots.
    pub fn at(&self, labelled: usize) -> f64 {
        let after = self
            .knots
            .partition_point(|knot| knot.0 < labelled as f64)
            .max(1);
        let excess = match self.knots[..self.knots.len().min(after + 1)] {
            [.., (x0, y0), (x1, y1)] => {
                let exponent = ((y1 / y0).ln() / (x1 / x0).ln()).min(0.0);
                y0 * (labelled as f64 / x0).powf(exponent)
            }
            _ => self.knots[0].1,
        };
        self.member.cell.setting.noise + excess
    }
}

/// Rising numbers of labelled nodes after `first`, up to `last`, at most `stride` times apart.
fn sizes(first: usize, last: usize, stride: f64) -> Vec<usize> {
    let growth = last as f64 / first as f64;
    let count = (growth.ln() / stride.ln()).ceil().max(0.0);
    let size = |k: usize| (first as f64 * growth.powf(k as f64 / count)).round() as usize;
    (1..=count as usize).map(size).collect()
}

/// The curves of some of the models as far as `further` more labels, and how many they reach. More
/// time is spent on the first `needed`.
pub(super) fn curves<'a>(
    priors: &Priors<'_>,
    average: &'a Average<'_>,
    candidates: &[usize],
    [needed, further]: [usize; 2],
    seed: u64,
) -> Result<(Vec<Curve<'a>>, usize)> {
    let (observations, known) = (average.observations, average.observations.data.nodes.len());
    let mut order = candidates.to_vec();
    order.shuffle(&mut stream(seed, Use::Order, 0));
    let usual = SAMPLE.0.saturating_sub(known).max(SAMPLE.1);
    let sample = &order[..if 2 * order.len() <= 3 * usual {
        order.len()
    } else {
        usual
    }];
    let direct = if known > MANY_LABELS {
        0
    } else {
        sample.len().min(further)
    };
    let totals = [vec![known], sizes(known, known + direct, STRIDES[0])].concat();

    let chosen = average
        .members
        .iter()
        .step_by(average.members.len().div_ceil(MOST_CURVES));
    let sequence = |(k, member)| Sequence::new(observations, member, sample, k, seed);
    let sequences = Vec::from_iter(chosen.enumerate().map(sequence));
    let steps = priors
        .engine
        .steps(Stage::Forecast, Some(sequences.len() + 1))?;
    let kernel_of = |sequence: &Sequence<'_, '_>| {
        (
            sequence.member.cell.place.series,
            sequence.member.cell.kernel,
        )
    };
    let groups = Vec::from_iter(sequences.chunk_by(|a, b| kernel_of(a) == kernel_of(b)));
    let weighting =
        |group: &[Sequence<'_, '_>]| priors.engine.family[kernel_of(&group[0]).0].weighting;

    let mut variances = vec![Vec::new(); groups.len()];
    for places in
        [0, 1].map(|own| Vec::from_iter((0..groups.len()).filter(|&k| weighting(groups[k]) == own)))
    {
        let Some(&first) = places.first() else {
            continue;
        };
        let extended = priors.of(kernel_of(&groups[first][0]).0).extended(sample)?;
        let least = places
            .iter()
            .map(|&k| groups[k][0].member.cell.noise_to_signal)
            .fold(f64::INFINITY, f64::min);
        let mut workload = Workload::likelihood(least);
        (workload.kernels, workload.posteriors) = (places.len() as _, totals.len() as _);
        workload.accuracy = ACCURACY;
        let mut costs = Vec::new();
        for &k in &places {
            costs.push(extended.cost(&kernel_of(&groups[k][0]).1, &workload)?);
        }
        // A sparse factor gives a posterior for each total. Otherwise one dense factor serves them all.
        let is_sparse = |place: &usize| costs[*place].0 == Solver::Sparse;
        let (sparse, dense): (Vec<usize>, Vec<usize>) = (0..places.len()).partition(is_sparse);
        let kernels = Vec::from_iter(
            dense
                .iter()
                .map(|&place| kernel_of(&groups[places[place]][0]).1),
        );
        let blocks = if kernels.is_empty() {
            Vec::new()
        } else {
            extended.blocks(&kernels, &workload)?
        };
        let tasks = dense
            .into_iter()
            .zip(blocks.iter().map(Some))
            .chain(sparse.into_iter().map(|place| (place, None)));
        let tasks = Vec::from_iter(tasks.map(|(place, block)| (places[place], block)));
        let bytes = costs.iter().map(|own| own.1.bytes).fold(0.0, f64::max);
        let found = side_by_side(&tasks, bytes, |&(k, block)| {
            let (kernel, mut rng) = (kernel_of(&groups[k][0]).1, stream(seed, Use::Prior, k));
            let source = match block {
                Some(block) => Source::Block(block.as_ref()),
                None => Source::Prior(Box::new(extended.prior(
                    &kernel,
                    &Workload::predictions(least),
                    &mut rng,
                )?)),
            };
            let follow = |sequence: &Sequence<'_, '_>| {
                let found = sequence.variances(&source, &totals)?;
                steps.advance(1).map(|()| found)
            };
            groups[k].iter().map(follow).collect::<Result<Vec<_>>>()
        })?;
        tasks
            .iter()
            .zip(found)
            .for_each(|(task, found)| variances[task.0] = found);
    }
    let variances = variances.concat();

    let curve = |(sequence, stages): (&Sequence<'a, '_>, &Vec<Vec<f64>>)| {
        let scored = if sample.is_empty() { 0 } else { known };
        let knot = |(&total, stage): (&usize, &Vec<f64>)| {
            (total as f64, mean(stage[scored..].iter().copied()))
        };
        Curve {
            member: sequence.member,
            in_hand: sequence.member.cell.setting.noise + mean(stages[0][..known].iter().copied()),
            knots: totals.iter().zip(stages).map(knot).collect(),
        }
    };
    let mut curves = Vec::from_iter(sequences.iter().zip(&variances).map(curve));
    if direct == further {
        return Ok((curves, further));
    }
    let last = &variances[0][totals.len() - 1];
    let rest = &order[sample.len()..];
    let (shares, reached) =
        sequences[0].tail(priors, rest, last, [direct, needed, further], seed)?;
    for Curve { knots, .. } in &mut curves {
        let excess = knots[knots.len() - 1].1;
        knots.extend(
            shares
                .iter()
                .map(|&(total, share)| (total as f64, share * excess)),
        );
    }
    steps.advance(1)?;
    Ok((curves, reached))
}

/// The covariance of the labelled nodes and the sample.
enum Source<'a> {
    Block(MatRef<'a, f64>),
    Prior(Box<GraphPrior>),
}

/// For one model: the labelled nodes, and after them the sample in the order in which it gets labels.
struct Sequence<'a, 'o> {
    member: &'a Member,
    observations: &'o Observations<'o>,
    nodes: Vec<usize>,
    /// The row of each in the block, which has the sample in its common order.
    rows: Vec<usize>,
    /// The variance of each one's label about the kernel's function.
    variances: Vec<f64>,
}

impl<'a, 'o> Sequence<'a, 'o> {
    /// A further site has the variance of one in hand, picked at random. Classes take turns.
    fn new(
        observations: &'o Observations<'o>,
        member: &'a Member,
        sample: &[usize],
        number: usize,
        seed: u64,
    ) -> Self {
        let (labelled, mut rng) = (
            &observations.data.nodes,
            stream(seed, Use::Order, 1 + number),
        );
        let all = [labelled, sample].concat();
        let mut rows = Vec::from_iter(0..all.len());
        rows[labelled.len()..].shuffle(&mut rng);
        let in_hand = &member.parts[number % member.parts.len()].variances;
        let further = sample.iter().map(|_| match observations.has_sites() {
            true => *in_hand.choose(&mut rng).expect("there are labels"),
            false => member.cell.setting.noise,
        });
        Self {
            variances: in_hand.iter().copied().chain(further).collect(),
            nodes: rows.iter().map(|&row| all[row]).collect(),
            member,
            observations,
            rows,
        }
    }

    /// A variance of the kernel's function at `node`, within the bounds of rounding and of sense.
    fn bounded(&self, node: usize, variance: f64) -> f64 {
        let most = match self.observations.data.unreached[node] {
            true => {
                UNREACHED_VARIANCE * self.observations.spread / self.member.cell.setting.amplitude
            }
            false => f64::INFINITY,
        };
        variance.min(most).max(f64::EPSILON)
    }

    fn trend(&self, gram: Mat<f64>) -> Result<Trend> {
        Trend::new(gram, self.observations.ridge(self.member.cell.setting))
    }

    /// For each of `totals`, the variance at each node given the labels at the first so many others.
    fn variances(&self, source: &Source<'_>, totals: &[usize]) -> Result<Vec<Vec<f64>>> {
        let stages = match source {
            Source::Block(block) => self.nested(*block, totals)?,
            Source::Prior(prior) => totals
                .iter()
                .map(|&size| self.afresh(prior, size))
                .collect::<Result<_>>()?,
        };
        let bounded = |stage: Vec<f64>| {
            self.nodes
                .iter()
                .zip(stage)
                .map(|(&node, own)| self.bounded(node, own))
                .collect()
        };
        Ok(stages.into_iter().map(bounded).collect())
    }

    /// From a posterior of its own.
    fn afresh(&self, prior: &GraphPrior, size: usize) -> Result<Vec<f64>> {
        let (labelled, later) = self.nodes.split_at(size);
        let given = Given::new(self, prior, labelled, &self.variances[..size])?;
        let precisions = given
            .trend
            .precisions(&given.posterior.inverse_diagonal()?, given.weights.as_ref())?;
        let left_out = precisions
            .iter()
            .zip(&self.variances)
            .map(|(precision, own)| precision.recip() - own);
        Ok(left_out
            .chain(given.variances(self, later, VARIANCE_PRECISION, 0)?)
            .collect())
    }

    /// From one Cholesky factor L of the whole sequence, whose leading blocks, and those of its
    /// inverse, belong to every total.
    fn nested(&self, block: MatRef<'_, f64>, totals: &[usize]) -> Result<Vec<Vec<f64>>> {
        let (count, most) = (self.nodes.len(), totals[totals.len() - 1]);
        let noisy = |i: usize, j: usize| {
            block[(self.rows[i], self.rows[j])] + if i == j { self.variances[i] } else { 0.0 }
        };
        let llt = Mat::from_fn(count, count, noisy)
            .llt(Side::Lower)
            .map_err(|_| FitError::singular())?;
        let mut inverse = Mat::zeros(most, most);
        invert_lower_triangular(inverse.as_mut(), llt.L().get(..most, ..most), Par::Seq);
        let mut whitened = self.observations.data.design_at(&self.nodes);
        llt.L().solve_lower_triangular_in_place(whitened.as_mut());
        let stage = |&size: &usize| {
            let (head, tail) = whitened.split_at_row(size);
            let trend = self.trend(head.transpose() * head)?;
            let leading = inverse.get(..size, ..size);
            let diagonal =
                Vec::from_iter(leading.col_iter().map(|column| column.squared_norm_l2()));
            let precisions = trend.precisions(&diagonal, (leading.transpose() * head).as_ref())?;
            // The rest of L is the factor of the later labels' covariance, given the first ones.
            let rest = llt.L().get(size.., size..);
            let mut later = trend.variances((rest * tail).as_ref());
            for (k, column) in rest.col_iter().enumerate() {
                let entries = later[k..].iter_mut().zip(column.get(k..).iter());
                entries.for_each(|(variance, entry)| *variance += entry * entry);
            }
            let noisy = precisions.into_iter().map(f64::recip).chain(later);
            Ok(noisy
                .zip(&self.variances)
                .map(|(noisy, own)| noisy - own)
                .collect())
        };
        totals.iter().map(stage).collect()
    }

    /// Totals beyond the sample, up to `further` more labels, and the share of the variance that is
    /// left at each. `last` is the variance at each node after `direct` of them, and `rest` are the
    /// candidates outside the sample. The end of the sample is held back, and scored. It also gives
    /// the further labels that it reached.
    fn tail(
        &self,
        priors: &Priors<'_>,
        rest: &[usize],
        last: &[f64],
        [direct, needed, further]: [usize; 3],
        seed: u64,
    ) -> Result<(Vec<(usize, f64)>, usize)> {
        let (known, cell) = (self.observations.data.nodes.len(), self.member.cell);
        let candidates = self.nodes.len() - known + rest.len();
        let kept = self.nodes.len() - candidates.div_ceil(HELD_BACK).min(SAMPLE.1);
        let (order, scored) = ([&self.nodes[..kept], rest].concat(), &self.nodes[kept..]);
        // Further labels go through the sample's variances again and again.
        let repeated = self.variances[known..].iter().cycle();
        let variances = Vec::from_iter(
            self.variances[..known]
                .iter()
                .chain(repeated)
                .copied()
                .take(order.len()),
        );
        let before = mean(last[kept..].iter().copied());
        let mut workload = Workload::predictions(cell.noise_to_signal);
        workload.precision = MEAN_PRECISION;
        let in_hand = priors.of(cell.place.series);
        let usual = in_hand.cost(&cell.kernel, &Workload::predictions(cell.noise_to_signal));
        let allowed = MOST_SECONDS
            .1
            .max(usual.map_or(0.0, |own| MOST_SECONDS.2 * own.1.seconds));
        let share = |size: usize, most_seconds: f64| -> Result<Option<f64>> {
            let extended = in_hand.extended(&order[known..size])?;
            if !extended
                .cost(&cell.kernel, &workload)
                .is_ok_and(|own| own.1.seconds <= most_seconds)
            {
                return Ok(None);
            }
            let prior =
                extended.prior(&cell.kernel, &workload, &mut stream(seed, Use::Prior, size))?;
            let given = Given::new(self, &prior, &order[..size], &variances[..size])?;
            let left = given
                .variances(self, scored, MEAN_PRECISION, seed)?
                .into_iter()
                .zip(scored);
            Ok(Some(
                mean(left.map(|(own, &node)| self.bounded(node, own))) / before,
            ))
        };
        let (mut shares, mut reached) = (Vec::new(), direct);
        for size in sizes(known + direct, order.len().min(known + further), STRIDES[1]) {
            match share(
                size,
                if reached < needed {
                    MOST_SECONDS.0
                } else {
                    allowed
                },
            ) {
                Ok(Some(share)) => shares.push((size, share)),
                Err(error) if !error.is_rounding() => return Err(error),
                _ => return Ok((shares, reached)),
            }
            reached = size - known;
        }
        Ok((shares, further))
    }
}

/// A posterior, with the uncertainty of the mean.
struct Given<'p> {
    posterior: gpcurves_exact::Posterior<'p>,
    /// X at its labels, and K⁻¹X.
    design: Mat<f64>,
    weights: Mat<f64>,
    trend: Trend,
}

impl<'p> Given<'p> {
    fn new(
        sequence: &Sequence<'_, '_>,
        prior: &'p GraphPrior,
        nodes: &[usize],
        variances: &[f64],
    ) -> Result<Self> {
        let posterior = prior.posterior_with(
            nodes,
            &Vec::from_iter(variances.iter().map(|own| own.recip())),
        )?;
        let design = sequence.observations.data.design_at(nodes);
        let weights = posterior.solve(design.as_ref())?;
        let trend = sequence.trend(design.transpose() * &weights)?;
        Ok(Self {
            posterior,
            design,
            weights,
            trend,
        })
    }

    /// The variance at each of `nodes`, which have no label.
    fn variances(
        &self,
        sequence: &Sequence<'_, '_>,
        nodes: &[usize],
        precision: f64,
        seed: u64,
    ) -> Result<Vec<f64>> {
        let variances = self.posterior.variances(
            precision,
            &mut stream(seed, Use::Prediction, self.design.nrows()),
        )?;
        let smoothed = self.posterior.means(self.design.as_ref())?;
        let design = &sequence.observations.data.design;
        let unexplained = Mat::from_fn(nodes.len(), design.ncols(), |i, k| {
            design[(nodes[i], k)] - smoothed[(nodes[i], k)]
        });
        let trend = self.trend.variances(unexplained.as_ref());
        Ok(nodes
            .iter()
            .zip(trend)
            .map(|(&node, trend)| variances.posterior[node] + trend)
            .collect())
    }
}
