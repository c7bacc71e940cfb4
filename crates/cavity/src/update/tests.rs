//! Every vector width, and every way of filling the lanes, gives the scalar result.

use super::*;
use crate::pencil::{DegreeRange, Pencil};
use gpcurves_model::Kernel;

fn instruction_sets() -> Vec<Arch> {
    vec![
        Arch::Scalar,
        Arch::new(),
        #[cfg(target_arch = "x86_64")]
        pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
    ]
}

/// Sends messages along a chain for a while, and reads each slot at the given noise level.
fn chain(layout: &Layout, arch: Arch, group: usize, level: usize) -> Vec<Marginal> {
    let mut batch = Batch::new(layout, group, [3.0; MAX_GROUP], 1);
    batch.arch = arch;
    let mut messages = vec![vec![Lanes::ZERO; layout.stride(group)]; batch.slots()];
    for step in 0..12 {
        for (slot, message) in messages.iter().enumerate() {
            let mut site = Site {
                scale: [0.6, 0.5],
                data: [7.0; MAX_GROUP],
                ..Site::default()
            };
            site.data[level] = 100.0 * ((step + slot) % 3) as f64;
            batch.set_site(slot, 0, &site);
            batch.receive(slot, 0, [&message[..]; 2].into_iter(), None);
        }
        batch.invert();
        for (slot, message) in messages.iter_mut().enumerate() {
            batch.send(slot, [0.6, 0.5], message);
        }
    }
    batch.read();
    batch.marginals().skip(level).step_by(group).collect()
}

#[test]
fn every_width_equals_the_scalar_path() {
    let degrees = DegreeRange {
        least: 0,
        greatest: 3.0,
    };
    let pencil = |p| Pencil::new(&Kernel::random_walk(p, 2.0).unwrap(), degrees, 1e-10).unwrap();
    let matched = [0, 1, 2, 5, 10, 100].map(|p| Layout::new(&pencil(p), None));
    for layout in matched
        .iter()
        .chain([&Layout::new(&pencil(4), Some(&pencil(7)))])
    {
        let scalar = chain(layout, Arch::Scalar, 1, 0);
        for arch in instruction_sets() {
            for (group, level) in [(1, 0), (2, 1), (4, 0), (4, 3)] {
                for (got, want) in chain(layout, arch, group, level).iter().zip(&scalar) {
                    let miss =
                        (got.variance - want.variance).abs() + (got.error - want.error).abs();
                    assert!(
                        want.error > 0.0 && miss < 1e-11,
                        "{arch:?}, {group}: {got:?} {want:?}"
                    );
                }
            }
        }
    }
}
