//! Finds the numbers that surveys and sensors write for "no value".
//!
//! Skewed data have far values too. What gives a code away is that it is far and also spelt like
//! one, or repeated exactly, or of the other sign.

/// A value that is not spelt like a code must lie this many ranges of the rest beyond them.
const FAR: f64 = 10.0;
/// No measurement lies this many ranges beyond all others: it is a fill value such as 1e20.
const ABSURD: f64 = 1e9;
/// A column with fewer other values than this may be a scale, of which -1 is a step.
const FEW_LEVELS: usize = 8;

pub(super) struct Code {
    pub(super) value: f64,
    /// The least and the greatest of the other values.
    pub(super) rest: [f64; 2],
    /// Whether it is far outside them, and not merely the only negative one.
    pub(super) is_far: bool,
}

/// Whether a value is like -1, -9, 99, 999.9, 9998, -666666666 or the limit of an integer type.
fn is_spelt_like_one(value: f64) -> bool {
    let digits = value.abs().to_string().replace('.', "");
    let repeats = |text: &str, digit: u8| text.bytes().all(|byte| byte == digit);
    let (first, stem) = (digits.as_bytes()[0], &digits[..digits.len() - 1]);
    let is_limit = [15, 16, 31, 32]
        .iter()
        .any(|&bits| (2f64.powi(bits) - value.abs() - 0.5).abs() == 0.5);
    [-1.0, -9.0].contains(&value)
        || is_limit
        || (value.abs() > 90.0 && repeats(stem, b'9') && digits.ends_with(['7', '8', '9']))
        || (value.abs() > 100.0 && repeats(&digits, first) && (first > b'5' || digits.len() > 3))
}

/// A value that looks like a code, other than those `kept`.
pub(super) fn find(values: impl Iterator<Item = f64>, kept: &[f64]) -> Option<Code> {
    let mut values = Vec::from_iter(values.filter(|value| !kept.contains(value)));
    values.sort_by(f64::total_cmp);
    let runs = Vec::from_iter(values.chunk_by(|a, b| a == b));
    // Several codes may stand side by side at either end.
    let is_code = |run: &&&[f64]| is_spelt_like_one(run[0]);
    let [below, above] = [
        runs.iter().take_while(is_code).count(),
        runs.iter().rev().take_while(is_code).count(),
    ];
    let splits = (0..=below.max(1)).flat_map(|low| (0..=above.max(1)).map(move |high| (low, high)));
    let judge = |(low, high): (usize, usize)| {
        let rest = runs
            .get(low..runs.len().checked_sub(high)?)
            .filter(|rest| rest.len() > 1)?;
        let (least, most) = (rest[0][0], rest[rest.len() - 1][0]);
        let neighbours = [
            low.checked_sub(1).map(|k| runs[k]),
            runs.get(runs.len() - high).copied(),
        ];
        let codes = neighbours.into_iter().flatten().filter_map(|run| {
            let value = run[0];
            let gap = (least - value).max(value - most) / (most - least);
            let (is_spelt, has_other_sign) =
                (is_spelt_like_one(value), value < 0.0 && least >= 0.0);
            let is_many = rest.len() >= FEW_LEVELS;
            let is_far = (is_spelt && (gap > 1.0 || (has_other_sign && value < -1.0 && is_many)))
                || (is_many && value != 0.0 && gap > FAR && (run.len() > 1 || has_other_sign))
                || gap > ABSURD;
            let is_doubtful =
                is_spelt && has_other_sign && is_many && (run.len() > 1 || least >= 1.0);
            (is_far || is_doubtful).then_some(Code {
                value,
                rest: [least, most],
                is_far,
            })
        });
        codes.max_by_key(|code| code.is_far)
    };
    splits.filter_map(judge).max_by_key(|code| code.is_far)
}
