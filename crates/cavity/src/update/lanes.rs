//! Eight numbers that move together, on whichever vector unit the processor has.

use bytemuck::{Pod, Zeroable};
use pulp::Simd;

/// The number of independent problems in one batch. It is the same on every processor, so the
/// order of work never depends on the vector width.
pub(crate) const LANES: usize = 8;

/// One number from each problem of a batch.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Lanes(pub [f64; LANES]);

impl Lanes {
    pub const ZERO: Self = Self::splat(0.0);
    pub const ONE: Self = Self::splat(1.0);

    #[inline(always)]
    pub const fn splat(value: f64) -> Self {
        Self([value; LANES])
    }
}

/// Arithmetic on [`Lanes`] with the instruction set `S`.
#[derive(Clone, Copy)]
pub(crate) struct Alu<S>(pub S);

macro_rules! lanewise {
    ($(#[$doc:meta])* $name:ident, $operation:ident, $($argument:ident),+) => {
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self, $($argument: Lanes),+) -> Lanes {
            let mut result = Lanes::ZERO;
            for (k, part) in S::as_mut_simd_f64s(&mut result.0).0.iter_mut().enumerate() {
                *part = self.0.$operation($(S::as_simd_f64s(&$argument.0).0[k]),+);
            }
            result
        }
    };
}

impl<S: Simd> Alu<S> {
    lanewise!(add, add_f64s, a, b);
    lanewise!(mul, mul_f64s, a, b);
    lanewise!(div, div_f64s, a, b);
    lanewise!(/** c + a b. */ mul_add, mul_add_e_f64s, a, b, c);
    lanewise!(/** c − a b. */ mul_sub, negate_mul_add_e_f64s, a, b, c);

    /// −a. The sign flip of pulp's AVX-512 path is a function call, and this is not.
    #[inline(always)]
    pub fn neg(self, a: Lanes) -> Lanes {
        self.mul(Lanes::splat(-1.0), a)
    }
}

/// Asks for `data` to be brought into the cache ahead of its use.
#[inline(always)]
pub(crate) fn prefetch(data: &[Lanes]) {
    #[cfg(target_arch = "x86_64")]
    for line in data {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        #[expect(unsafe_code)]
        // SAFETY: every x86-64 processor has SSE, and a prefetch changes no memory.
        unsafe {
            _mm_prefetch(std::ptr::from_ref(line).cast(), _MM_HINT_T1);
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = data;
}
