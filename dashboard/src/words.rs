//! A study's results in words.

use dacd_protocol::{Stage, Summary};
use dacd_study::{Confirmation, Estimate, Value, counted, readable};

/// Characters of a failure's cause that a table shows.
const CAUSE: usize = 160;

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
        (Some(found), _) if !summary.provisional && found.difference.is_some() => found.advice(),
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
        let runs = counted(estimate.n, "run", "runs");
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
            true => format!("every run of {name} failed ({})", counted(arm.n, "run", "runs")),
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
    let more = confirmation.to_decide().map(|sentence| format!(" {sentence}")).unwrap_or_default();
    format!(
        "On fresh seeds the policy scores {steered} and the static values {fixed}, so the policy's lead is {lead} {}.{more}",
        sureness(&Estimate { n: incumbent.n + policy.n, ..difference }, *level)
    )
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
    use dacd_study::{Verdict, Winner};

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
}
