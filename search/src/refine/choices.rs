//! Refining choices. Each is judged by its own runs, since choices have no neighbours.

use dacd_models::stats;
use dacd_study::{Action, Value};

use super::{Ruling, Subject, TOO_FEW, evidence};
use crate::explain::analysis::Row;

/// A choice with fewer runs is neither dropped nor brought back.
const FEWEST_RUNS: usize = 3;
/// Choices that a sentence names.
const MOST_NAMED: usize = 8;

pub(super) fn rule(subject: &Subject, rows: &[Row]) -> Ruling {
    let (choices, dropped) =
        (subject.parameter.choices().unwrap_or_default(), &subject.parameter.dropped);
    if choices.len() == 1 {
        return Ruling::keep("it has only one value");
    }
    let mut groups = vec![Vec::new(); choices.len()];
    for row in rows {
        subject
            .number(&row.run.config)
            .into_iter()
            .for_each(|place| groups[place as usize].push(row));
    }
    let effect = |group: &Vec<&Row>| {
        let effects: Vec<f64> = group.iter().map(|row| row.effect(subject.player)).collect();
        (effects.len() >= FEWEST_RUNS).then(|| stats::mean(&effects))
    };
    let effects: Vec<Option<f64>> = groups.iter().map(effect).collect();
    let searched = |place: &usize| !dropped.contains(place);
    let places = 0..choices.len();
    let floor = places.clone().filter(searched).filter_map(|place| effects[place]).reduce(f64::min);
    let Some(middle) =
        floor.map(|floor| floor.midpoint(effects.iter().flatten().copied().fold(floor, f64::max)))
    else {
        return Ruling::keep(TOO_FEW);
    };
    let is_good = |place: &usize| effects[*place].is_some_and(|effect| effect >= middle);
    let is_bad =
        |place: &usize| searched(place) && effects[*place].is_some_and(|effect| effect < middle);
    let runs = |wanted: &dyn Fn(&usize) -> bool| -> Vec<&Row> {
        places.clone().filter(wanted).flat_map(|place| groups[place].clone()).collect()
    };
    let lead = match subject.lead(&runs(&is_good), &runs(&is_bad)) {
        Ok(lead) => lead,
        Err(_) if subject.is_idle() && !dropped.is_empty() => {
            let reason = "it has almost no effect, so the other choices may do as well".into();
            return Ruling { action: Action::Widen, to: Some(choices.to_vec()), reason };
        }
        Err(_) if subject.is_idle() => return Ruling::keep("it has almost no effect"),
        Err(reason) => return Ruling::keep(reason),
    };
    let Some(best) = (subject.best)() else { return Ruling::keep("no run fits the space yet") };
    let is_kept = |place: &usize| {
        is_good(place)
            || (searched(place) && !is_bad(place))
            || subject.number(&best) == Some(*place as f64)
    };
    let kept: Vec<usize> = places.clone().filter(is_kept).collect();
    let mut good: Vec<_> = places.filter(is_good).map(|place| choices[place].to_string()).collect();
    good.splice(good.len().min(MOST_NAMED).., (good.len() > MOST_NAMED).then(|| "others".into()));
    let reason = evidence(&format!("with {}", good.join(" or ")), lead);
    let to: Vec<Value> = kept.iter().map(|&place| choices[place].clone()).collect();
    let action = match kept.len() {
        _ if to == subject.parameter.range() => {
            return Ruling::keep(format!("the choices fit already: {reason}"));
        }
        _ if !kept.iter().all(searched) => Action::Shift,
        1 => Action::Fix,
        _ => Action::Contract,
    };
    Ruling { action, to: Some(to), reason }
}
