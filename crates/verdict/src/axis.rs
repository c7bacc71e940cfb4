//! The axis on which values are fitted and compared.

use gpcurves_model::Observable;

/// An axis whose unit is everywhere [the size of the value](Observable::scale_at). It is ln ε for
/// the error. For values in nats it is linear near zero, and logarithmic far from it.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    observable: Observable,
    nu: f64,
}

impl Axis {
    /// The axis of `observable` at `nu` examples per node.
    pub fn new(observable: Observable, nu: f64) -> Self {
        Self { observable, nu }
    }

    /// The change of `value` that is one unit of the axis.
    pub fn scale(self, value: f64) -> f64 {
        self.observable.scale_at(self.nu, value)
    }

    pub(crate) fn position(self, value: f64) -> f64 {
        match self.observable.is_relative() {
            true => self.scale(value.max(0.0)).ln(),
            false => (value / self.scale(0.0)).asinh(),
        }
    }

    pub(crate) fn value(self, position: f64) -> f64 {
        match self.observable.is_relative() {
            true => position.exp(),
            false => position.sinh() * self.scale(0.0),
        }
    }

    /// The unit in which a difference from `reference` is reported: the reference, or one nat.
    pub fn unit(self, reference: f64) -> f64 {
        match self.observable.is_relative() {
            true => self.scale(reference),
            false => 1.0,
        }
    }

    /// The difference, as it is reported, of the value that lies `distance` from `reference`.
    pub(crate) fn difference(self, reference: f64, distance: f64) -> f64 {
        let difference = match self.observable.is_relative() {
            true => distance.exp_m1(),
            false => self.value(self.position(reference) + distance) - reference,
        };
        difference.clamp(-f64::MAX, f64::MAX)
    }
}
