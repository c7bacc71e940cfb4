//! The smooth kernel that a table of values stands for.
//!
//! Both solvers need a smooth function, and must be given the same one. So the rows are joined by
//! monotone cubics, and the kernel is a polynomial that follows those. Its misses are measured
//! between square roots, since at low noise the small values of a kernel matter as much as the large.

use super::chebyshev::{evaluate, extreme, grid, interpolate, square};
use super::sign::check_sign;
use crate::ModelError;

/// The highest degree. The cavity's time grows as its cube.
const MOST_DEGREE: usize = 64;
/// The intervals of the grid on which the polynomial is compared with the cubics.
const INTERVALS: usize = 1024;
/// A polynomial is good enough if it misses the cubics by this share of what straight lines would,
/// or by the next amount, or by the third factor times the least miss of any degree.
const SHARE_OF_LINES: f64 = 0.1;
const LEAST_MISS: f64 = 1e-7;
const PLATEAU: f64 = 1.5;
/// A table is refused if the polynomial is further off than straight lines, and than this share of
/// the largest value.
const MOST_MISS: f64 = 0.02;
/// The rows may end this far short of λ = 0 or 2, as rounded values do.
const END_SLACK: f64 = 1e-6;

/// The Chebyshev series for these rows of λ and a value, and its largest distance from the cubics as
/// a share of the largest value.
pub(super) fn smooth(rows: &[(f64, f64)]) -> Result<(Vec<f64>, f64), ModelError> {
    let rows = checked(rows)?;
    let (points, slopes) = (grid(INTERVALS), monotone_slopes(&rows));
    let between = |lambda: f64| {
        let k = rows
            .partition_point(|row| row.0 <= lambda)
            .clamp(1, rows.len() - 1)
            - 1;
        let ((x0, y0), (x1, y1)) = (rows[k], rows[k + 1]);
        let (t, rise) = ((lambda - x0) / (x1 - x0), y1 - y0);
        let [left, right] = [k, k + 1].map(|end| slopes[end] * (x1 - x0) - rise);
        let line = y0 + t * rise;
        let cubic = line + t * (1.0 - t) * ((1.0 - t) * left - t * right);
        (cubic.max(0.0), line.max(0.0))
    };
    let (cubics, lines): (Vec<f64>, Vec<f64>) = points.iter().map(|&at| between(at)).unzip();
    let miss = |values: &[f64], scale: fn(f64) -> f64| {
        let gaps = (values.iter().zip(&cubics)).map(|(a, b)| scale(a.max(0.0)) - scale(*b));
        gaps.map(f64::abs).fold(0.0, f64::max)
    };
    let values = |series: &[f64]| Vec::from_iter(points.iter().map(|&at| evaluate(series, at)));

    // A square cannot go negative, and suits tails that fall far. A plain series suits zeros.
    let plain = interpolate(&cubics, MOST_DEGREE + 1);
    let roots = Vec::from_iter(cubics.iter().map(|value| value.sqrt()));
    let root = interpolate(&roots, MOST_DEGREE / 2 + 1);
    let mut candidates = Vec::new();
    for degree in 0..=MOST_DEGREE {
        let mut lifted = plain[..=degree].to_vec();
        lifted[0] -= extreme(&lifted, -1.0).1.min(0.0);
        let squared = (degree % 2 == 0).then(|| square(&root[..=degree / 2]));
        let scored = |series: Vec<f64>| (miss(&values(&series), f64::sqrt), series);
        candidates.extend([lifted].into_iter().chain(squared).map(scored));
    }
    let least = candidates.iter().map(|one| one.0).fold(f64::MAX, f64::min);
    let enough = (SHARE_OF_LINES * miss(&lines, f64::sqrt)).max(LEAST_MISS);
    candidates.retain(|one| one.0 <= enough.max(PLATEAU * least));
    let series = candidates.swap_remove(0).1;

    let at_rows = rows.iter().filter(|row| (0.0..=2.0).contains(&row.0));
    let at_rows = at_rows.map(|&(lambda, value)| (evaluate(&series, lambda) - value).abs());
    let distance = at_rows.fold(miss(&values(&series), |value| value), f64::max);
    if distance > MOST_MISS.max(miss(&lines, |value| value)) {
        return Err(ModelError::Conflict(format!(
            "the table has a jump or a narrow peak: no smooth kernel follows it to better than \
             {:.0}% of its largest value; round that feature off",
            100.0 * distance
        )));
    }
    Ok((series, distance))
}

/// The rows by rising λ, scaled so that the largest value from 0 to 2 is about 1.
fn checked(rows: &[(f64, f64)]) -> Result<Vec<(f64, f64)>, ModelError> {
    let refuse = |why: String| Err(ModelError::Conflict(format!("the kernel's table {why}")));
    let mut rows = rows.to_vec();
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    rows.dedup();
    if let Some((lambda, value)) = rows.iter().find(|row| !(row.0 + row.1).is_finite()) {
        return refuse(format!("has the value {value} at λ = {lambda}"));
    } else if let Some(pair) = rows.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return refuse(format!("has two values at λ = {}", pair[0].0));
    }
    let (first, last) = match rows[..] {
        [first, .., last] => (first.0, last.0),
        _ => return refuse("needs at least two rows".into()),
    };
    if first > END_SLACK || last < 2.0 - END_SLACK {
        return refuse(format!(
            "runs from λ = {first} to {last}, but the Laplacian's eigenvalues run from 0 to 2"
        ));
    }
    rows.truncate(rows.partition_point(|row| row.0 < 2.0) + 1);
    rows.drain(..rows.partition_point(|row| row.0 <= 0.0).saturating_sub(1));
    let largest = rows.iter().map(|row| row.1.abs()).fold(0.0, f64::max);
    let least = rows.iter().min_by(|a, b| a.1.total_cmp(&b.1));
    check_sign(least.copied().unwrap_or_default(), largest)?;
    Ok(rows.iter().map(|row| (row.0, row.1 / largest)).collect())
}

/// The slope at each row with which no cubic overshoots its ends (Fritsch & Butland 1984).
fn monotone_slopes(rows: &[(f64, f64)]) -> Vec<f64> {
    let width = |k: usize| rows[k + 1].0 - rows[k].0;
    let chord = |k: usize| (rows[k + 1].1 - rows[k].1) / width(k);
    let last = rows.len() - 1;
    let at_end = |own: usize, next: usize| {
        let parabola =
            chord(own) + (chord(own) - chord(next)) * width(own) / (width(own) + width(next));
        parabola.clamp(3.0 * chord(own).min(0.0), 3.0 * chord(own).max(0.0))
    };
    let slope = |k: usize| match k {
        _ if last == 1 => chord(0),
        0 => at_end(0, 1),
        _ if k == last => at_end(last - 1, last - 2),
        _ if chord(k - 1) * chord(k) <= 0.0 => 0.0,
        _ => {
            let (left, right) = (width(k - 1) + 2.0 * width(k), 2.0 * width(k - 1) + width(k));
            (left + right) / (left / chord(k - 1) + right / chord(k))
        }
    };
    (0..=last).map(slope).collect()
}
