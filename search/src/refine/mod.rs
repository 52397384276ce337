//! The refinement rules: where a parameter's SHAP values are high, its bounds should be.

mod choices;
mod numbers;

use std::cell::LazyCell;

use dacd_models::Random;
use dacd_models::stats::{self, Student};
use dacd_study::{Action, Config, History, Parameter, Part, Proposal, Value};

use crate::explain::analysis::{Row, analyse};
use crate::incumbent::incumbent_config;

/// Runs needed on each side of a cut.
const RUNS_PER_SIDE: usize = 5;
/// Standard errors by which runs in the good region must lead: for a parameter with at least half
/// the greatest importance, with at least a tenth, and for any other. The region is picked from the
/// same runs, for every parameter, several times in a study, and a sampler moves idle parameters
/// along with the rest.
const SIGNIFICANCE: [f64; 3] = [2.3, 3.3, 7.0];
/// A parameter has no effect if its importance is below this share of the greatest.
const NO_EFFECT: f64 = 0.2;
/// Workers wait for a refinement, so past this many runs it goes by their weights alone.
const MOST_TO_FILL: usize = 300;
const TOO_FEW: &str = "too few runs lie outside the best region to judge it";

/// One range that can move, with what is known of it.
struct Subject<'a> {
    name: &'a str,
    parameter: &'a Parameter,
    part: Part,
    /// Its index among the SHAP values.
    player: usize,
    /// Its importance, as a share of the greatest.
    weight: f64,
    /// The incumbent, which is fitted only if something is to move.
    best: &'a dyn Fn() -> Option<Config>,
}

impl Subject<'_> {
    fn is_idle(&self) -> bool {
        self.weight < NO_EFFECT
    }

    /// A configuration's place on its axis.
    fn number(&self, config: &Config) -> Option<f64> {
        let value = config.get(self.name)?;
        match self.part {
            Part::Value => self.parameter.number(value),
            Part::Length => Some(value.as_list()?.len() as f64),
        }
    }

    /// How much better the runs `inside` score than those `outside`, or why that is not believed.
    fn lead(&self, inside: &[&Row], outside: &[&Row]) -> Result<Student, &'static str> {
        if inside.len().min(outside.len()) < RUNS_PER_SIDE {
            return Err(TOO_FEW);
        }
        let compare = |measure: &dyn Fn(&Row) -> f64| {
            let side = |rows: &[&Row]| rows.iter().map(|row| measure(row)).collect::<Vec<_>>();
            Student::difference(&side(inside), &side(outside)).expect("both sides have runs")
        };
        // What is left of a score once a forest that never saw it has explained the other parameters.
        let lead = compare(&|row| row.residual + row.shap[row.fold][self.player]);
        // Sampling piles runs up by itself, so the test is the share of good runs, not their number.
        let gains: Vec<f64> = inside.iter().chain(outside).map(|row| row.gain).collect();
        let top_quarter = stats::quantile(&stats::sorted(&gains), 0.75);
        let tier = usize::from(self.weight < 0.5) + usize::from(self.weight < 0.1);
        if lead.statistic() < SIGNIFICANCE[tier] {
            Err("no region beats the rest by more than the noise")
        } else if (0..inside[0].shap.len())
            .any(|f| compare(&|r| r.shap[f][self.player]).mean <= 0.0)
        {
            Err("forests fitted to different runs disagree")
        } else if compare(&|row| f64::from(row.gain >= top_quarter)).mean < 0.0 {
            Err("the best runs are not where the SHAP values are highest")
        } else {
            Ok(lead)
        }
    }
}

/// The evidence for a move, in a sentence.
fn evidence(runs: &str, lead: Student) -> String {
    let (by, errors) = (dacd_study::readable(lead.mean), lead.statistic().min(999.0));
    format!("runs {runs} score {by} better than the rest ({errors:.0} standard errors)")
}

struct Ruling {
    action: Action,
    to: Option<Vec<Value>>,
    reason: String,
}

impl Ruling {
    fn keep(reason: impl Into<String>) -> Self {
        Self { action: Action::Keep, to: None, reason: reason.into() }
    }
}

/// A proposal for every parameter, and one more for each list's length. None cuts off the incumbent
/// or passes a limit.
pub fn refine(history: &History, random: &mut Random) -> Vec<Proposal> {
    let parameters = history.space.parameters();
    // A list's second column is its length, which here is a player of its own.
    let (mut owners, mut lengths) = (history.space.owners(), Vec::new());
    for (index, _) in parameters.values().enumerate().filter(|(_, p)| p.lengths().is_some()) {
        let column = owners.iter().rposition(|&owner| owner == index).expect("a list has columns");
        owners[column] = parameters.len() + lengths.len();
        lengths.push(index);
    }
    let analysis = analyse(history, &owners, MOST_TO_FILL, random);
    let importance = |player| {
        stats::weighted_mean(analysis.rows.iter().map(|row| (row.effect(player).abs(), row.weight)))
    };
    let importance: Vec<f64> = (0..parameters.len() + lengths.len()).map(importance).collect();
    let greatest = importance.iter().copied().fold(0.0, f64::max);
    let best = LazyCell::new(|| incumbent_config(history, random));
    let mut proposals = Vec::new();
    for (index, (name, parameter)) in parameters.iter().enumerate() {
        for (part, from) in parameter.ranges() {
            let own =
                lengths.iter().position(|&list| list == index).filter(|_| part == Part::Length);
            let player = own.map_or(index, |own| parameters.len() + own);
            let weight = importance[player] / greatest;
            let subject =
                Subject { name, parameter, part, player, weight, best: &|| (*best).clone() };
            let scales =
                if part == Part::Length { parameter.lengths() } else { parameter.scales() };
            let Ruling { action, to, reason } = match (&analysis.explanation.reason, scales) {
                (Some(reason), _) => Ruling::keep(format!("not reliable: {reason}")),
                (None, Some(scales)) => numbers::rule(&subject, scales, &analysis.rows),
                (None, None) => choices::rule(&subject, &analysis.rows),
            };
            let to = to.unwrap_or_else(|| from.clone());
            proposals.push(Proposal { parameter: name.clone(), part, action, from, to, reason });
        }
    }
    proposals
}
