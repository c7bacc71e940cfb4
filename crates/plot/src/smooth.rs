//! A smooth line through points, which neither overshoots them nor adds a wiggle.

use crate::canvas::Place;

/// The length of the straight pieces that stand for the curve, in the page's units.
const PIECE: f64 = 4.0;

/// Monotone cubics through `places` (Fritsch & Butland 1984), if those run from left to right.
pub(crate) fn smooth(places: Vec<Place>) -> Vec<Place> {
    if places.len() < 3 || !places.is_sorted_by(|a, b| a.0 < b.0) {
        return places;
    }
    let width = |k: usize| places[k + 1].0 - places[k].0;
    let chord = |k: usize| (places[k + 1].1 - places[k].1) / width(k);
    let last = places.len() - 1;
    let inner = |k: usize| {
        let (left, right) = (width(k - 1) + 2.0 * width(k), 2.0 * width(k - 1) + width(k));
        match chord(k - 1) * chord(k) > 0.0 {
            true => (left + right) / (left / chord(k - 1) + right / chord(k)),
            false => 0.0,
        }
    };
    // The line has no curvature at its ends.
    let slope = |k: usize| match k {
        0 => 1.5 * chord(0) - 0.5 * inner(1),
        _ if k == last => 1.5 * chord(k - 1) - 0.5 * inner(k - 1),
        _ => inner(k),
    };
    let mut line = vec![places[0]];
    for (k, &(x, y)) in places[..last].iter().enumerate() {
        let [left, right] = [k, k + 1].map(|end| slope(end) - chord(k));
        let pieces = (width(k) / PIECE).ceil();
        line.extend((1..=pieces as usize).map(|piece| {
            let t = piece as f64 / pieces;
            (
                x + t * width(k),
                y + t * width(k) * (chord(k) + (1.0 - t) * ((1.0 - t) * left - t * right)),
            )
        }));
    }
    line
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_line_meets_every_point_and_keeps_between_them() {
        let places = vec![
            (0.0, 0.0),
            (40.0, 1.0),
            (50.0, 90.0),
            (200.0, 91.0),
            (230.0, 10.0),
        ];
        let line = super::smooth(places.clone());
        assert!(line.len() > 50);
        for pair in places.windows(2) {
            assert!(
                line.iter()
                    .any(|at| (at.0 - pair[1].0).hypot(at.1 - pair[1].1) < 1e-9)
            );
            let between = line
                .iter()
                .filter(|at| (pair[0].0..=pair[1].0).contains(&at.0));
            let rise = pair[1].1 - pair[0].1;
            assert!(between.is_sorted_by(|a, b| (b.1 - a.1) * rise >= -1e-9));
        }
    }
}
