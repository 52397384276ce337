//! Choosing the inputs that a parameter's forest reads, by its error on held-out runs.

use dacd_models::Validation;

use super::inputs::PROGRESS;
use super::transitions::Transitions;

/// Where runs end by themselves, progress seldom does more than stand in for the real state. It must
/// then explain the squared errors of this many steps, to be used.
const PROGRESS_PRICE: f64 = 50.0;
/// Among more inputs than this, trees often miss a pair that matters only together.
const FEW_INPUTS: usize = 4;
/// With more states than this, they find it.
const FEW_STATES: usize = 10_000;
/// Otherwise sets are also built up from progress: this many times, from this many of the most important.
const ADDITIONS: usize = 3;
const CANDIDATES: usize = 12;

pub(super) struct Selected {
    pub features: Vec<usize>,
    pub validation: Validation,
    /// How many sets of inputs it was the best of.
    pub rivals: usize,
}

struct Contest<'a, F> {
    data: &'a Transitions,
    validate: F,
    best: Option<(f64, Vec<usize>, Validation)>,
    /// Each set with its cost and its inputs' importances.
    tried: Vec<(Vec<usize>, f64, Vec<f64>)>,
}

impl<F: FnMut(&[usize]) -> Validation> Contest<'_, F> {
    /// The cost of a set of inputs, and the same inputs with the most important first.
    fn enter(&mut self, mut features: Vec<usize>) -> (f64, Vec<usize>) {
        features.sort_unstable();
        let known = self.tried.iter().position(|(tried, ..)| *tried == features);
        if known.is_none() {
            let validation = (self.validate)(&features);
            let is_doubtful = !self.data.is_timed && features.contains(&PROGRESS);
            let price =
                if is_doubtful { PROGRESS_PRICE / self.data.steps.len() as f64 } else { 0.0 };
            let cost = validation.error * (1.0 + price);
            self.tried.push((features.clone(), cost, validation.importance.clone()));
            if self.best.as_ref().is_none_or(|(least, ..)| cost <= *least) {
                self.best = Some((cost, features.clone(), validation));
            }
        }
        let (_, cost, importance) = &self.tried[known.unwrap_or(self.tried.len() - 1)];
        features.sort_by(|&a, &b| importance[b].total_cmp(&importance[a]));
        (*cost, features)
    }
}

pub(super) fn select(data: &Transitions, validate: impl FnMut(&[usize]) -> Validation) -> Selected {
    let mut contest = Contest { data, validate, best: None, tried: Vec::new() };
    let (_, ranked) = contest.enter(data.features.clone());
    let mut kept = ranked.clone();
    while kept.len() > 1 {
        kept.truncate(kept.len() - (kept.len() / 3).max(1));
        kept = contest.enter(kept).1;
    }
    // Progress goes with most metrics, which blurs their importances.
    contest.enter(ranked.iter().copied().filter(|&feature| feature != PROGRESS).collect());
    let mut built = contest.enter(vec![PROGRESS]);
    for _ in 0..if ranked.len() > FEW_INPUTS && data.columns[0].len() <= FEW_STATES {
        ADDITIONS
    } else {
        0
    } {
        let additions = ranked.iter().take(CANDIDATES).filter(|feature| !built.1.contains(feature));
        let larger = additions.map(|&feature| contest.enter([&built.1[..], &[feature]].concat()));
        match larger.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some(larger) if larger.0 < built.0 => built = larger,
            _ => break,
        }
    }
    let (_, features, validation) = contest.best.expect("a set was entered");
    Selected { features, validation, rivals: contest.tried.len() }
}
