//! A batch of samples, stored feature by feature so that a loss vectorises across the samples.

use std::ops::{Deref, DerefMut, Index, IndexMut, Range};

use crate::cpu::Matrix;

/// Floats in a cache line, which is also the widest vector register.
pub(crate) const LINE: usize = 16;

/// The distance between the starts of two rows of this length.
#[inline]
pub(crate) fn stride(len: usize) -> usize {
    let lines = len.div_ceil(LINE).max(1);
    // Long rows get an odd number of lines, or a column would fall into a few cache sets.
    LINE * if lines > 4 { lines | 1 } else { lines }
}

/// Floats that start on a cache line, so that no vector load straddles two lines.
#[derive(Debug, Default)]
pub(crate) struct Aligned {
    storage: Vec<f32>,
    start: usize,
    len: usize,
}

impl Aligned {
    /// Sets the length. Growing past the largest length so far allocates, and gives all zeros.
    pub(crate) fn resize(&mut self, len: usize) {
        if self.storage.len() < len + LINE {
            self.storage = vec![0.0; len + LINE];
            let past_line = self.storage.as_ptr().addr() / size_of::<f32>() % LINE;
            self.start = (LINE - past_line) % LINE;
        }
        self.len = len;
    }
}

impl Clone for Aligned {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.resize(self.len);
        copy.copy_from_slice(self);
        copy
    }
}

impl Deref for Aligned {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.storage[self.start..][..self.len]
    }
}

impl DerefMut for Aligned {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.storage[self.start..][..self.len]
    }
}

/// A matrix of features by samples. `batch[f]` is feature `f` of every sample.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    values: Aligned,
    features: usize,
    samples: usize,
    stride: usize,
}

impl Batch {
    /// A batch of zeros.
    pub fn new(features: usize, samples: usize) -> Self {
        let mut batch = Self::default();
        batch.resize(features, samples);
        batch
    }

    /// A batch whose entries are `value(feature, sample)`.
    pub fn from_fn(
        features: usize,
        samples: usize,
        mut value: impl FnMut(usize, usize) -> f32,
    ) -> Self {
        let mut batch = Self::new(features, samples);
        for (feature, row) in batch.rows_mut().enumerate() {
            for (sample, entry) in row.iter_mut().enumerate() {
                *entry = value(feature, sample);
            }
        }
        batch
    }

    /// Changes the size and leaves the entries unspecified. Allocates only to exceed every earlier size.
    #[inline]
    pub fn resize(&mut self, features: usize, samples: usize) {
        self.stride = stride(samples);
        self.features = features;
        self.samples = samples;
        self.values.resize(features * self.stride);
    }

    /// The number of rows.
    #[inline]
    pub fn features(&self) -> usize {
        self.features
    }

    /// The length of each row.
    #[inline]
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// The features in order.
    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = &[f32]> {
        (0..self.features).map(|feature| &self[feature])
    }

    /// The features in order, to write to.
    #[inline]
    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let samples = self.samples;
        self.values.chunks_mut(self.stride.max(1)).map(move |row| &mut row[..samples])
    }

    /// Several different features, to write to at once.
    #[inline(always)]
    pub fn disjoint_mut<const N: usize>(&mut self, features: [usize; N]) -> [&mut [f32]; N] {
        let rows = features.map(|row| row * self.stride..row * self.stride + self.samples);
        self.values.get_disjoint_mut(rows).expect("the features must exist and differ")
    }

    /// Copies the first features of one sample into `values`.
    #[inline]
    pub fn get_sample(&self, sample: usize, values: &mut [f32]) {
        for (feature, value) in values.iter_mut().enumerate() {
            *value = self[feature][sample];
        }
    }

    /// Overwrites the first features of one sample.
    #[inline]
    pub fn set_sample<'a>(&mut self, sample: usize, values: impl IntoIterator<Item = &'a f32>) {
        assert!(sample < self.samples);
        let (stride, entries) = (self.stride, &mut *self.values);
        for (feature, &value) in values.into_iter().enumerate() {
            entries[feature * stride + sample] = value;
        }
    }

    /// Overwrites the features from `first` on with some `features` of `source`.
    #[inline]
    pub fn set_features(&mut self, first: usize, source: &Self, features: Range<usize>) {
        assert_eq!(self.samples, source.samples, "the batches must have as many samples");
        let rows = &source.values[features.start * self.stride..features.end * self.stride];
        self.values[first * self.stride..][..rows.len()].copy_from_slice(rows);
    }

    /// The kernels' view of it. Its padding is unspecified.
    pub(crate) fn matrix(&self) -> Matrix<&[f32]> {
        let Self { features, samples, stride, .. } = *self;
        Matrix { values: &self.values, rows: features, columns: samples, stride }
    }

    pub(crate) fn matrix_mut(&mut self) -> Matrix<&mut [f32]> {
        let Self { features, samples, stride, .. } = *self;
        Matrix { values: &mut self.values, rows: features, columns: samples, stride }
    }
}

impl Index<usize> for Batch {
    type Output = [f32];

    #[inline(always)]
    fn index(&self, feature: usize) -> &[f32] {
        &self.values[feature * self.stride..][..self.samples]
    }
}

impl IndexMut<usize> for Batch {
    #[inline(always)]
    fn index_mut(&mut self, feature: usize) -> &mut [f32] {
        &mut self.values[feature * self.stride..][..self.samples]
    }
}
