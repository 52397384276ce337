//! A study's answer: what to use, how good it is, and how sure that is.

use std::collections::BTreeSet;

use dacd_client::{Stage, Summary};
use dacd_study::{Domain, Estimate, Parameter, Space, readable};

use super::Column::{Number, Prose, Text};
use super::{alike, bound_changes, cause_line, interventions, range, section, table};

pub fn summary(summary: &Summary) -> String {
    let study = &summary.overview;
    let mut facts = vec![format!("{} of {} runs finished", study.finished, study.budget)];
    facts.extend((study.failed > 0).then(|| format!("{} of them failed", study.failed)));
    facts.extend((study.running > 0).then(|| format!("{} running", study.running)));
    facts.extend(study.paused.then(|| "paused".into()));
    let stopped_early = study.phase == Stage::Done && study.finished < study.budget;
    facts.extend(stopped_early.then(|| "the rest were not needed".into()));
    let phase =
        if study.phase == Stage::Done { "done".into() } else { format!("{} phase", study.phase) };
    let heading =
        format!("{} ({}): {phase}, {}\n", study.name, summary.spec.direction, facts.join(", "));

    let mut sections = vec![heading, section("Best fixed values", &best(summary))];
    if summary.confirmation.is_some() {
        sections.push(section("On fresh seeds", &confirmation(summary)));
    }
    if let Some(cause) = &summary.last_failure {
        let advice = format!(
            "{}\n`dacd runs` lists them all, and with --json their whole causes.",
            cause_line(cause)
        );
        sections.push(section("The latest failure", &advice));
    }
    if !summary.bound_changes.is_empty() {
        sections.push(section("Bounds that moved", &bound_changes(&summary.bound_changes)));
    }
    if !summary.interventions.is_empty() {
        sections.push(section("Changed by hand", &interventions(&summary.interventions)));
    }
    sections.join("\n")
}

fn best(summary: &Summary) -> String {
    let best = summary.best.as_ref();
    let rows = summary.space.parameters().iter().map(|(name, parameter)| {
        let value = best.and_then(|best| best.config.get(name));
        vec![name.clone(), value.map(ToString::to_string).unwrap_or_default(), searched(parameter)]
    });
    let score = best.map_or(
        if summary.provisional { "No run is complete yet." } else { "No run worked." }.into(),
        |best| {
            let source =
                if best.confirmed { "measured on fresh seeds" } else { "a model's estimate" };
            let interval = best.ci.filter(|[low, high]| low < high).map(|ends| ends.map(readable));
            let interval = interval.map(|[low, high]| format!(", 95% interval {low} to {high}"));
            format!(
                "Expected score: {}{} ({source}).",
                readable(best.score),
                interval.unwrap_or_default()
            )
        },
    );
    table(&[Text("parameter"), Number("value"), Prose("searched in")], rows) + &score
}

/// A space, saying which of its parameters were `inferred`.
pub fn space(space: &Space, inferred: &BTreeSet<String>) -> String {
    let rows = space.parameters().iter().map(|(name, parameter)| {
        let kind = match parameter.scales() {
            None => "choice",
            Some((bounds, _)) if bounds.integer => "integer",
            Some(_) => "number",
        };
        let source = if inferred.contains(name) { "inferred" } else { "" };
        vec![name.clone(), kind.into(), searched(parameter), source.into()]
    });
    table(&[Text("parameter"), Text("type"), Prose("searched in"), Text("")], rows)
}

fn searched(parameter: &Parameter) -> String {
    let mut parts = vec![range(&parameter.range())];
    parts.extend(parameter.axis().log.then(|| "log scale".into()));
    if let Domain::List { length, .. } = parameter.domain {
        parts.push(format!("{} to {} elements", length.low, length.high));
    }
    parts.extend(parameter.axis().step.map(|step| format!("in steps of {}", readable(step.size))));
    parts
        .extend(parameter.when.iter().map(|(name, any)| format!("if {name} is in {}", range(any))));
    parts.extend(parameter.dynamic.then(|| "dynamic".into()));
    parts.join(", ")
}

pub fn confirmation(summary: &Summary) -> String {
    let Some(confirmation) = &summary.confirmation else {
        return "Nothing was confirmed: that takes a budget of at least 8 runs, and one that works.\n".into();
    };
    let row = |(arm, estimate): (&str, Option<Estimate>)| {
        let Estimate { mean, ci, n, .. } = estimate?;
        let width = ci.map(|[low, high]| high - low).filter(|width| *width > 1e-9 * mean.abs());
        let number = alike(width.map_or(mean, |width| 3.0 * width));
        let interval = ci.map_or("too few runs".into(), |[low, high]| {
            format!("{} to {}", number(low), number(high))
        });
        Some(vec![arm.into(), number(mean), interval, n.to_string()])
    };
    let arms = [
        ("static", Some(confirmation.incumbent)),
        ("dynamic", confirmation.policy),
        ("dynamic ahead by", confirmation.difference),
    ];
    let centre = if confirmation.iqm { "IQM" } else { "mean" };
    let columns = [Text(""), Number(centre), Number("95% interval"), Number("runs")];
    let mut text = table(&columns, arms.into_iter().filter_map(row));
    let instances = &summary.spec.instances;
    text += &match instances.values().filter(|instance| instance.test).count() {
        _ if instances.is_empty() => String::new(),
        0 => "These runs were on the tuning instances, since the study lists no test instance.\n"
            .into(),
        1 => "These runs were on the test instance, which was never tuned on.\n".into(),
        count => {
            format!("These runs were on the {count} test instances, which were never tuned on.\n")
        }
    };
    if confirmation.difference.is_some() && confirmation.level > 0.951 {
        let level = readable(100.0 * confirmation.level);
        text += &format!(
            "The last interval is a {level}% one, since earlier confirmations share the error rate.\n"
        );
    }
    if let failed @ 1.. = confirmation.difference.unwrap_or(confirmation.incumbent).failed {
        text += &format!("{failed} of these runs failed, and count as worse than any other.\n");
    }
    if summary.provisional {
        text + "The confirmation is still running.\n"
    } else {
        let unlearned = confirmation.policy.is_none() && summary.space.dynamic().next().is_some();
        text + &if unlearned {
            "No policy was learned: no control run was complete.\n".into()
        } else {
            confirmation.in_words()
        }
    }
}
