//! What matters, as a table.

use dacd_search::explain::Pair;
use dacd_study::{Explanation, Measures, counted};

use super::Column::{Number, Text};
use super::lists::optional;
use super::{alike, table};
use crate::Explained;

/// The longest bar of an importance, in characters.
const BAR: f64 = 20.0;

/// The table, then what the best runs show, what to read with care, and where the figures are.
pub fn explained(Explained { studies, examination, files }: &Explained) -> String {
    let mut lines = vec![explanation(&examination.explanation)];
    if studies.len() > 1 {
        lines.push(format!("It pools {}, each moved to their mean score.", studies.join(", ")));
    }
    if let Some(filter) = examination.filter().filter(|_| examination.best_runs > 0) {
        let runs = counted(examination.best_runs, "run has", "runs have");
        let pairs = examination.best.strongest.iter().filter(|pair| pair.significant);
        let pair = |Pair { names: [a, b], correlation, .. }: &Pair| {
            format!("{a} with {b} ({correlation:+.2})")
        };
        let pairs: Vec<_> = pairs.map(pair).collect();
        lines.push(match &pairs[..] {
            [] => format!("{runs} a {filter}. Among them no pair correlates beyond chance."),
            _ => format!("{runs} a {filter}. Among them these correlate: {}.", pairs.join("; ")),
        });
    }
    lines.extend(examination.caveats.iter().map(|caveat| format!("{caveat}.")));
    if let Some(data) = files.first() {
        let figures = counted(files.len() / 2, "figure", "figures");
        lines.push(format!("Wrote {}, and beside it {figures} as SVG and PNG.", data.display()));
    }
    lines.join("\n")
}

pub fn explanation(explanation: &Explanation) -> String {
    let ranked = explanation.ranked();
    let greatest = ranked.first().map_or(0.0, |(_, importance)| *importance);
    let number = alike(greatest);
    let row = |(name, importance): (&String, f64)| {
        let Measures { ci, fanova, correlation } = explanation.measures[name];
        vec![
            name.clone(),
            number(importance),
            ci.map(|[low, high]| format!("{} to {}", number(low), number(high)))
                .unwrap_or_default(),
            format!("{:.0}%", 100.0 * fanova),
            correlation.map(|r| format!("{r:+.2}")).unwrap_or_default(),
            "█".repeat((BAR * importance / greatest).round() as usize),
        ]
    };
    let trust = match &explanation.reason {
        Some(reason) => format!("Not reliable: {reason}."),
        None => format!(
            "A forest fitted to {} search runs explains {:.0}% of held-out variance (test MSE {}).",
            explanation.runs,
            100.0 * explanation.test_r2.unwrap_or_default(),
            optional(explanation.test_mse),
        ),
    };
    let columns = [
        Text("parameter"),
        Number("mean |SHAP|"),
        Number("95% interval"),
        Number("fANOVA"),
        Number("correlation"),
        Text(""),
    ];
    let disagreements = explanation.disagreements.iter().map(|sentence| format!("\n{sentence}."));
    table(&columns, ranked.into_iter().map(row))
        + &trust
        + &disagreements.collect::<String>()
        + &early(&explanation.early)
}

fn early(points: &[dacd_study::Early]) -> String {
    let each =
        points.iter().map(|at| format!("{:+.2} at {:.0}%", at.correlation, 100.0 * at.progress));
    let verdict = match points.iter().find(|at| at.predictive) {
        _ if points.is_empty() => return String::new(),
        Some(at) => format!("Poor runs can be told from step {} on", at.step),
        None => "That is too little to stop runs early by".into(),
    };
    format!(
        "\nEarly scores' rank correlation with final ones: {} of a run. {verdict}.",
        each.collect::<Vec<_>>().join(", ")
    )
}
