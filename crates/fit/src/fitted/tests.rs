//! One model against dense algebra with a row for every label, and against a Markov chain.

use super::*;
use crate::data::Data;
use crate::labels::{Covariate, Labels};
use crate::statistics::{Use, stream};
use crate::support::{Likelihood, Support};
use faer::Side;
use faer::linalg::solvers::DenseSolveCore;
use gpcurves_exact::{Domain, Solver, Workload, covariance};
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Normalisation};
use rand_distr::StandardNormal;

const NODES: usize = 14;
const SETTING: Setting = Setting {
    noise: 0.2,
    amplitude: 0.7,
};

fn graph() -> Graph {
    let edges = (0..NODES as u32)
        .map(|i| (i, (i + 1) % NODES as u32))
        .chain([(0, 5), (2, 9), (3, 9)]);
    Graph::from_edges(NODES, &Vec::from_iter(edges)).unwrap()
}

/// Local normalisation has one scale, whichever nodes are labelled.
fn kernel() -> Kernel {
    Kernel::matern(2.0, 3.0)
        .unwrap()
        .with_normalisation(Normalisation::Local)
}

fn column(value: impl Fn(f64) -> f64) -> Covariate {
    Covariate::new("x", (0..NODES).map(|node| value(node as f64)).collect())
}

fn labels(values: &[(usize, f64)]) -> Labels {
    let mut labels = Labels::new(values.iter().copied());
    labels.covariates = vec![column(|x| (1.7 * x).sin())];
    labels
}

fn with_fit(
    labels: &Labels,
    likelihood: Likelihood,
    setting: Setting,
    look: impl FnOnce(&Observations<'_>, &Fitted<'_>),
) {
    let (graph, support) = (
        graph(),
        Support::new(labels, Some(likelihood), None).unwrap(),
    );
    let data = Data::new(&labels.values, labels, &support, &graph).unwrap();
    let domain = Domain::new(&graph, Solver::Dense).unwrap();
    let (workload, mut rng) = (Workload::predictions(0.01), stream(1, Use::Prior, 0));
    let prior = domain
        .labelled(&data.nodes)
        .unwrap()
        .prior(&kernel(), &workload, &mut rng)
        .unwrap();
    let mut observations = Observations::new(&data, likelihood, None).unwrap();
    let fitted = propagate(Some(&prior), &mut observations, setting).unwrap();
    look(&observations, &fitted[0]);
}

fn inverse(matrix: &Mat<f64>) -> Mat<f64> {
    matrix.llt(Side::Lower).unwrap().inverse()
}

/// C + `white` I.
fn prior(white: f64) -> Mat<f64> {
    let kernel = covariance(&graph(), &kernel()).unwrap();
    Mat::from_fn(NODES, NODES, |i, j| {
        kernel[(i, j)] + white * f64::from(i == j)
    })
}

/// Generalised least squares and kriging, over α².
struct Dense {
    means: Mat<f64>,
    covariance: Mat<f64>,
    squares: f64,
    ln_det: f64,
}

/// Each row is a node, a label and its variance.
fn dense(prior: &Mat<f64>, design: &Mat<f64>, rows: &[(usize, f64, f64)]) -> Dense {
    let n = rows.len();
    let k = Mat::from_fn(n, n, |i, j| {
        prior[(rows[i].0, rows[j].0)] + rows[i].2 * f64::from(i == j)
    });
    let (x, y) = (
        Mat::from_fn(n, 2, |i, j| design[(rows[i].0, j)]),
        Mat::from_fn(n, 1, |i, _| rows[i].1),
    );
    let (cross, precision) = (
        Mat::from_fn(NODES, n, |i, j| prior[(i, rows[j].0)]),
        inverse(&k),
    );
    let gram = x.transpose() * &precision * &x;
    let beta = inverse(&gram) * x.transpose() * &precision * &y;
    let (residual, rest) = (&y - &x * &beta, design - &cross * &precision * &x);
    let ln_det = |matrix: &Mat<f64>| {
        (0..matrix.nrows())
            .map(|i| 2.0 * matrix.llt(Side::Lower).unwrap().L()[(i, i)].ln())
            .sum::<f64>()
    };
    Dense {
        means: design * &beta + &cross * &precision * &residual,
        covariance: prior - &cross * &precision * cross.transpose()
            + &rest * inverse(&gram) * rest.transpose(),
        squares: (residual.transpose() * &precision * &residual)[(0, 0)],
        ln_det: ln_det(&k) + ln_det(&gram),
    }
}

