//! Every analysis of a history, as data.

use std::collections::BTreeMap;

use dacd_models::{Random, stats};
use dacd_study::{Direction, Explanation, History, Invalid, Outcome, counted, readable, require};
use serde::Serialize;

use super::analysis::{Analysis, MIN_RUNS, has_score};
use super::effects::{Effects, Partial, Surface};
use super::histogram::{Histogram, best_quarter, histogram};
use super::pearson::{Correlations, correlations};
use super::table::{Column, Dimension};
use super::trust::{assess, correlation};

/// Surfaces for pairs that correlate among the best runs, and then for pairs that interact.
const SURFACES: usize = 6;
/// A parameter with more choices gets a surface only when asked, since it could not be read.
const MOST_CHOICES: usize = 32;

/// What to look at.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    /// The best runs are those that score this or better; by default the best quarter.
    pub above: Option<f64>,
    /// More pairs to make surfaces of, by the names of parameters or of dimensions.
    pub pairs: Vec<[String; 2]>,
}

/// All that a history's search runs show. Scores and effects are in the user's direction, so in a
/// minimised study a good value has a negative SHAP value. As in [`History::outcomes`], a
/// catastrophic score counts as the worst ordinary one, and a failed run as a little worse.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Examination {
    /// The importances, and whether the forests can be believed.
    #[serde(flatten)]
    pub explanation: Explanation,
    /// Which way scores are better.
    pub direction: Direction,
    /// The best runs are those that score this or better.
    pub threshold: Option<f64>,
    /// How many they are.
    pub best_runs: usize,
    /// What else to read with care, in sentences.
    pub caveats: Vec<String>,
    /// Each dimension that varied, the most important first.
    pub profiles: Vec<Profile>,
    /// Correlations over all runs.
    pub all: Correlations,
    /// Correlations over the best runs.
    pub best: Correlations,
    /// The scores of up to 1,000 runs from all over the history: the sample.
    pub scores: Vec<f64>,
    /// For each of the sample, the prediction of the forest that never saw it.
    pub predictions: Vec<f64>,
    /// Each parameter's SHAP value in each of the sample.
    pub shap: BTreeMap<String, Vec<f64>>,
    /// Mean absolute SHAP interaction values, the most important parameter first. The diagonal
    /// holds what each does alone.
    pub interactions: Matrix,
    /// Surfaces for the pairs asked for and for the strongest.
    pub surfaces: Vec<Surface>,
}

/// All about one dimension.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Profile {
    /// What it is.
    #[serde(flatten)]
    pub dimension: Dimension,
    /// Where the best runs lie.
    pub histogram: Histogram,
    /// Its correlation with the score.
    pub correlation: Option<f64>,
    /// Its value in each of the sample's runs that has it; for a list's widths, their mean.
    pub values: Vec<Option<f64>>,
    /// The dimension that it interacts with most.
    pub partner: Option<String>,
    /// The score along it.
    pub partial: Option<Partial>,
}

/// A number for each pair of some named things.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Matrix {
    /// The names of its rows, and of its columns.
    pub names: Vec<String>,
    /// Its rows.
    pub values: Vec<Vec<Option<f64>>>,
}

impl Examination {
    /// A dimension's profile.
    pub fn profile(&self, name: &str) -> Option<&Profile> {
        self.profiles.iter().find(|profile| profile.dimension.name == name)
    }

    /// The best runs' scores in words, such as "score ≥ 0.8".
    pub fn filter(&self) -> Option<String> {
        let sign = if self.direction == Direction::Maximize { '≥' } else { '≤' };
        Some(format!("score {sign} {}", readable(self.threshold?)))
    }
}

