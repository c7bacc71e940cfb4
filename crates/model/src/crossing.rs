//! Where a learning curve, known at a few noisy points, first falls to a target.

/// Interpolation is trusted only between points whose places, and whose errors, are within these
/// ratios. On a coarser grid it misses by up to a quarter where a curve plunges at its end.
const TIGHT_PLACES: f64 = 1.2;
const TIGHT_ERRORS: f64 = 1.5;

/// New points lie this share of a tight bracket to either side of the estimate, so that they make
/// a tight one with some room to spare.
const REACH: f64 = 0.35;
/// A bracket is narrowed at most so many times over in one round, since the estimate in a wider one
/// is too rough.
const MOST_NARROWING: f64 = 20.0;

/// The most rounds of extra points around the targets.
pub const REFINEMENTS: usize = 5;

/// A point of a curve.
#[derive(Clone, Copy, Debug)]
pub struct Knot {
    /// The number of examples, in any unit.
    pub place: f64,
    /// The estimate of the error there.
    pub error: f64,
    /// The half-width of its 95% interval.
    pub margin: f64,
}

/// Where a curve reaches a target. The range covers the points' margins, and the uncertainty of
/// interpolating between them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crossing {
    /// The best estimate, unless it lies before the first point or beyond the last.
    pub place: Option<f64>,
    /// The lower end of the range: 0 if the first point may be below the target already.
    pub low: f64,
    /// The upper end, unless the target may lie beyond the last point.
    pub high: Option<f64>,
}

/// A falling curve, known at some places.
#[derive(Clone, Debug)]
pub struct Curve {
    /// The point without examples, which logarithmic axes cannot show.
    prior: Option<Knot>,
    knots: Vec<Knot>,
    is_whole: bool,
}

impl Curve {
    /// The curve through `knots`, whose places rise from 0 or more.
    pub fn new(knots: impl IntoIterator<Item = Knot>) -> Self {
        let (prior, knots): (Vec<_>, _) = knots.into_iter().partition(|knot| knot.place == 0.0);
        Self {
            prior: prior.first().copied(),
            knots,
            is_whole: false,
        }
    }

    /// The same curve, on which places count labels. Every place that it gives is then whole.
    #[must_use]
    pub fn of_whole_places(self) -> Self {
        Self {
            is_whole: true,
            ..self
        }
    }

    /// Where the curve first falls to `target`.
    pub fn crossing(&self, target: f64) -> Crossing {
        let up = |place: f64| match self.is_whole {
            true => (place * (1.0 - 1e-9)).ceil(),
            false => place,
        };
        let shifted = |margins: f64| estimates(&self.points(margins), target);
        let mut high = shifted(1.0).map(|[a, b]| up(a.max(b)));
        if let Some(prior) = self.prior.filter(|prior| prior.error <= target) {
            let is_sure = prior.error + prior.margin <= target;
            return Crossing {
                place: Some(0.0),
                low: 0.0,
                high: if is_sure { Some(0.0) } else { high },
            };
        }
        let place = first_below(&self.points(0.0), target).map(up);
        let last = self.knots.last().map_or(0.0, |last| last.place);
        let mut low = shifted(-1.0).map_or(last, |[a, b]| up(a.min(b)));
        if let Some(place) = place {
            (low, high) = (low.min(place), high.map(|high| high.max(place)));
        }
        if let Some(loose) = self.loose_bracket(target) {
            low = low.min(loose.low + f64::from(self.is_whole));
            high = high.map(|high| high.max(loose.high));
        }
        // The first point may hide a crossing before it, unless no place lies there.
        let has_room = |first: &&Knot| !self.is_whole || first.place > 1.0;
        let first = self.knots.first().filter(has_room);
        if first.is_some_and(|first| first.error - first.margin <= target) {
            low = 0.0;
        }
        Crossing {
            place: place.filter(|_| first.is_none_or(|first| first.error > target)),
            low,
            high,
        }
    }

