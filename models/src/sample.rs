//! A few points that go down a tree together, as the bits of one word.

use crate::forest::Node;

/// A set of the sample's points.
pub(crate) type Points = u128;

/// The places of a set's points in the sample.
pub(crate) fn members(points: Points) -> impl Iterator<Item = usize> {
    let sets = std::iter::successors(Some(points), |set| Some(set & set.wrapping_sub(1)));
    sets.take_while(|&set| set != 0).map(|set| set.trailing_zeros() as usize)
}

/// At most `most` indices below `count`, evenly spaced.
pub fn evenly(count: usize, most: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
    let taken = count.min(most);
    (0..taken).map(move |index| index * count / taken)
}

/// Up to 128 evenly spaced points.
#[derive(Debug)]
pub(crate) struct Sample<'a>(&'a [Vec<f64>], Vec<usize>);

impl<'a> Sample<'a> {
    pub fn of(points: &'a [Vec<f64>]) -> Self {
        Self(points, evenly(points.len(), Points::BITS as usize).collect())
    }

    pub fn len(&self) -> usize {
        self.1.len()
    }

    /// Those whose index among all the points passes a test.
    pub fn among(&self, test: impl Fn(usize) -> bool) -> Points {
        self.1.iter().rev().fold(0, |set, &index| set << 1 | Points::from(test(index)))
    }

    pub fn all(&self) -> Points {
        self.among(|_| true)
    }

    /// Those that a node's split sends left; none for a leaf.
    pub fn left_of(&self, node: &Node) -> Points {
        if node.right == 0 { 0 } else { self.among(|i| self.0[i][node.column] <= node.threshold) }
    }
}
