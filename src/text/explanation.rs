//! What matters, as a table.

use dacd_study::{Explanation, Measures};

use super::Column::{Number, Text};
use super::lists::optional;
use super::{alike, table};

/// The longest bar of an importance, in characters.
const BAR: f64 = 20.0;

pub fn explanation(explanation: &Explanation) -> String {
    let mut ranked: Vec<_> = explanation.importance.iter().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(a.1));
    let greatest = ranked.first().map_or(0.0, |(_, importance)| **importance);
    let number = alike(greatest);
    let row = |(name, &importance): (&String, &f64)| {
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
    table(&columns, ranked.into_iter().map(row)) + &trust + &disagreements.collect::<String>()
}
