//! One replica's average over its rounds, at one noise level.

use super::census::Census;
use super::controls::Controls;
use super::round::Round;

/// Sums over some data sets, of their graphs' importance weights and of their weighted errors.
#[derive(Clone, Copy, Default)]
struct Weighted {
    weight: f64,
    error: f64,
}

#[derive(Default)]
pub(super) struct Average {
    pub error: f64,
    pub iterations: f64,
    pub unconverged: bool,
    coefficients: Controls,
    samples: f64,
    with_hub: Weighted,
    ordinary: Weighted,
}

impl Average {
    /// An average over `samples` data sets, of which none has been added yet.
    pub fn new(coefficients: Controls, samples: f64) -> Self {
        Self {
            coefficients,
            samples,
            ..Self::default()
        }
    }

    /// Adds the level at `place` in `round`.
    pub fn add(&mut self, round: &Round, place: usize) {
        // The controls of the graph have mean zero over all graphs, but not over those with a hub.
        let mut of_data = self.coefficients;
        (of_data.census, of_data.weight) = (Census::default(), 0.0);
        let class = match round.has_hub {
            true => &mut self.with_hub,
            false => &mut self.ordinary,
        };
        for draw in &round.draws {
            let (error, controls) = (draw.errors[place], draw.controls_at(place));
            self.error += (error - self.coefficients.dot(controls)) / self.samples;
            class.weight += 1.0 + controls.weight;
            class.error += error - of_data.dot(controls);
        }
        self.unconverged |= !round.converged[place];
        self.iterations += round.iterations[place] / self.samples;
    }

    /// The mean of 1(hub) × (ε − the ε of ordinary graphs). A replica that met no ordinary graph
    /// takes the pilots' typical ε, which is the coefficient of the weight.
    pub fn excess_of_hubs(&self) -> f64 {
        let typical = match self.ordinary.weight > 0.0 {
            true => self.ordinary.error / self.ordinary.weight,
            false => self.coefficients.weight,
        };
        (self.with_hub.error - typical * self.with_hub.weight) / self.samples
    }
}
