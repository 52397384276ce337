//! The kernel of main effects and their products:
//!
//! ```text
//! k = 1 + (Π (1 + γ·aᵢ·kᵢ) − 1) / γ
//! ```
//!
//! Each `kᵢ` sees one coordinate, and has mean 0 and variance 1 over the unit interval. So `aᵢ` is
//! the variance of a main effect, and only coordinates with large ones can interact.

use super::Factor;

/// The lengths over which an effect can turn: from one with a cliff to one that is nearly a line.
pub(super) const LENGTHS: [f64; 4] = [0.12, 0.3, 0.6, 1.2];
/// Points over which a kernel's mean is taken.
const NODES: usize = 12;

/// One coordinate's kernel, `1 / (1 + (Δ/length)²)`, given that the effect has mean 0.
#[derive(Debug, Clone, Copy)]
pub(super) struct Shape {
    factor: Factor,
    /// The inverse of the squared length.
    sharpness: f64,
    /// The standard deviation of the effect's mean, before that is taken off.
    level: f64,
    /// The inverse of the variance that is left.
    gain: f64,
}

/// A coordinate as a kernel sees it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Seen {
    place: f64,
    /// 1, or 0 where the coordinate is absent.
    present: f64,
    /// Its covariance with the effect's mean, over the standard deviation of that.
    lean: f64,
}

fn nodes() -> impl Iterator<Item = f64> {
    (0..NODES).map(|index| (index as f64 + 0.5) / NODES as f64)
}

impl Shape {
    pub fn new(factor: Factor, length: f64) -> Self {
        if let Factor::Unordered(count) = factor {
            let gain = count / (count - 1.0).max(1.0);
            return Self { factor, sharpness: 1e12, level: count.sqrt().recip(), gain };
        }
        let mut shape = Self { factor, sharpness: length.powi(-2), level: 1.0, gain: 1.0 };
        shape.level = (nodes().map(|x| shape.see(x).lean).sum::<f64>() / NODES as f64).sqrt();
        let taken = nodes().map(|x| shape.see(x).lean.powi(2)).sum::<f64>() / NODES as f64;
        Self { gain: 1.0 / (1.0 - taken), ..shape }
    }

    #[inline(always)]
    pub fn see(&self, place: f64) -> Seen {
        let near = |node: f64| 1.0 / (1.0 + self.sharpness * (place - node) * (place - node));
        let lean = match self.factor {
            _ if place.is_nan() => return Seen { place: 0.0, present: 0.0, lean: 0.0 },
            Factor::Unordered(_) => self.level,
            Factor::Ordered => nodes().map(near).sum::<f64>() / NODES as f64 / self.level,
        };
        Seen { place, present: 1.0, lean }
    }

    /// `1 + weight·k` between two coordinates.
    #[inline(always)]
    pub fn term(&self, weight: f64, a: Seen, b: Seen) -> f64 {
        let gap = a.place - b.place;
        let near = a.present * b.present / (1.0 + self.sharpness * gap * gap);
        1.0 + weight * self.gain * (near - a.lean * b.lean)
    }
}

/// One coordinate of all the training points under one shape, laid out so that loops vectorise.
pub(super) struct Column {
    pub shape: Shape,
    places: Vec<f64>,
    present: Vec<f64>,
    leans: Vec<f64>,
}

impl Column {
    pub fn new(shape: Shape, places: impl Iterator<Item = f64>) -> Self {
        let seen = places.map(|place| shape.see(place)).map(|s| (s.place, s.present, s.lean));
        let (places, present, leans) = seen.collect();
        Self { shape, places, present, leans }
    }

    #[inline(always)]
    pub fn at(&self, row: usize) -> Seen {
        Seen { place: self.places[row], present: self.present[row], lean: self.leans[row] }
    }

    /// The terms between a coordinate and each training point's, from one of them on.
    #[inline(always)]
    pub fn terms(&self, weight: f64, here: Seen, from: usize) -> impl Iterator<Item = f64> {
        let all = self.places[from..].iter().zip(&self.present[from..]).zip(&self.leans[from..]);
        let shape = self.shape;
        all.map(move |((&place, &present), &lean)| {
            shape.term(weight, here, Seen { place, present, lean })
        })
    }
}
