//! A study's results in words. The terminal shares the verdict.

use dacd_protocol::{Stage, Summary};
use dacd_study::{Confirmation, Estimate, Value, Verdict, Winner, readable};

/// Characters of a failure's cause that a table shows.
const CAUSE: usize = 160;

/// What a confirmation means, a line for each sentence.
pub fn verdict(confirmation: &Confirmation) -> String {
    if confirmation.difference.is_none() {
        return String::new();
    }
    let more = to_decide(confirmation).map(|sentence| sentence + "\n").unwrap_or_default();
    format!("Verdict: {}. {}\n{more}", confirmation.verdict, advice(confirmation))
}

/// Only a verdict of `better` is called a gain.
fn advice(confirmation: &Confirmation) -> &'static str {
    match (confirmation.verdict, confirmation.winner) {
        (Verdict::Better, _) => "The policy beat the static configuration. Use the policy.",
        (Verdict::Worse, _) => {
            "The policy did not beat the static configuration: it did worse. Use the static values."
        }
        (Verdict::Undecided, Winner::Static) => {
            "The policy did not beat the static configuration: it is behind, if perhaps by chance.\n\
             Use the static values."
        }
        (Verdict::Undecided, Winner::Dynamic) => {
            "The policy did not beat the static configuration: its lead may be luck.\n\
             It is still the better bet, so it is what gets deployed."
        }
    }
}

fn to_decide(confirmation: &Confirmation) -> Option<String> {
    Some(match confirmation.runs_to_decide? {
        runs @ ..=dacd_study::limits::RUNS => {
            format!(
                "A difference of this size would take about {runs} confirmation runs to decide."
            )
        }
        _ => "A difference of this size is too small for any study to decide.".into(),
    })
}

/// What to use, and then how good it is and how sure that is.
pub(crate) fn answer(summary: &Summary) -> [String; 2] {
    let Some(best) = &summary.best else {
        return match summary.provisional {
            true => ["No run is complete yet.", "The answer comes with the first that is."],
            false => ["No run worked.", "The overview lists the causes of failure."],
        }
        .map(String::from);
    };
    let advice = match (&summary.confirmation, summary.overview.phase) {
        (Some(found), _) if !summary.provisional && found.difference.is_some() => advice(found),
        _ if !summary.provisional => "Use the best static values.",
        (_, Stage::Search) => "The search is still on, so the best static values may change.",
        (_, Stage::Control) => "The best static values are found, and a policy is being learned.",
        _ => "The confirmation is still running.",
    };
    let estimated = || {
        let score = readable(best.score);
        format!(
            "A model expects the best static values to score {score}. Fresh seeds have not confirmed that."
        )
    };
    [advice.replace('\n', " "), summary.confirmation.as_ref().map_or_else(estimated, evidence)]
}

fn evidence(confirmation: &Confirmation) -> String {
    let Confirmation { incumbent, policy, difference, level, .. } = confirmation;
    let sureness = |estimate: &Estimate, level: f64| {
        let runs = counted(estimate.n, "run");
        let failed =
            (estimate.failed > 0).then(|| format!(", of which {} failed", estimate.failed));
        let interval = estimate.ci.map_or("too few runs for an interval".into(), |[low, high]| {
            format!("{}% interval {} to {}", readable(100.0 * level), readable(low), readable(high))
        });
        format!("({interval}; {runs}{})", failed.unwrap_or_default())
    };
    // The mean of such an arm is only what stands in for a failure.
    let is_void = |arm: &Estimate| arm.failed == arm.n;
    let arms = [("the policy", *policy), ("the static values", Some(*incumbent))];
    let arms = arms.into_iter().filter_map(|(name, arm)| Some((name, arm?)));
    if arms.clone().any(|(_, arm)| is_void(&arm)) {
        let told = arms.map(|(name, arm)| match is_void(&arm) {
            true => format!("every run of {name} failed ({})", counted(arm.n, "run")),
            false => format!("{name} scored {} {}", readable(arm.mean), sureness(&arm, 0.95)),
        });
        return format!("On fresh seeds {}.", told.collect::<Vec<_>>().join(", and "));
    }
    let fixed = readable(incumbent.mean);
    let Some((policy, difference)) = policy.zip(*difference) else {
        return format!(
            "On fresh seeds the static values score {fixed} {}.",
            sureness(incumbent, 0.95)
        );
    };
    let (steered, lead) = (readable(policy.mean), readable(difference.mean));
    let more = to_decide(confirmation).map(|sentence| format!(" {sentence}")).unwrap_or_default();
    format!(
        "On fresh seeds the policy scores {steered} and the static values {fixed}, so the policy's lead is {lead} {}.{more}",
        sureness(&Estimate { n: incumbent.n + policy.n, ..difference }, *level)
    )
}

/// A whole number with its thousands marked.
pub(crate) fn grouped(number: impl ToString) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

pub(crate) fn duration(seconds: f64) -> String {
    match seconds {
        ..90.0 => format!("{:.0} s", seconds.ceil()),
        ..5400.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.1} h", seconds / 3600.0),
        _ => format!("{:.0} days", seconds / 86_400.0),
    }
}

/// A value as text for a page, which needs no escapes.
pub(crate) fn shown(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

pub(crate) fn listed(values: &[Value]) -> String {
    format!("[{}]", values.iter().map(shown).collect::<Vec<_>>().join(", "))
}

/// A traceback's last line names the error.
pub(crate) fn gist(cause: &str) -> &str {
    let line = cause.trim_end().lines().last().unwrap_or_default();
    line.char_indices().nth(CAUSE).map_or(line, |(end, _)| &line[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_arm_whose_runs_all_failed_is_given_no_score() {
        let void = Estimate { mean: -7.5, ci: None, n: 3, failed: 3 };
        let real = Estimate { mean: 0.25, failed: 0, ..void };
        for (incumbent, policy) in [(void, None), (void, Some(real)), (real, Some(void))] {
            let text = evidence(&Confirmation {
                incumbent,
                policy,
                difference: policy,
                level: 0.95,
                verdict: Verdict::Undecided,
                winner: Winner::Static,
                runs_to_decide: None,
                iqm: false,
            });
            assert!(text.contains("failed (3 runs)") && !text.contains("7.5"), "{text}");
            assert_eq!(text.contains("0.25"), policy.is_some(), "{text}");
        }
    }

    #[test]
    fn every_verdict_but_better_says_that_the_policy_did_not_win() {
        let estimate = Estimate { mean: 0.1, ci: Some([-0.1, 0.3]), n: 9, failed: 0 };
        for (verdict_, winner, lost) in [
            (Verdict::Better, Winner::Dynamic, false),
            (Verdict::Undecided, Winner::Dynamic, true),
            (Verdict::Undecided, Winner::Static, true),
            (Verdict::Worse, Winner::Static, true),
        ] {
            let text = verdict(&Confirmation {
                incumbent: estimate,
                policy: Some(estimate),
                difference: Some(estimate),
                level: 0.95,
                verdict: verdict_,
                winner,
                runs_to_decide: None,
                iqm: false,
            });
            assert_eq!(text.contains("did not beat the static configuration"), lost, "{text}");
        }
    }
}
