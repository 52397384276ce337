//! The kernels' operands: matrices whose rows are padded to whole cache lines.
//!
//! The padding is zero, except in a [`Batch`] or a copy of one, where no result depends on it.

use std::ops::Range;

use super::Instructions;
use super::transpose::Transpose;
use crate::batch::{Aligned, Batch, LINE, stride};

/// A matrix in borrowed `values`, which may be mutable.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<Values> {
    pub values: Values,
    pub rows: usize,
    pub columns: usize,
    /// The distance between the starts of two rows.
    pub stride: usize,
}

impl<Values: AsRef<[f32]>> Matrix<Values> {
    /// The columns with their padding: how far kernels read and write.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.columns.next_multiple_of(LINE)
    }

    /// Its rows and columns, or those of its transpose.
    #[inline(always)]
    pub fn size(&self, transposed: bool) -> [usize; 2] {
        if transposed { [self.columns, self.rows] } else { [self.rows, self.columns] }
    }

    /// Panics unless `values` holds every row with its padding. Kernels then need check no more.
    #[inline(always)]
    pub fn check_bounds(&self) {
        assert!(self.width() <= self.stride);
        assert!(self.rows * self.stride <= self.values.as_ref().len());
    }
}

impl Matrix<&[f32]> {
    /// Some of its rows and columns.
    #[inline(always)]
    pub fn part(self, rows: &Range<usize>, columns: &Range<usize>) -> Self {
        let values = &self.values[rows.start * self.stride + columns.start..];
        Self { values, rows: rows.len(), columns: columns.len(), ..self }
    }
}

/// Room for a matrix that changes its size.
#[derive(Clone, Debug, Default)]
pub(super) struct Buffer {
    values: Aligned,
    rows: usize,
    columns: usize,
}

impl Buffer {
    /// A matrix to write to, padding and all. Spare rows follow it, up to a multiple of [`LINE`].
    pub fn resize(&mut self, rows: usize, columns: usize) -> Matrix<&mut [f32]> {
        (self.rows, self.columns) = (rows, columns);
        self.values.resize(rows.next_multiple_of(LINE) * stride(columns));
        Matrix { values: &mut self.values, rows, columns, stride: stride(columns) }
    }

    pub fn matrix(&self) -> Matrix<&[f32]> {
        let Self { rows, columns, .. } = *self;
        Matrix { values: &self.values, rows, columns, stride: stride(columns) }
    }

    /// Becomes a copy of a batch, with a row for each feature.
    pub fn copy(&mut self, batch: &Batch) {
        let source = batch.matrix();
        let copy = self.resize(source.rows, source.columns);
        copy.values[..source.values.len()].copy_from_slice(source.values);
    }

    /// Becomes the transpose of `source`.
    pub fn transpose(
        &mut self,
        instructions: Instructions,
        source: Matrix<&[f32]>,
    ) -> Matrix<&[f32]> {
        instructions.run(Transpose { source, result: self.resize(source.columns, source.rows) });
        self.matrix()
    }
}

/// # Safety
/// A vector from `address` is readable.
#[inline(always)]
#[allow(unsafe_code, reason = "bounds are checked once for a matrix, not for each of its loads")]
pub(super) unsafe fn load<Vector: bytemuck::Pod>(address: *const f32) -> Vector {
    // SAFETY: the caller's promise; any bits are a valid `Pod`.
    unsafe { address.cast::<Vector>().read_unaligned() }
}
