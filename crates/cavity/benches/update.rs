//! The message update, beside the core's peak rate of multiply-adds.
//!
//! An inverse of size n counts as n³/2 multiply-adds.

// The update is private to its crate, so its source is compiled into the benchmark.
#![allow(dead_code, unused_imports, missing_docs)]

#[path = "../src/error.rs"]
mod error;
#[path = "../src/pencil/mod.rs"]
mod pencil;
#[path = "../src/update/mod.rs"]
mod update;

use error::CavityError;
use gpcurves_model::Kernel;
use pencil::{DegreeRange, Pencil};
use pulp::{Arch, Simd, WithSimd};
use std::hint::black_box;
use std::time::Instant;
use update::{Batch, LANES, Lanes, Layout, Site};

const CHAINS: usize = 12;
const ROUNDS: usize = 1000;

/// Independent chains of multiply-adds, all in registers. Gives the number done.
struct Peak;

impl WithSimd for Peak {
    type Output = u64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> u64 {
        let factor = simd.splat_f64s(black_box(0.5));
        let mut chains = black_box([factor; CHAINS]);
        for _ in 0..ROUNDS {
            for chain in &mut chains {
                *chain = simd.mul_add_e_f64s(*chain, factor, factor);
            }
        }
        (size_of_val(&black_box(chains)) / size_of::<f64>() * ROUNDS) as u64
    }
}

/// The seconds that one call takes, in the fastest of many batches, which is the least disturbed.
fn seconds<T>(mut call: impl FnMut() -> T) -> f64 {
    const BATCHES: usize = 200;
    const CALLS: u32 = 1000;
    let batch = |_| {
        let start = Instant::now();
        for _ in 0..CALLS {
            black_box(call());
        }
        start.elapsed().as_secs_f64() / f64::from(CALLS)
    };
    (0..BATCHES).map(batch).fold(f64::INFINITY, f64::min)
}

fn main() {
    let arch = Arch::new();
    let peak = arch.dispatch(Peak) as f64 / seconds(|| arch.dispatch(Peak));
    println!("peak: {:.1} billion multiply-adds a second", peak / 1e9);
    for (p, levels) in [(10, 4), (10, 1), (9, 4), (11, 4), (16, 4), (1000, 4)] {
        let kernel = Kernel::random_walk(p, 2.0).unwrap();
        let degrees = DegreeRange {
            least: 3,
            greatest: 3.0,
        };
        let pencil = Pencil::new(&kernel, degrees, 1e-10).unwrap();
        let layout = Layout::new(&pencil, None);
        // The walk's pencil has size p + 1 before its first index is eliminated by hand.
        let size = if pencil.fitted {
            pencil.size() as u64
        } else {
            u64::from(p + 1)
        };
        let mut batch = Batch::new(&layout, levels, [1.0; 4], 1);
        let mut messages = vec![vec![Lanes::ZERO; layout.stride(levels)]; batch.slots()];
        let site = Site {
            scale: [3f64.sqrt().recip(); 2],
            data: [10.0, 100.0, 1e3, 1e4],
            ..Site::default()
        };
        let all_lanes = seconds(|| {
            for (slot, message) in messages.iter().enumerate() {
                batch.set_site(slot, 0, &site);
                batch.receive(slot, 0, black_box([&message[..]; 2]).into_iter(), None);
            }
            batch.invert();
            for (slot, message) in messages.iter_mut().enumerate() {
                batch.send(slot, site.scale, message);
            }
        });
        let one = all_lanes / LANES as f64;
        let share = 100.0 * size.pow(3) as f64 / 2.0 / (one * peak);
        println!(
            "p = {p}, {levels} noise levels: {:.0} ns, {share:.0}% of the peak",
            1e9 * one
        );
    }
}
