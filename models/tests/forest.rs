//! The forest against known functions, and TreeSHAP against the definition of Shapley values.

use dacd_models::{
    Forest, Node, PartialDependence, Random, Sweep, Tree, main_effects, shap_interactions,
    shap_values, stats, stream,
};
use rand::RngExt;

fn cube(rows: usize, columns: usize, random: &mut Random) -> Vec<Vec<f64>> {
    (0..rows).map(|_| (0..columns).map(|_| random.random()).collect()).collect()
}

/// The tree's prediction when only the players in the bit set `known` are known.
fn expected(tree: &Tree, index: usize, point: &[f64], owners: &[usize], known: usize) -> f64 {
    let node = tree.nodes[index];
    let below = |child| expected(tree, child, point, owners, known);
    if node.right == 0 {
        node.value
    } else if known >> owners[node.column] & 1 == 1 {
        below(if point[node.column] <= node.threshold { index + 1 } else { node.right })
    } else {
        [index + 1, node.right].map(|c| tree.nodes[c].cover * below(c)).iter().sum::<f64>()
            / node.cover
    }
}

fn assert_matches_brute_force(forest: &Forest, point: &[f64], owners: &[usize]) {
    let players = owners.iter().max().unwrap() + 1;
    let worth = |known| {
        let trees = forest.trees.iter().map(|tree| expected(tree, 0, point, owners, known));
        stats::mean(&trees.collect::<Vec<_>>())
    };
    let worths: Vec<f64> = (0..1 << players).map(worth).collect();
    let factorials: Vec<f64> = (0..=players).map(|n| (1..=n).map(|k| k as f64).product()).collect();
    let factorial = |n: usize| factorials[n];
    let values = shap_values(forest, &[point.to_vec()], owners).remove(0);
    for (player, value) in values.iter().enumerate() {
        let mut shapley = 0.0;
        for others in (0..1usize << players).filter(|set| set >> player & 1 == 0) {
            let size = others.count_ones() as usize;
            let weight = factorial(size) * factorial(players - size - 1) / factorial(players);
            shapley += weight * (worths[others | 1 << player] - worths[others]);
        }
        assert!((value - shapley).abs() < 1e-10, "player {player}: {value} against {shapley}");
    }
    let matrix = shap_interactions(forest, &[point.to_vec()], owners).remove(0);
    for (i, row) in matrix.iter().enumerate() {
        assert!((row.iter().sum::<f64>() - values[i]).abs() < 1e-10);
        for (j, value) in row.iter().enumerate().take(i) {
            let (a, b, mut index) = (1 << i, 1 << j, 0.0);
            for set in (0..1usize << players).filter(|set| set & (a | b) == 0) {
                let size = set.count_ones() as usize;
                let weight =
                    factorial(size) * factorial(players - size - 2) / factorial(players - 1);
                index += weight
                    * (worths[set | a | b] - worths[set | a] - worths[set | b] + worths[set]);
            }
            assert!((value - index / 2.0).abs() < 1e-10 && *value == matrix[j][i], "{i} and {j}");
        }
    }
    assert!((forest.base() + values.iter().sum::<f64>() - forest.predict(point)).abs() < 1e-10);
}

#[test]
fn shap_values_and_interactions_equal_brute_force() {
    let layouts = [vec![0], vec![0, 1, 2], vec![0, 1, 1, 1, 2, 3, 3], (0..10).collect()];
    for (seed, owners) in layouts.iter().enumerate() {
        let mut random = stream(1, seed as u64);
        let points = cube(400, owners.len(), &mut random);
        let target = |p: &Vec<f64>| (5.0 * p[0]).sin() * p[p.len() - 1] + random.random::<f64>();
        let targets: Vec<f64> = points.iter().map(target).collect();
        let forest = Forest::fit(&points, &targets, 3, &mut random);
        for point in cube(4, owners.len(), &mut random) {
            assert_matches_brute_force(&forest, &point, owners);
        }
    }
}

#[test]
fn shap_values_stay_exact_when_one_path_meets_many_players() {
    for players in [8, 9, 16, 17] {
        // A chain: every split has a leaf on its left and the rest on its right.
        let node =
            |column, right, value, cover| Node { column, threshold: 0.3, right, value, cover };
        let mut nodes = Vec::new();
        for column in 0..players {
            nodes.push(node(column, 2 * column + 2, 0.0, (players - column + 1) as f64));
            nodes.push(node(0, 0, (column as f64).cos(), 1.0));
        }
        nodes.push(node(0, 0, 9.0, 1.0));
        let mut tree = Tree { nodes };
        let owners: Vec<_> = (0..players).collect();
        let point = cube(1, players, &mut stream(2, 0)).remove(0);
        tree.nodes[0].value = expected(&tree, 0, &point, &owners, 0);
        let forest = Forest { trees: vec![tree] };
        assert_matches_brute_force(&forest, &point, &owners);
    }
}

