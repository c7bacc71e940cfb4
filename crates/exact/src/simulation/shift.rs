//! Rare empty nodes under a fixed total, seen through a [`Shift`].

use super::component::Component;
use super::design::Shift;
use super::round::Draw;
use crate::ExactError;

/// Adds the error of the observed nodes in `counts`, and that of empty nodes from their stand-ins
/// in `shifted`.
pub(super) fn add_shifted(
    component: &Component,
    Shift { extra, chance }: Shift,
    counts: &[u32],
    shifted: &[u32],
    draw: &mut Draw,
) -> Result<(), ExactError> {
    let stand_ins = || (0..counts.len()).filter(|&i| shifted[i] == extra);
    for (error, &level) in draw.errors.iter_mut().zip(component.levels) {
        let mut held = component.held_out(counts, level)?;
        let empty = held.iter_mut().zip(counts).filter(|&(_, &n)| n == 0);
        empty.for_each(|(node, _)| node.error = 0.0);
        *error += component.summed_error(&held, counts, level);
        let held = component.held_out(shifted, level)?;
        let sum: f64 = stand_ins().map(|i| held[i].error).sum();
        *error += sum * component.design.own.empty / chance;
    }
    draw.controls.stand_ins += stand_ins().count() as f64 - chance * counts.len() as f64;
    Ok(())
}