    /// The places to compute next, on either side of the estimated crossing. There are none once
    /// it is pinned down.
    pub fn next_places(&self, target: f64) -> Vec<f64> {
        let is_met = self.prior.is_some_and(|prior| prior.error <= target);
        let Some(Bracket { low, high, width }) = self.loose_bracket(target).filter(|_| !is_met)
        else {
            return Vec::new();
        };
        let mut next = match first_below(&self.points(0.0), target).filter(|_| low > 0.0) {
            Some(guess) => {
                let step = (high / low).powf(REACH / width.min(MOST_NARROWING));
                let mut next = vec![guess / step, guess * step];
                next.retain(|place| (low * step.sqrt()..high / step.sqrt()).contains(place));
                next
            }
            None => vec![high / 10.0],
        };
        if next.is_empty() {
            next.push(low.midpoint(high));
        }
        if self.is_whole {
            for place in &mut next {
                *place = place.round().clamp(low + 1.0, high - 1.0);
            }
            next.dedup();
        }
        next
    }

    /// The places of the points on either side of the crossing. The first is 0 if there is none.
    pub fn bracket(&self, target: f64) -> Option<[f64; 2]> {
        let after = self.knots.iter().position(|knot| knot.error <= target)?;
        let before = self.knots[..after].last().map_or(0.0, |knot| knot.place);
        Some([before, self.knots[after].place])
    }

    /// The bracket of the crossing, if it is too wide to interpolate across.
    fn loose_bracket(&self, target: f64) -> Option<Bracket> {
        let after = self.knots.iter().position(|knot| knot.error <= target)?;
        let (end, start) = (self.knots[after], self.knots[..after].last());
        let width = start.map_or(f64::INFINITY, |start| {
            let fall = (start.error / end.error).log(TIGHT_ERRORS);
            (end.place / start.place).log(TIGHT_PLACES).max(fall)
        });
        let [low, high] = self.bracket(target)?;
        let has_room = !self.is_whole || high > low + 1.0;
        (width > 1.0 && has_room).then_some(Bracket { low, high, width })
    }

    /// The places and errors, with the errors moved by so many margins.
    fn points(&self, margins: f64) -> Vec<(f64, f64)> {
        let point = |knot: &Knot| (knot.place, knot.error + margins * knot.margin);
        self.knots.iter().map(point).collect()
    }
}

/// The places of the two points around a crossing.
struct Bracket {
    low: f64,
    high: f64,
    /// Their distance, in units of the largest that can be interpolated across.
    width: f64,
}

/// Where the smooth curve through these places and errors first falls to `target`, if it does. The
/// places are positive and rise. It is the first place if the curve starts below the target.
pub fn first_below(points: &[(f64, f64)], target: f64) -> Option<f64> {
    estimates(points, target).map(|[a, b]| (a * b).sqrt())
}

/// Two estimates of the crossing. They come from logarithmic or from linear axes, whichever makes
/// them agree better.
fn estimates(points: &[(f64, f64)], target: f64) -> Option<[f64; 2]> {
    let on_axes = |axis: fn(f64) -> f64| {
        let height = |error: f64| axis(error.max(f64::MIN_POSITIVE)) - axis(target);
        let point = |&(place, error): &(f64, f64)| (axis(place), height(error));
        roots(&Vec::from_iter(points.iter().map(point)))
    };
    let (logarithmic, linear) = (on_axes(f64::ln)?.map(f64::exp), on_axes(|value| value)?);
    let gap = |[a, b]: [f64; 2]| (a - b).abs();
    Some(if gap(linear) <= gap(logarithmic) {
        linear
    } else {
        logarithmic
    })
}

/// The first root of two parabolas through the points around it: one takes the point before as
/// well, and one the point after. At an end of the curve, a straight line stands in.
fn roots(points: &[(f64, f64)]) -> Option<[f64; 2]> {
    let after = points.iter().position(|point| point.1 <= 0.0)?;
    let Some(before) = after.checked_sub(1) else {
        return Some([points[0].0; 2]);
    };
    let ((x0, y0), (x1, y1)) = (points[before], points[after]);
    let line = |x: f64| y0 + (y1 - y0) * (x - x0) / (x1 - x0);
    let root = |third: Option<&(f64, f64)>| {
        let bend = third.map_or(0.0, |&(x, y)| (y - line(x)) / ((x - x0) * (x - x1)));
        let (mut low, mut high) = (x0, x1);
        for _ in 0..50 {
            let x = 0.5 * (low + high);
            *(if line(x) + bend * (x - x0) * (x - x1) > 0.0 {
                &mut low
            } else {
                &mut high
            }) = x;
        }
        high
    };
    Some([root(points[..before].last()), root(points.get(after + 1))])
}