/// Runs every analysis. With the same random numbers its importances are those of
/// [`explain`](super::explain). It fails only on options that do not fit the history.
pub fn examine(
    history: &History,
    options: &Options,
    random: &mut Random,
) -> Result<Examination, Invalid> {
    require!(options.above.is_none_or(f64::is_finite), "above: give a finite score");
    let mut analysis = assess(history, random);
    let columns = std::mem::take(&mut analysis.columns);
    let Analysis { explanation, outcomes, rows, .. } = &analysis;
    let orient = |number| history.direction.orient(number);
    let by_importance =
        |a: &String, b: &String| explanation.importance[b].total_cmp(&explanation.importance[a]);
    let effects = Effects::new(&analysis, &history.space.owners(), history.direction);
    let mut lines: Vec<_> = columns.into_iter().map(|c| (effects.partial(&c), c)).collect();
    // Of a list's widths and length, that which moves the score more stands for the list.
    let swing = |line: &Option<Partial>| line.as_ref().map_or(0.0, |l| stats::variance(&l.score));
    lines.sort_by(|(p, a), (q, b)| {
        let [a, b] = [a, b].map(|column| &column.dimension.parameter);
        by_importance(a, b).then(a.cmp(b)).then(swing(q).total_cmp(&swing(p)))
    });
    let (partials, columns): (Vec<_>, Vec<_>) = lines.into_iter().unzip();
    let mut players: Vec<_> = explanation.importance.keys().enumerate().collect();
    players.sort_by(|a, b| by_importance(a.1, b.1));

    let least = options.above.map(orient).or_else(|| best_quarter(outcomes));
    let reaches = |gain| least.is_some_and(|least| gain >= least);
    let is_best: Vec<_> = outcomes.iter().map(|o| has_score(o) && reaches(o.gain)).collect();
    let (runs, best_runs): (Vec<_>, Vec<_>) =
        ((0..outcomes.len()).collect(), (0..outcomes.len()).filter(|&run| is_best[run]).collect());
    let all = correlations(&columns, &runs, None);
    let best = correlations(&columns, &best_runs, Some(&all.matrix));

    let profile = |(column, partial): (&Column, _)| Profile {
        dimension: column.dimension.clone(),
        histogram: histogram(column, outcomes, &is_best),
        correlation: correlation(column, outcomes, history.direction),
        values: rows.iter().map(|row| column.values[row.index]).collect(),
        partner: interacting(&effects, columns.iter().map(|other| [column, other]))
            .first()
            .map(|[_, other]| other.dimension.name.clone()),
        partial,
    };
    let shap = |&(player, name): &(usize, &String)| {
        (name.clone(), rows.iter().map(|row| orient(row.effect(player))).collect())
    };
    let strengths =
        |&(a, _): &(usize, _)| players.iter().map(|&(b, _)| effects.strength([a, b])).collect();
    Ok(Examination {
        surfaces: surfaces(&effects, &columns, &options.pairs, &best)?,
        explanation: explanation.clone(),
        direction: history.direction,
        threshold: least.map(orient),
        best_runs: best_runs.len(),
        caveats: caveats(history, &analysis, &columns, best_runs.len()),
        profiles: columns.iter().zip(partials).map(profile).collect(),
        all,
        best,
        scores: rows.iter().map(|row| orient(row.gain)).collect(),
        predictions: rows.iter().map(|row| orient(row.gain - row.residual)).collect(),
        shap: players.iter().map(shap).collect(),
        interactions: Matrix {
            names: players.iter().map(|(_, name)| name.to_string()).collect(),
            values: players.iter().map(strengths).collect(),
        },
    })
}

type Two<'a> = [&'a Column<'a>; 2];

/// Those of some pairs that interact, the strongest first.
fn interacting<'a>(effects: &Effects, pairs: impl Iterator<Item = Two<'a>>) -> Vec<Two<'a>> {
    let weigh = |[a, b]: Two<'a>| Some((effects.strength([a.player, b.player])?, [a, b]));
    let mut pairs: Vec<_> = pairs.filter(|[a, b]| a.player != b.player).filter_map(weigh).collect();
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    pairs.into_iter().filter(|(strength, _)| *strength > 0.0).map(|(_, pair)| pair).collect()
}

