//! Several studies as one history, over the parameters that they share.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use dacd_models::stats;
use dacd_study::{Declaration, History, Invalid, Outcome, Parameter, Phase, Run, Space, require};

use super::analysis::has_score;

/// Studies made into one.
#[derive(Debug, Clone)]
pub struct Pool {
    /// All their search runs, in a space that spans their bounds.
    pub history: History,
    /// The parameters that some study lacks, or has as another kind of value.
    pub left_out: Vec<String>,
}

/// Pools named studies. Each one's scores are moved so that its mean is the mean of them all, and a
/// study on an easier task does not make its bounds look good. One study stays as it is.
pub fn pool(studies: &[(String, History)]) -> Result<Pool, Invalid> {
    let (first, History { direction, .. }) = match studies {
        [] => return Err(Invalid("name at least one study".into())),
        [(_, only)] => return Ok(Pool { history: only.clone(), left_out: Vec::new() }),
        [first, ..] => first,
    };
    let mut seen = BTreeSet::new();
    for (name, history) in studies {
        require!(seen.insert(name), "{name:?} is named twice, so its runs would count double");
        require!(
            history.direction == *direction,
            "{first:?} is to {direction} and {name:?} to {}, so their scores cannot be pooled",
            history.direction
        );
    }
    let spaces = || studies.iter().map(|(_, history)| history.space.parameters());
    let (mut shared, mut left_out) = (BTreeMap::new(), Vec::new());
    for name in spaces().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>() {
        let forms: Option<Vec<_>> = spaces().map(|parameters| parameters.get(name)).collect();
        match forms.and_then(|forms| spanning(&forms)) {
            Some(declaration) => drop(shared.insert(name.clone(), declaration)),
            None => left_out.push(name.clone()),
        }
    }
    require!(
        !shared.is_empty(),
        "no parameter is in all of the studies as the same kind of value, so they cannot be pooled"
    );
    let can_switch = |d: &Declaration| d.choices.is_some() || d.integer;
    let switches: BTreeSet<_> =
        shared.iter().filter(|(_, d)| can_switch(d)).map(|(name, _)| name.clone()).collect();
    shared.values_mut().for_each(|d| d.when.retain(|parent, _| switches.contains(parent)));
    let mut history = History::new(Space::new(&shared, &[])?, *direction);

    let outcomes: Vec<_> = studies.iter().map(|(_, h)| h.outcomes(&[Phase::Search])).collect();
    let level = |outcomes: &[Outcome]| {
        let complete = outcomes.iter().filter(|outcome| has_score(outcome));
        stats::mean(&complete.map(|outcome| outcome.gain).collect::<Vec<_>>())
    };
    let overall = level(&outcomes.concat());
    for outcomes in &outcomes {
        let lead = level(outcomes) - overall;
        for outcome @ &Outcome { run, gain } in outcomes {
            let score = has_score(outcome).then(|| direction.orient(gain - lead));
            // What its instance adds is already taken off the gain, and false starts are left out.
            let forecast = run.forecast.and(score);
            let mut run = Run { score, forecast, instance: None, round: None, ..run.clone() };
            run.config.retain(|name, _| shared.contains_key(name));
            history.space.retype(&mut run.config);
            history.runs.push(Arc::new(run));
        }
    }
    Ok(Pool { history, left_out })
}

/// A parameter that allows all that its forms in several studies do, if they are of one kind.
fn spanning(forms: &[&Parameter]) -> Option<Declaration> {
    let kind = |form: &Parameter| std::mem::discriminant(&form.domain);
    if forms.iter().any(|form| kind(form) != kind(forms[0])) {
        return None;
    }
    let agree = forms.iter().all(|form| form.when == forms[0].when);
    let when = if agree { Declaration::from(forms[0]).when } else { BTreeMap::new() };
    let span = |ends: &dyn Fn(&Parameter) -> Option<[f64; 2]>| {
        let all = forms.iter().filter_map(|form| ends(form));
        all.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    };
    let Some([low, high]) = span(&|form| Some(form.scales()?.0.ends())) else {
        let mut choices = Vec::new();
        for value in forms.iter().filter_map(|form| form.choices()).flatten().cloned() {
            choices.extend((!choices.contains(&value)).then_some(value));
        }
        if choices.iter().all(|choice| choice.as_f64().is_some()) {
            choices.sort_by(|a, b| a.as_f64().unwrap_or(0.0).total_cmp(&b.as_f64().unwrap_or(0.0)));
            choices.dedup_by_key(|choice| choice.as_f64());
        }
        return Some(Declaration { when, ..Declaration::choice(choices) });
    };
    let limits = span(&|form| Some(form.axis().ends()))?;
    let whole = |ends: Option<[f64; 2]>| ends.map(|ends| ends.map(|end| end as usize));
    Some(Declaration {
        when,
        limits: Some(limits),
        log: limits[0] > 0.0 && forms.iter().any(|form| form.axis().log),
        integer: forms.iter().all(|form| form.axis().integer),
        length: whole(span(&|form| Some(form.lengths()?.0.ends()))),
        length_limits: whole(span(&|form| Some(form.lengths()?.1.ends()))),
        ..Declaration::float(low, high)
    })
}