#[track_caller]
fn assert_same(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9, "{found} and {expected}");
}

/// Checks every node and one sum over nodes.
fn assert_posterior(
    observations: &Observations<'_>,
    fitted: &Fitted<'_>,
    whole: &Dense,
    amplitude: f64,
) {
    let (nodes, _) = fitted
        .everywhere(observations, &mut stream(1, Use::Prediction, 0))
        .unwrap();
    for (node, belief) in nodes.iter().enumerate() {
        assert_same(belief.function.mean, whole.means[(node, 0)]);
        assert_same(
            belief.function.variance,
            amplitude * whole.covariance[(node, node)],
        );
    }
    let weights = Mat::from_fn(NODES, 1, |node, _| (node % 3) as f64);
    let sum = (weights.transpose() * &whole.covariance * &weights)[(0, 0)];
    assert_same(
        fitted
            .variances_of_sums(observations, weights.as_ref())
            .unwrap()[0],
        amplitude * sum,
    );
}

const VALUES: [(usize, f64); 9] = [
    (0, 3.0),
    (1, 5.0),
    (3, 0.0),
    (4, 2.0),
    (6, 9.0),
    (7, 7.0),
    (9, 1.0),
    (10, 4.0),
    (12, 6.0),
];

#[test]
fn a_learnt_noise_is_dense_algebra() {
    let labels = labels(&[&VALUES[..], &[(1, 4.2), (1, 5.5), (9, 0.1)]].concat());
    with_fit(
        &labels,
        Likelihood::Gaussian,
        SETTING,
        |observations, fitted| {
            let (data, units) = (observations.data, observations.functions[0].units);
            let without = |left_out: usize| {
                let kept = labels.values.iter().filter(|label| label.0 != left_out);
                let rows =
                    Vec::from_iter(kept.map(|&(node, y)| (node, units.standard(y), SETTING.noise)));
                let (found, half) = (
                    dense(&prior(0.0), &data.design, &rows),
                    0.5 * (rows.len() - 2) as f64,
                );
                let ln_evidence = statrs::function::gamma::ln_gamma(half)
                    - half * (0.5 * found.squares).ln()
                    - 0.5 * found.ln_det;
                (found.squares / (2.0 * half - 2.0), ln_evidence, found)
            };
            let (amplitude, ln_evidence, whole) = without(NODES);
            assert_posterior(observations, fitted, &whole, amplitude);
            // The fit leaves out the factor that takes repeated labels to their mean, which all models share.
            let ln_repeats = |i: usize| 0.5 * data.repeats(i).ln();
            assert_same(
                fitted.regression.evidence.ln(),
                ln_evidence + (0..9).map(ln_repeats).sum::<f64>(),
            );
            for (i, &node) in data.nodes.iter().enumerate() {
                let (amplitude, ln_others, others) = without(node);
                assert_same(fitted.cavities[i].function.mean, others.means[(node, 0)]);
                assert_same(
                    fitted.cavities[i].function.variance,
                    amplitude * others.covariance[(node, node)],
                );
                assert_same(
                    fitted.ln_score(observations, i),
                    ln_evidence - ln_others + ln_repeats(i),
                );
            }
        },
    );
}

