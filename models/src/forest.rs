//! A random forest of regression trees, each grown by least squares on a bootstrap sample.

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::Random;

/// No path is longer, which bounds the degree of TreeSHAP's polynomials.
pub(crate) const MAX_DEPTH: usize = 32;
/// Rows in the smallest leaf. Scores are noisy, so a leaf of one would only memorise a seed.
const LEAF_ROWS: f64 = 3.0;
/// Leaves in the largest tree: on long histories leaves grow, and trees do not.
const MAX_LEAVES: f64 = 256.0;
/// Draws in the largest bootstrap sample. On long histories the trees share the rows out.
const MAX_DRAWS: usize = 2048;

/// A node. Trees list them in pre-order, so a left child directly follows its parent.
#[derive(Debug, Clone, Copy)]
pub struct Node {
    /// The column it splits on.
    pub column: usize,
    /// Points at or below this go left.
    pub threshold: f64,
    /// The index of its right child; 0 in a leaf.
    pub right: usize,
    /// The mean target of its rows.
    pub value: f64,
    /// The bootstrap draws that reach it, each as many as its row counts.
    pub cover: f64,
}

/// One regression tree.
#[derive(Debug, Clone)]
pub struct Tree {
    /// Its nodes, in pre-order.
    pub nodes: Vec<Node>,
}

impl Tree {
    /// The prediction at a point.
    pub fn predict(&self, point: &[f64]) -> f64 {
        let mut index = 0;
        while let node @ Node { right: 1.., .. } = &self.nodes[index] {
            index = if point[node.column] <= node.threshold { index + 1 } else { node.right };
        }
        self.nodes[index].value
    }
}

/// Trees whose mean is the prediction.
#[derive(Debug, Clone)]
pub struct Forest {
    /// The trees.
    pub trees: Vec<Tree>,
}

impl Forest {
    /// Grows `trees` trees on at least one point.
    pub fn fit(points: &[Vec<f64>], targets: &[f64], trees: usize, random: &mut Random) -> Self {
        Self::fit_counted(points, targets, &vec![1.0; points.len()], trees, random)
    }

    /// The same where each row counts as so many: in the squared error, and towards a leaf's size.
    pub fn fit_counted(
        points: &[Vec<f64>],
        targets: &[f64],
        counts: &[f64],
        trees: usize,
        random: &mut Random,
    ) -> Self {
        let grown = bootstrap(points, targets, counts, random);
        Self { trees: grown.take(trees).map(|(tree, _)| tree).collect() }
    }

    /// For each point, the prediction of those of `trees` trees that did not see it.
    pub fn out_of_bag(
        points: &[Vec<f64>],
        targets: &[f64],
        trees: usize,
        random: &mut Random,
    ) -> Vec<f64> {
        // The overall mean stands in for a row that every tree drew.
        let mut unseen = vec![(crate::stats::mean(targets) * 1e-9, 1e-9); points.len()];
        let counts = vec![1.0; points.len()];
        for (tree, weights) in bootstrap(points, targets, &counts, random).take(trees) {
            for row in (0..points.len()).filter(|&row| weights[row] == 0.0) {
                unseen[row] = (unseen[row].0 + tree.predict(&points[row]), unseen[row].1 + 1.0);
            }
        }
        unseen.iter().map(|(sum, count)| sum / count).collect()
    }

    /// The prediction at a point.
    pub fn predict(&self, point: &[f64]) -> f64 {
        self.trees.iter().map(|tree| tree.predict(point)).sum::<f64>() / self.trees.len() as f64
    }

    /// The prediction when nothing is known of the point.
    pub fn base(&self) -> f64 {
        self.trees.iter().map(|tree| tree.nodes[0].value).sum::<f64>() / self.trees.len() as f64
    }
}

/// Trees without end, each with the weight that its sample gave every row.
fn bootstrap(
    points: &[Vec<f64>],
    targets: &[f64],
    counts: &[f64],
    random: &mut Random,
) -> impl Iterator<Item = (Tree, Vec<f64>)> {
    let rows = points.len();
    let columns: Vec<Vec<f64>> =
        (0..points[0].len()).map(|c| points.iter().map(|point| point[c]).collect()).collect();
    let by_value = |column: &Vec<f64>| {
        let mut order: Vec<u32> = (0..rows as u32).collect();
        order.sort_by(|&a, &b| column[a as usize].total_cmp(&column[b as usize]));
        order
    };
    let orders: Vec<_> = columns.iter().map(by_value).collect();
    std::iter::repeat_with(move || {
        let mut weights = vec![0.0; rows];
        let draws = (0..rows.min(MAX_DRAWS)).map(|_| random.random_range(0..rows));
        draws.for_each(|row| weights[row] += counts[row]);
        (Grower::new(&columns, targets, &orders, [counts, &weights], random).finish(), weights)
    })
}

