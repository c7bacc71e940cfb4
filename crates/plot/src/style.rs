//! Colours, dashes and markers.

pub(crate) type Colour = [u8; 3];

pub(crate) const INK: Colour = [0x22, 0x22, 0x22];
pub(crate) const MUTED: Colour = [0x5c, 0x5c, 0x5c];
pub(crate) const GRID: Colour = [0xe6, 0xe6, 0xe6];
pub(crate) const EDGE: Colour = [0xc4, 0xc4, 0xc4];
pub(crate) const SHADE: Colour = [0xee, 0xee, 0xee];
pub(crate) const ALERT: Colour = [0xfc, 0xe4, 0xe1];
pub(crate) const WHITE: Colour = [0xff, 0xff, 0xff];

/// Okabe and Ito's colours, which colour-blind readers can tell apart, without their pale yellow.
const PALETTE: [Colour; 7] = [
    [0x00, 0x72, 0xb2],
    [0xd5, 0x5e, 0x00],
    [0x00, 0x9e, 0x73],
    [0xcc, 0x79, 0xa7],
    [0xe6, 0x9f, 0x00],
    [0x56, 0xb4, 0xe9],
    [0x44, 0x44, 0x44],
];

/// Stops of the viridis ramp, for values and for more curves than the palette has colours.
const RAMP: [Colour; 5] = [
    [68, 1, 84],
    [62, 74, 137],
    [38, 130, 142],
    [53, 183, 121],
    [181, 222, 43],
];

/// Patterns for [`Style::dashed`], as lengths of dashes and gaps. The first is a solid line.
pub const DASHES: [&[f64]; 10] = [
    &[],
    &[12.0, 4.0],
    &[9.0, 4.0, 1.5, 4.0],
    &[5.0, 4.0],
    &[1.2, 3.6],
    &[7.0, 3.5, 1.2, 3.5, 1.2, 3.5],
    &[2.5, 7.0],
    &[18.0, 4.0, 5.0, 4.0],
    &[1.2, 3.0, 1.2, 9.0],
    &[5.0, 3.0, 5.0, 10.0],
];

/// Corners of markers, which differ with colour so that a figure survives printing in grey. The
/// first, with none, is a circle.
const SHAPES: [&[(f64, f64)]; 4] = [
    &[],
    &[(-0.85, -0.85), (0.85, -0.85), (0.85, 0.85), (-0.85, 0.85)],
    &[(0.0, -1.25), (1.1, 0.7), (-1.1, 0.7)],
    &[(0.0, -1.2), (1.2, 0.0), (0.0, 1.2), (-1.2, 0.0)],
];

/// The look of one marker.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Face {
    /// The series' shape, in its colour.
    Filled,
    /// Its outline.
    Hollow,
    /// A cross in its place.
    Cross,
}

/// Whether a remark is good news.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    /// Green, with a tick.
    Good,
    /// Red, with a cross.
    Bad,
    /// Amber, with a question mark.
    Unsure,
}

impl Tone {
    pub(crate) fn look(self) -> (char, Colour) {
        match self {
            Self::Good => ('✔', [0x11, 0x77, 0x33]),
            Self::Bad => ('✘', [0xb3, 0x26, 0x1e]),
            Self::Unsure => ('?', [0x8a, 0x5a, 0x00]),
        }
    }
}

/// How one series is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Style {
    pub(crate) colour: Colour,
    pub(crate) shape: &'static [(f64, f64)],
    /// The dashes of a line through the points, which are none for a solid line.
    pub(crate) line: Option<&'static [f64]>,
    /// The size of a marker at every point.
    pub(crate) radius: Option<f64>,
    /// Whether ranges are drawn as one pale band, and not as bars.
    pub(crate) band: bool,
    /// Whether the line curves through its points.
    pub(crate) smooth: bool,
}

impl Style {
    /// Dark markers.
    pub const NEUTRAL: Self = Self {
        colour: INK,
        shape: SHAPES[0],
        line: None,
        radius: Some(2.6),
        band: false,
        smooth: false,
    };

    /// Markers for the `index`th of `count` groups.
    pub fn nth(index: usize, count: usize) -> Self {
        let mut style = Self::NEUTRAL;
        style.shape = SHAPES[index % SHAPES.len()];
        style.colour = if count <= PALETTE.len() {
            PALETTE[index]
        } else {
            ramp(index as f64 / (count - 1) as f64)
        };
        style
    }

    /// A line in place of the markers.
    pub fn dashed(mut self, dashes: &'static [f64]) -> Self {
        (self.line, self.radius) = (Some(dashes), None);
        self
    }

    /// A solid line in a pale band that covers the marks' ranges.
    pub fn banded(mut self) -> Self {
        self.band = true;
        self.dashed(&[])
    }

    /// With its line, if it has one, curved through the points.
    pub fn smoothed(self) -> Self {
        Self {
            smooth: true,
            ..self
        }
    }

    /// Markers on a solid line.
    pub fn joined(mut self) -> Self {
        self.line = Some(&[]);
        self
    }

    /// Markers of another size than the usual 2.6.
    pub fn sized(mut self, radius: f64) -> Self {
        self.radius = Some(radius);
        self
    }

    /// The colour of its band.
    pub(crate) fn pale(self) -> Colour {
        mix(self.colour, WHITE, 0.8)
    }
}

/// The colour at a `share` of the ramp, from 0 to 1.
pub(crate) fn ramp(share: f64) -> Colour {
    let place = share * (RAMP.len() - 1) as f64;
    let stop = (place as usize).min(RAMP.len() - 2);
    mix(RAMP[stop], RAMP[stop + 1], place - stop as f64)
}

fn mix(from: Colour, to: Colour, share: f64) -> Colour {
    let channel = |at: usize| f64::from(from[at]) * (1.0 - share) + f64::from(to[at]) * share;
    std::array::from_fn(|at| channel(at).round() as u8)
}
