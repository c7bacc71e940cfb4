//! The spectral approximations.

use crate::rng;
use gpcurves_cavity::{Approximation, Spectral, Spectrum};
use gpcurves_graphs::{Ensemble, Graph};
use gpcurves_model::{Graphs, Kernel, Noise, Nu, Problem};

fn spectrum(graphs: impl Into<Graphs>, p: u32) -> Spectrum {
    let problem = Problem::new(graphs, Kernel::random_walk(p, 2.0).unwrap());
    Spectral::new(&problem)
        .unwrap()
        .sample(&mut rng(1))
        .unwrap()
}

fn error(spectrum: &Spectrum, approximation: Approximation) -> f64 {
    spectrum.error(
        approximation,
        Nu::new(1.0).unwrap(),
        Noise::new(0.1).unwrap(),
    )
}

#[test]
fn the_regular_tree_has_its_known_values() {
    let spectrum = spectrum(Ensemble::regular(3).unwrap(), 10);
    assert!((spectrum.ln_kappa().exp() - 0.08177236146039729).abs() < 1e-14);
    assert!((error(&spectrum, Approximation::Eigenvalue) - 0.0547448).abs() < 1e-7);
    assert!((error(&spectrum, Approximation::LowerBound) - 0.0380406).abs() < 1e-7);
    assert!((error(&spectrum, Approximation::UpperContinuous) - 0.101156).abs() < 1e-6);
}

#[test]
fn a_sampled_spectrum_has_the_ensembles_kappa() {
    // One probe of 50,000 nodes has a relative scatter of about 1.3%.
    let kappa = spectrum(Ensemble::erdos_renyi(3.0).unwrap(), 10)
        .ln_kappa()
        .exp();
    assert!((kappa / 0.07290246843227056 - 1.0).abs() < 0.055, "{kappa}");
}

#[test]
fn a_ring_has_the_spectrum_of_the_line() {
    let ring = |nodes: u32| {
        let edges: Vec<_> = (0..nodes).map(|i| (i, (i + 1) % nodes)).collect();
        spectrum(Graph::from_edges(nodes as usize, &edges).unwrap(), 10)
    };
    let line = error(
        &spectrum(Ensemble::regular(2).unwrap(), 10),
        Approximation::Eigenvalue,
    );
    assert!((error(&ring(200), Approximation::Eigenvalue) / line - 1.0).abs() < 1e-9);
    assert!((error(&ring(5000), Approximation::Eigenvalue) / line - 1.0).abs() < 0.04);
}