/// Grows one tree. A node's rows are one range of every column's order, and splits keep those
/// orders, so nothing is sorted twice.
struct Grower<'a> {
    columns: &'a [Vec<f64>],
    targets: &'a [f64],
    counts: &'a [f64],
    /// Each row's count, times how often it was drawn.
    weights: &'a [f64],
    orders: Vec<Vec<u32>>,
    /// The order in which columns are tried, shuffled so that ties favour none.
    turns: Vec<usize>,
    leaf_rows: f64,
    spare: Vec<u32>,
    nodes: Vec<Node>,
}

impl<'a> Grower<'a> {
    fn new(
        columns: &'a [Vec<f64>],
        targets: &'a [f64],
        orders: &[Vec<u32>],
        [counts, weights]: [&'a [f64]; 2],
        random: &mut Random,
    ) -> Self {
        let drawn = |order: &Vec<u32>| -> Vec<u32> {
            let (mut drawn, mut count) = (vec![0; order.len().min(MAX_DRAWS) + 1], 0);
            for &row in order {
                drawn[count] = row;
                count += usize::from(weights[row as usize] > 0.0);
            }
            drawn.truncate(count);
            drawn
        };
        let orders: Vec<_> = orders.iter().map(drawn).collect();
        let mut turns: Vec<_> = (0..columns.len()).collect();
        turns.shuffle(random);
        let rows = orders[0].len();
        let count: f64 = orders[0].iter().map(|&row| counts[row as usize]).sum();
        let leaf_rows = LEAF_ROWS.max((count / MAX_LEAVES).floor());
        let (spare, nodes) = (vec![0; rows], Vec::new());
        Self { columns, targets, counts, weights, orders, turns, leaf_rows, spare, nodes }
    }

    fn finish(mut self) -> Tree {
        self.grow(0, self.orders[0].len(), 0);
        Tree { nodes: self.nodes }
    }

    fn grow(&mut self, start: usize, end: usize, depth: usize) {
        let rows = self.orders[0][start..end].iter().map(|&row| row as usize);
        let cover: f64 = rows.clone().map(|row| self.weights[row]).sum();
        let value = rows.clone().map(|r| self.weights[r] * self.targets[r]).sum::<f64>() / cover;
        let first = self.targets[self.orders[0][start] as usize];
        let varies = rows.clone().any(|row| self.targets[row] != first);
        let index = self.nodes.len();
        self.nodes.push(Node { column: 0, threshold: 0.0, right: 0, value, cover });
        let count: f64 = rows.map(|row| self.counts[row]).sum();
        if !varies || depth == MAX_DEPTH || count < 2.0 * self.leaf_rows {
            return;
        }
        let Some((column, middle)) = self.best_split(start, end, value, cover) else { return };
        let values = &self.columns[column];
        let [below, above] = [middle - 1, middle].map(|i| values[self.orders[column][i] as usize]);
        let threshold = below.midpoint(above).min(above.next_down());
        for order in &mut self.orders {
            let (mut left, mut right) = (start, 0);
            for position in start..end {
                // Writing to both sides spares a branch that cannot be predicted.
                let row = order[position];
                let goes_left = values[row as usize] <= threshold;
                (order[left], self.spare[right]) = (row, row);
                left += usize::from(goes_left);
                right += usize::from(!goes_left);
            }
            order[left..end].copy_from_slice(&self.spare[..right]);
        }
        self.grow(start, middle, depth + 1);
        self.nodes[index] = Node { column, threshold, right: self.nodes.len(), value, cover };
        self.grow(middle, end, depth + 1);
    }

    /// How many of these rows it takes to fill a leaf.
    fn leaf<'r>(&self, mut rows: impl Iterator<Item = &'r u32>) -> Option<usize> {
        let mut count = 0.0;
        let last = rows.position(|&row| {
            count += self.counts[row as usize];
            count >= self.leaf_rows
        });
        Some(last? + 1)
    }

    /// The column, and the position in its order, whose split removes the most squared error.
    fn best_split(
        &self,
        start: usize,
        end: usize,
        mean: f64,
        cover: f64,
    ) -> Option<(usize, usize)> {
        let (mut best, mut best_gain) = (None, 0.0);
        for &column in &self.turns {
            let (order, values) = (&self.orders[column], &self.columns[column]);
            let Some(from) = self.leaf(order[start..end].iter()) else { continue };
            let Some(to) = self.leaf(order[start..end].iter().rev()) else { continue };
            let (mut weight, mut sum) = (0.0, 0.0);
            for position in start..end - to {
                let row = order[position] as usize;
                weight += self.weights[row];
                sum += self.weights[row] * (self.targets[row] - mean);
                let balance = weight * (cover - weight);
                if sum * sum > best_gain * balance
                    && position + 1 >= start + from
                    && values[row] < values[order[position + 1] as usize]
                {
                    (best, best_gain) = (Some((column, position + 1)), sum * sum / balance);
                }
            }
        }
        best
    }
}
