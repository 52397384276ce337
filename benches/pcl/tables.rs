//! The results as Markdown tables, with 95% percentile bootstrap intervals.

use dacd_models::{Random, stats};

use crate::trial::Trial;

/// One arm's test scores on one task, for each tuning seed.
type Scores<'a> = Vec<&'a [f64]>;

/// Draws the test runs again, and with `studies` the tuning seeds too.
fn resample(scores: &Scores, studies: bool, random: &mut Random) -> Vec<f64> {
    stats::resample_groups(scores, studies, random).concat()
}

fn interval(statistic: impl FnMut(&mut Random) -> f64) -> String {
    let [low, high] = stats::bootstrap(statistic);
    format!("{low:.3} to {high:.3}")
}

pub fn print(results: &[(Trial, Vec<f64>)]) {
    let same =
        |a: &(Trial, _), b: &(Trial, _)| (a.0.task, a.0.entry.name) == (b.0.task, b.0.entry.name);
    let arms: Vec<(Trial, Scores)> = results
        .chunk_by(same)
        .map(|arm| (arm[0].0, arm.iter().map(|(_, scores)| &scores[..]).collect()))
        .collect();
    println!("| Task | Arm | Mean | IQM | Mean by tuning seed |\n|---|---|---|---|---|");
    for (Trial { task, entry, .. }, scores) in &arms {
        let [mean, iqm] = [stats::mean, stats::iqm].map(|statistic| {
            format!(
                "{:.3} ({})",
                statistic(&scores.concat()),
                interval(|random| statistic(&resample(scores, false, random)))
            )
        });
        let each: Vec<_> =
            scores.iter().map(|study| format!("{:.2}", stats::mean(study))).collect();
        println!("| `{task}` | {} | {mean} | {iqm} | {} |", entry.name, each.join(", "));
    }
    println!(
        "\n| Task | Arm | Against | Ahead by | Over test seeds | Over tuning seeds too |\n|---|---|---|---|---|---|"
    );
    for (ours, theirs) in arms.iter().flat_map(|ours| arms.iter().map(move |theirs| (ours, theirs)))
    {
        let names = (ours.0.entry.name, theirs.0.entry.name);
        if ours.0.task == theirs.0.task
            && matches!(
                names,
                ("dacd", "static" | "annealed")
                    | ("headroom", "static")
                    | ("wide-dacd" | "wide-headroom", "wide-static")
            )
        {
            let [test, tuning] = [false, true].map(|studies| {
                interval(|random| {
                    stats::mean(&resample(&ours.1, studies, random))
                        - stats::mean(&resample(&theirs.1, studies, random))
                })
            });
            let lead = stats::mean(&ours.1.concat()) - stats::mean(&theirs.1.concat());
            println!(
                "| `{}` | {} | {} | {lead:.3} | {test} | {tuning} |",
                ours.0.task, names.0, names.1
            );
        }
    }
}
