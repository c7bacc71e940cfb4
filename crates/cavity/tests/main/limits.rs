//! A kernel too long for double precision is refused before any computing.

use crate::curves::walk;
use crate::rng;
use gpcurves_cavity::{Approximation, Cavity, Spectral};
use gpcurves_graphs::Ensemble;
use gpcurves_model::{
    Budget, CurvePoint, Estimator, Kernel, Noise, Normalisation, Nu, Problem, Sampling,
};

#[test]
fn long_kernels_are_bad_input_on_every_route() {
    let regular = Ensemble::regular(3).unwrap();
    let mixed = Ensemble::degrees(&[(3, 0.5), (4, 0.5)]).unwrap();
    let given = regular.sample(8000, &mut rng(1)).unwrap();
    let diffusion = Kernel::diffusion(300.0).unwrap();
    let problems = [
        Problem::new(regular.clone(), walk(100_000)),
        Problem::new(
            regular.clone(),
            walk(30_000).with_normalisation(Normalisation::Local),
        ),
        Problem::new(regular.clone(), diffusion),
        Problem::new(regular, Kernel::matern(5000.0, 1000.0).unwrap()),
        Problem::new(mixed, walk(2000)),
        Problem::new(given, diffusion),
    ];
    for problem in problems {
        let error = Cavity::new(&problem).unwrap_err();
        assert!(
            error.is_bad_input() && error.to_string().contains("shorter range"),
            "{error}"
        );
    }
    // Small components keep the prior variance large, however long the walk.
    let sparse = Problem::new(Ensemble::erdos_renyi(3.0).unwrap(), walk(1000));
    Cavity::new(&sparse).unwrap();
}

#[test]
fn the_least_noise_that_is_accepted_is_accurate() {
    // With one label on every node, the lower bound is exact.
    let problem = Problem::new(Ensemble::regular(3).unwrap(), walk(3000));
    let cavity = Cavity::new(&problem.clone().with_sampling(Sampling::Distinct)).unwrap();
    let (nu, rng) = (Nu::new(1.0).unwrap(), &mut rng(1));
    let [refused, accepted] = [1e-6, 1e-5].map(|noise| [Noise::new(noise).unwrap()]);
    assert!(
        cavity
            .check_curve(&[nu], &refused)
            .unwrap_err()
            .is_bad_input()
    );

    let mut budget = Budget::new(1e-4).unwrap();
    (budget.replicas, budget.samples) = (Some(1), Some(1));
    let point = CurvePoint::new(nu, &accepted);
    let pilot = cavity.pilot(&point, &budget, rng).unwrap();
    let plan = cavity.plan(&point, &budget, &[pilot]);
    let found = cavity.replica(&point, &plan.effort, rng).unwrap();
    let spectrum = Spectral::new(&problem).unwrap().sample(rng).unwrap();
    let exact = spectrum.error(Approximation::LowerBound, nu, accepted[0]);
    assert!(
        (found.errors[0] / exact - 1.0).abs() < 1e-5,
        "{found:?} against {exact}"
    );
}