#[test]
fn known_errors_are_dense_algebra() {
    let mut labels = labels(&VALUES);
    labels.std_error = Some(column(|x| 0.1 + 0.3 * x));
    with_fit(
        &labels,
        Likelihood::Gaussian,
        SETTING,
        |observations, fitted| {
            let units = observations.functions[0].units;
            let variance = |node: usize| {
                ((0.1 + 0.3 * node as f64) / units.spread).powi(2) / SETTING.amplitude
            };
            let rows = VALUES.map(|(node, y)| (node, units.standard(y), variance(node)));
            let whole = dense(&prior(SETTING.noise), &observations.data.design, &rows);
            assert_posterior(observations, fitted, &whole, SETTING.amplitude);
            let ln_evidence = -0.5
                * (7.0 * SETTING.amplitude.ln() + whole.squares / SETTING.amplitude + whole.ln_det);
            assert_same(fitted.regression.evidence.ln(), ln_evidence);
        },
    );
}

/// The mean and the variance of each node's latent value, by Metropolis steps that propose from the
/// prior given all other nodes.
fn chain(covariance: &Mat<f64>, ln_likelihood: impl Fn(usize, f64) -> f64) -> Vec<Normal> {
    const SWEEPS: usize = 150_000;
    let (precision, mut rng) = (inverse(covariance), stream(2, Use::Prior, 0));
    let (mut state, mut sums) = ([0.0; NODES], [[0.0; 2]; NODES]);
    for node in (0..NODES).cycle().take(SWEEPS * NODES) {
        let own = precision[(node, node)];
        let centre = state[node]
            - (0..NODES)
                .map(|j| precision[(j, node)] * state[j])
                .sum::<f64>()
                / own;
        let proposal = centre + rng.sample::<f64, _>(StandardNormal) / own.sqrt();
        if rng.random::<f64>().ln()
            < ln_likelihood(node, proposal) - ln_likelihood(node, state[node])
        {
            state[node] = proposal;
        }
        sums[node] = [
            sums[node][0] + state[node],
            sums[node][1] + state[node].powi(2),
        ];
    }
    let moments = |[mean, square]: [f64; 2]| Normal {
        mean,
        variance: square - mean * mean,
    };
    sums.map(|own| moments(own.map(|sum| sum / SWEEPS as f64)))
        .into()
}

#[test]
fn counts_match_a_markov_chain() {
    let (mut poisson, mut binomial) = (labels(&VALUES), labels(&VALUES));
    (poisson.exposure, binomial.trials) = (Some(column(|x| 1.0 + 0.2 * x)), Some(column(|_| 9.0)));
    let binary = labels(&VALUES.map(|(node, y)| (node, f64::from(y > 3.5))));
    let single_trials = Setting {
        noise: 0.0,
        amplitude: 3.0,
    };
    for (labels, likelihood, setting) in [
        (poisson, Likelihood::Poisson, SETTING),
        (binomial, Likelihood::Binomial, SETTING),
        (binary, Likelihood::Binomial, single_trials),
    ] {
        with_fit(&labels, likelihood, setting, |observations, fitted| {
            let (design, centre) = (
                &observations.data.design,
                observations.functions[0].units.centre,
            );
            let trend =
                design * design.transpose() * faer::Scale(observations.ridge(setting).recip());
            let ln_likelihood = |node: usize, f: f64| {
                let (f, label) = (
                    f + centre,
                    labels.values.iter().find(|label| label.0 == node),
                );
                let cumulant = if likelihood == Likelihood::Poisson {
                    f.exp()
                } else {
                    f.exp().ln_1p()
                };
                label.map_or(0.0, |label| label.1 * f - labels.size(node) * cumulant)
            };
            let sampled = chain(
                &((prior(setting.noise) + trend) * faer::Scale(setting.amplitude)),
                ln_likelihood,
            );
            let (nodes, _) = fitted
                .everywhere(observations, &mut stream(1, Use::Prediction, 0))
                .unwrap();
            for (belief, sampled) in nodes.iter().zip(sampled) {
                let (own, sd) = (belief.function, sampled.variance.sqrt());
                let errors = [own.mean - sampled.mean, own.variance.sqrt() - sd];
                assert!(
                    errors.iter().all(|error| error.abs() < 0.05 * sd),
                    "{likelihood}: {own:?}, {sampled:?}"
                );
            }
        });
    }
}
