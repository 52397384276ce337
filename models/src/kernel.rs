//! The Gaussian process's kernel: a sum of main effects, plus a Matérn term for interactions.
//!
//! With `s` a block's squared distance over its squared length scale, and `B` blocks,
//!
//! ```text
//! k = 1 + additive · mean(1 / (1 + s)) + joint · Matérn₅∕₂(√(Σs / √B))
//! ```
//!
//! Main effects can be learned from a few dozen noisy runs even when there are many blocks. The
//! constant leaves the overall level free, since adaptive sampling biases the sample mean.

/// Positions in the vector of log hyperparameters. The blocks' inverse squared length scales follow.
pub(crate) const NOISE: usize = 0;
pub(crate) const ADDITIVE: usize = 1;
pub(crate) const JOINT: usize = 2;
pub(crate) const FIRST_BLOCK: usize = 3;

/// Compares points with the training points, which it holds column by column so that its loops
/// run over rows and vectorise.
pub(crate) struct Kernel {
    /// For each column its block, in rising order. A block has one main effect and one length scale.
    blocks: Vec<usize>,
    columns: Vec<Vec<f64>>,
    /// The hyperparameters, not as logarithms.
    pub scales: Vec<f64>,
}

impl Kernel {
    pub fn new(blocks: Vec<usize>, points: &[Vec<f64>]) -> Self {
        let column = |index: usize| points.iter().map(|point| point[index]).collect();
        let scales = vec![1.0; FIRST_BLOCK + blocks.last().map_or(0, |last| last + 1)];
        Self { columns: (0..blocks.len()).map(column).collect(), blocks, scales }
    }

    fn block_count(&self) -> f64 {
        (self.scales.len() - FIRST_BLOCK) as f64
    }

    pub fn rows(&self) -> usize {
        self.columns[0].len()
    }

    pub fn point(&self, row: usize) -> Vec<f64> {
        self.columns.iter().map(|column| column[row]).collect()
    }

    /// The covariance of a point with itself, without noise.
    pub fn prior_variance(&self) -> f64 {
        1.0 + self.scales[ADDITIVE] + self.scales[JOINT]
    }

    /// Calls `visit` with each block's hyperparameter and its `s` to the first `rows` points.
    fn each_block(&self, point: &[f64], rows: usize, mut visit: impl FnMut(usize, &[f64])) {
        let mut distances = vec![0.0; rows];
        for (index, &block) in self.blocks.iter().enumerate() {
            let own = FIRST_BLOCK + block;
            let (scale, here) = (self.scales[own], point[index]);
            for (distance, there) in distances.iter_mut().zip(&self.columns[index]) {
                *distance += scale * (here - there) * (here - there);
            }
            if self.blocks.get(index + 1) != Some(&block) {
                visit(own, &distances);
                distances.fill(0.0);
            }
        }
    }

    /// The kernel's two varying terms, and the derivative of the second by any block's `s`.
    fn terms(&self, point: &[f64], rows: usize) -> impl Iterator<Item = [f64; 3]> {
        let (mut mains, mut totals) = (vec![0.0; rows], vec![0.0; rows]);
        self.each_block(point, rows, |_, distances| {
            for ((main, total), s) in mains.iter_mut().zip(&mut totals).zip(distances) {
                *main += 1.0 / (1.0 + s);
                *total += s;
            }
        });
        let blocks = self.block_count();
        let (additive, joint) = (self.scales[ADDITIVE] / blocks, self.scales[JOINT]);
        let stretch = 5.0 / blocks.sqrt();
        mains.into_iter().zip(totals).map(move |(main, total): (f64, f64)| {
            let r = (stretch * total).sqrt();
            let decay = joint * (-r).exp();
            [additive * main, (1.0 + r + r * r / 3.0) * decay, -stretch / 6.0 * (1.0 + r) * decay]
        })
    }

    /// Writes a point's covariance with the first `out.len()` training points.
    pub fn covariances(&self, point: &[f64], out: &mut [f64]) {
        let terms = self.terms(point, out.len());
        out.iter_mut().zip(terms).for_each(|(out, [main, joint, _])| *out = 1.0 + main + joint);
    }

    /// Adds the derivatives of `Σ weight · covariance` by the log hyperparameters.
    pub fn add_gradient(&self, point: &[f64], weights: &[f64], gradient: &mut [f64]) {
        let mut slopes = Vec::with_capacity(weights.len());
        for ([main, joint, slope], weight) in self.terms(point, weights.len()).zip(weights) {
            gradient[ADDITIVE] += weight * main;
            gradient[JOINT] += weight * joint;
            slopes.push(slope);
        }
        let additive = self.scales[ADDITIVE] / self.block_count();
        let mut parts = vec![0.0; weights.len()];
        self.each_block(point, weights.len(), |own, distances| {
            for ((part, s), slope) in parts.iter_mut().zip(distances).zip(&slopes) {
                *part = s * (slope - additive / ((1.0 + s) * (1.0 + s)));
            }
            let [parts, weights] = [&parts[..], weights].map(faer::ColRef::from_slice);
            gradient[own] += parts.transpose() * weights;
        });
    }
}