fn surfaces(
    effects: &Effects,
    columns: &[Column],
    asked: &[[String; 2]],
    best: &Correlations,
) -> Result<Vec<Surface>, Invalid> {
    let find = |name: &String| {
        let named = columns.iter().find(|column| column.dimension.name == *name);
        named.or(columns.iter().find(|column| column.dimension.parameter == *name)).ok_or_else(
            || {
                let names: Vec<_> = columns.iter().map(|c| c.dimension.name.as_str()).collect();
                let names = if names.is_empty() { "none".into() } else { names.join(", ") };
                Invalid(format!("pair: {name:?} is no parameter that varied (there are: {names})"))
            },
        )
    };
    let mut surfaces = Vec::new();
    for [a, b] in asked {
        let pair = [find(a)?, find(b)?];
        require!(!std::ptr::eq(pair[0], pair[1]), "pair: give two parameters, not {a:?} twice");
        let apart = || Invalid(format!("pair: no run has both {a:?} and {b:?}"));
        surfaces.push(effects.surface(pair, true).ok_or_else(apart)?);
    }
    let correlating = best
        .strongest
        .iter()
        .filter_map(|p| Some([find(&p.names[0]).ok()?, find(&p.names[1]).ok()?]));
    let all = (0..columns.len()).flat_map(|i| columns[..i].iter().map(move |a| [a, &columns[i]]));
    let mut seen = std::collections::HashSet::new();
    let strongest = correlating
        .chain(interacting(effects, all))
        .filter(|pair| pair.iter().all(|column| column.dimension.choices.len() <= MOST_CHOICES))
        .filter(|pair| seen.insert(pair.map(|column| &column.dimension.name)));
    surfaces.extend(strongest.filter_map(|pair| effects.surface(pair, false)).take(SURFACES));
    Ok(surfaces)
}

fn caveats(history: &History, analysis: &Analysis, columns: &[Column], best: usize) -> Vec<String> {
    let (outcomes, mut caveats) = (&analysis.outcomes, Vec::new());
    if best == 0 && !outcomes.is_empty() {
        caveats.push("No run reaches the threshold, so there are no best runs to show".into());
    } else if (1..MIN_RUNS).contains(&best) {
        caveats.push(format!(
            "With under {MIN_RUNS} best runs, their skews and correlations may be chance"
        ));
    }
    let failed = outcomes.iter().filter(|outcome| !has_score(outcome)).count();
    if failed > 0 {
        let runs = outcomes.len();
        caveats.push(format!(
            "{failed} of {runs} runs failed, and count as a little worse than the worst"
        ));
    }
    let is_false_start = history.false_starts();
    if let crashed @ 1.. = history.runs.iter().filter(|run| is_false_start(run)).count() {
        let runs = counted(crashed, "run", "runs");
        caveats.push(format!("Left out: {runs} that crashed before any had worked"));
    }
    let forecast = outcomes.iter().filter(|o| has_score(o) && o.run.result().is_none()).count();
    if forecast > 0 {
        let runs = outcomes.len();
        caveats.push(format!(
            "{forecast} of {runs} runs were stopped early, and their forecasts count as scores"
        ));
    }
    let is_moved = |o: &&Outcome| history.gain(o.run).is_some_and(|gain| gain != o.gain);
    if outcomes.iter().filter(is_moved).any(|outcome| outcome.run.instance.is_some()) {
        caveats.push(
            "Scores are levelled across instances, and the best runs' threshold applies to those"
                .into(),
        );
    }
    let plain = outcomes.iter().filter(|outcome| outcome.run.instance.is_none());
    let raised = plain.filter(|o| history.gain(o.run).is_some_and(|gain| gain < o.gain)).count();
    if raised > 0 {
        let runs = outcomes.len();
        caveats.push(format!(
            "{raised} of {runs} scores were catastrophic, and count as the worst ordinary one"
        ));
    }
    let is_crowded = |column: &&Column| {
        let places = stats::sorted(&column.places.iter().flatten().copied().collect::<Vec<_>>());
        let span = |share| stats::quantile(&places, 1.0 - share) - stats::quantile(&places, share);
        // The middle half of the runs lies within an eighth of the range.
        column.dimension.ordered && places.len() >= MIN_RUNS && 8.0 * span(0.25) < span(0.0)
    };
    let crowded: Vec<_> = columns.iter().filter(is_crowded).map(|c| &*c.dimension.name).collect();
    if !crowded.is_empty() {
        caveats.push(format!(
            "The search kept {} in a narrow range for most runs, so the ranking rests on the few that \
             lay elsewhere",
            crowded.join(", ")
        ));
    }
    let varied = |name: &str| columns.iter().any(|column| column.dimension.parameter == name);
    let names = history.space.parameters().keys().map(String::as_str);
    let constant: Vec<_> = names.filter(|name| !varied(name)).collect();
    if !constant.is_empty() && !columns.is_empty() {
        caveats.push(format!("Nothing is known of what never varied: {}", constant.join(", ")));
    }
    caveats
}