#[test]
fn the_forest_learns_a_function_through_noise() {
    let mut random = stream(3, 0);
    let truth = |p: &[f64]| 2.0 * p[0] + f64::from(p[1] > 0.5);
    let points = cube(500, 5, &mut random);
    let targets: Vec<_> = points.iter().map(|p| truth(p) + random.random::<f64>() - 0.5).collect();
    let forest = Forest::fit(&points, &targets, 50, &mut random);
    let fresh = cube(200, 5, &mut random);
    let errors: Vec<_> = fresh.iter().map(|p| (forest.predict(p) - truth(p)).powi(2)).collect();
    assert!(stats::mean(&errors) < 0.02, "the noise alone has variance 0.083");
}

#[test]
fn out_of_bag_predictions_know_nothing_of_their_own_noise() {
    let mut random = stream(4, 0);
    let points = cube(400, 3, &mut random);
    let noise: Vec<f64> = (0..400).map(|_| random.random()).collect();
    let unseen = Forest::out_of_bag(&points, &noise, 50, &mut random);
    let forest = Forest::fit(&points, &noise, 50, &mut random);
    let in_bag: Vec<_> = points.iter().map(|point| forest.predict(point)).collect();
    assert!(stats::correlation(&in_bag, &noise) > 0.6);
    assert!(stats::correlation(&unseen, &noise).abs() < 0.15);
}

#[test]
fn main_effects_match_the_definition_over_every_combination_of_values() {
    let mut random = stream(3, 0);
    let (points, owners) = (cube(300, 4, &mut random), [0, 1, 1, 2]);
    let targets: Vec<_> = points.iter().map(|p| p[0] * p[1] + (p[2] - p[3]).abs() + 5.0).collect();
    let forest = Forest::fit(&points, &targets, 1, &mut random);
    let (sample, count) = (&points[..9], 9usize);
    let choices = |cell: usize| [cell % count, cell / count % count, cell / count / count];
    let predict = |cell| {
        forest.predict(&[0, 1, 2, 3].map(|column| sample[choices(cell)[owners[column]]][column]))
    };
    let grid: Vec<f64> = (0..count.pow(3)).map(predict).collect();
    let variance = |values: &[f64]| stats::variance(values) * (1.0 - 1.0 / values.len() as f64);
    for (player, share) in main_effects(&forest, sample, &owners).into_iter().enumerate() {
        let given = |value| {
            let cells = (0..grid.len()).filter(|&cell| choices(cell)[player] == value);
            stats::mean(&cells.map(|cell| grid[cell]).collect::<Vec<_>>())
        };
        let expected = variance(&(0..count).map(given).collect::<Vec<_>>()) / variance(&grid);
        assert!(expected > 0.0 && (share - expected).abs() < 1e-9, "{share} {expected}");
    }
}

#[test]
fn a_point_is_explained_alike_alone_and_among_others() {
    let mut random = stream(5, 0);
    let (points, owners) = (cube(37, 3, &mut random), [0, 1, 2]);
    let targets: Vec<_> = points.iter().map(|p| p[0] * p[1] - p[2]).collect();
    let forest = Forest::fit(&points, &targets, 4, &mut random);
    let alone = points.chunks(1).flat_map(|point| shap_interactions(&forest, point, &owners));
    assert_eq!(shap_interactions(&forest, &points, &owners), alone.collect::<Vec<_>>());
}

#[test]
fn partial_dependence_is_the_mean_prediction_with_the_columns_overwritten() {
    let mut random = stream(6, 0);
    let points = cube(120, 5, &mut random);
    let targets: Vec<_> = points.iter().map(|p| p[0] * p[2] + (p[3] - p[4]).abs() + p[1]).collect();
    let forest = Forest::fit(&points, &targets, 5, &mut random);
    let one = Sweep { column: 0, settings: cube(7, 1, &mut random) };
    let two = Sweep { column: 2, settings: cube(5, 2, &mut random) };
    let partial = PartialDependence::new(&forest, &points);
    for sweeps in [[&one, &two], [&two, &Sweep::nothing()]] {
        let grid = partial.grid(sweeps, |index| index % 3 == 0);
        for (row, column) in (0..grid.len()).flat_map(|r| (0..grid[0].len()).map(move |c| (r, c))) {
            let predict = |point: &Vec<f64>| {
                let mut point = point.clone();
                for (sweep, setting) in sweeps.into_iter().zip([row, column]) {
                    let setting = &sweep.settings[setting];
                    point[sweep.column..][..setting.len()].copy_from_slice(setting);
                }
                forest.predict(&point)
            };
            let expected = stats::mean(&points.iter().step_by(3).map(predict).collect::<Vec<_>>());
            assert!((grid[row][column] - expected).abs() < 1e-12);
        }
    }
}
