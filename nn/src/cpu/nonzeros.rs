//! Finds where a block of a product's left operand is not zero. ReLU zeroes about half of a layer's
//! outputs, and of their gradients.

use pulp::Simd;

use super::lanes::nonzero;
use super::matrix::Matrix;
use crate::batch::LINE;

/// The most steps in a block: the bits of a word. As many rows of the right operand's panel stay in
/// the first-level cache.
pub(super) const STEPS: usize = 64;
/// The most rows in a block.
pub(super) const ROWS: usize = 128;

/// The survey of one block.
#[derive(Clone, Debug)]
pub(super) struct Nonzeros {
    /// For each row, a bit for each step at which it is not zero.
    steps: [u64; ROWS],
    /// The rows, with those that are all zero last, where they share tiles that have nothing to add.
    order: [u8; ROWS],
}

impl Default for Nonzeros {
    fn default() -> Self {
        Self { steps: [0; ROWS], order: [0; ROWS] }
    }
}

impl Nonzeros {
    /// Surveys a `block`, or its transpose.
    #[inline(always)]
    pub fn find<S: Simd>(&mut self, simd: S, block: Matrix<&[f32]>, transposed: bool) {
        match (transposed, block.width() / LINE) {
            (true, _) => self.of_columns(simd, block),
            (_, 1) => self.of_rows::<S, 16>(simd, block),
            (_, 2) => self.of_rows::<S, 32>(simd, block),
            (_, 3) => self.of_rows::<S, 48>(simd, block),
            _ => self.of_rows::<S, STEPS>(simd, block),
        }
        let [rows, depth] = block.size(transposed);
        let mut busy = 0;
        for steps in &mut self.steps[..rows] {
            // Bits past the block's end would lead the product out of bounds.
            *steps &= u64::MAX >> (STEPS - depth);
            busy += usize::from(*steps != 0);
        }
        if busy == rows {
            for (index, row) in (0..).zip(&mut self.order) {
                *row = index;
            }
            return;
        }
        let (mut front, mut back) = (0, rows - 1);
        for (row, &steps) in self.steps[..rows].iter().enumerate() {
            // Written to both ends, and kept at one: a branch here could not be predicted.
            self.order[front % ROWS] = row as u8;
            self.order[back % ROWS] = row as u8;
            front += usize::from(steps != 0);
            back = back.wrapping_sub(usize::from(steps == 0));
        }
    }

    /// The rows at some `places` in the order, and the steps at which any of them is not zero.
    #[inline(always)]
    pub fn tile<const N: usize>(
        &self,
        mut places: [usize; N],
    ) -> ([usize; N], impl Iterator<Item = usize> + use<N>) {
        let mut word = 0;
        for place in &mut places {
            *place = self.order[*place % ROWS].into();
            word |= self.steps[*place % ROWS];
        }
        let steps = std::iter::from_fn(
            #[inline(always)]
            move || {
                let step = (word != 0).then_some(word.trailing_zeros() as usize)?;
                word &= word - 1;
                Some(step)
            },
        );
        (places, steps)
    }

    #[inline(always)]
    fn of_rows<S: Simd, const WIDTH: usize>(&mut self, simd: S, block: Matrix<&[f32]>) {
        for (steps, row) in
            self.steps[..block.rows].iter_mut().zip(block.values.chunks(block.stride))
        {
            let mut word = 0;
            for (index, &vector) in S::as_simd_f32s(&row[..WIDTH]).0.iter().enumerate() {
                word |= nonzero(simd, vector) << (index * S::F32_LANES);
            }
            *steps = word;
        }
    }

    /// Gathers a line of columns' bits in the lanes, half a word at a time.
    #[inline(always)]
    fn of_columns<S: Simd>(&mut self, simd: S, block: Matrix<&[f32]>) {
        for (line, steps) in self.steps[..block.width()].chunks_exact_mut(LINE).enumerate() {
            let mut halves = [[simd.splat_u32s(0); LINE]; 2];
            let mut bit = simd.splat_u32s(1);
            for row in 0..block.rows.min(STEPS / 2) {
                for (half, words) in halves.iter_mut().enumerate() {
                    let row = (row + half * STEPS / 2).min(block.rows - 1);
                    let values = &block.values[row * block.stride + line * LINE..][..LINE];
                    for (word, &value) in words.iter_mut().zip(S::as_simd_f32s(values).0) {
                        let zero = simd.equal_f32s(value, simd.splat_f32s(0.0));
                        *word = simd.select_u32s(zero, *word, simd.or_u32s(*word, bit));
                    }
                }
                bit = simd.add_u32s(bit, bit);
            }
            let [low, high] = halves.each_ref().map(|words| bytemuck::cast_slice::<_, u32>(words));
            for ((steps, &low), &high) in steps.iter_mut().zip(low).zip(high) {
                *steps = u64::from(low) | u64::from(high) << 32;
            }
        }
    }
}
