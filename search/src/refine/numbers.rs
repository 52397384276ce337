//! Refining the bounds of a number, of a list's elements, or of a list's length.

use dacd_models::stats::{self, Student};
use dacd_study::{Action, Config, Part, Scale, Value, readable};

use super::{Ruling, Subject, TOO_FEW, evidence};
use crate::explain::analysis::Row;

/// An effect within this share of its range from its peak is as good as the peak.
const NEAR_PEAK: f64 = 0.2;

// The rest are shares of the bounds' width.
/// How far a shift or a widening goes past the old bound.
const REACH: f64 = 0.5;
/// What counts as the end of the bounds.
const EDGE: f64 = 0.15;
/// The least and the most room between the good region and a cut. Between them it is that of this
/// many runs, since an early cut that lies closer often takes the optimum.
const MARGIN: [f64; 2] = [0.05, 0.2];
const MARGIN_RUNS: f64 = 7.0;
/// Smaller moves are not worth making.
const LEAST_MOVE: f64 = 0.1;
/// The incumbent must be this near a limit for advice to pass it, and for being fixed there.
const NEAR: f64 = 0.25;
const AT_LIMIT: f64 = 0.02;

pub(super) fn rule(subject: &Subject, (bounds, limits): (Scale, Scale), rows: &[Row]) -> Ruling {
    let mut rows: Vec<_> = rows
        .iter()
        .filter_map(|row| Some((limits.unit(subject.number(&row.run.config)?), row)))
        .collect();
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let evidence = Evidence { subject, bounds, limits, rows };
    match evidence.good_region() {
        _ if limits.is_point() => Ruling::keep("it has only one value"),
        Ok(region) => match (subject.best)() {
            Some(best) => evidence.follow(&region, &best),
            None => Ruling::keep("no run fits the space yet"),
        },
        Err(_) if subject.is_idle() && !bounds.is_point() => evidence.widen(),
        Err(reason) => Ruling::keep(reason),
    }
}

/// Where a parameter does well: a range of the ordered rows, and the proof.
struct Region {
    first: usize,
    last: usize,
    /// How much better its runs score than the others inside the bounds.
    lead: Student,
    /// Whether the effect is at its best at the lowest run, and at the highest.
    peaks: [bool; 2],
}

/// One parameter's runs, by their place in the unit interval of its limits.
struct Evidence<'a> {
    subject: &'a Subject<'a>,
    bounds: Scale,
    limits: Scale,
    rows: Vec<(f64, &'a Row<'a>)>,
}

impl Evidence<'_> {
    fn window(&self) -> [f64; 2] {
        self.bounds.ends().map(|end| self.limits.unit(end))
    }

    /// The bounds' width; for a fixed parameter, that of its runs.
    fn width(&self) -> f64 {
        let [low, high] = self.window();
        let runs = self.rows.last().zip(self.rows.first()).map_or(0.0, |(a, b)| a.0 - b.0);
        if high > low { high - low } else { runs }
    }

    /// How far a shift or a widening takes a bound, in the unit interval: at least to the next value.
    fn reach(&self, side: usize) -> f64 {
        let (end, outwards) = (self.bounds.ends()[side], [-1.0, 1.0][side]);
        let next = self.limits.unit(self.limits.nearest(self.limits.neighbour(end, outwards)));
        (REACH * self.width()).max((next - self.limits.unit(end)).abs())
    }

    fn ruling(&self, action: Action, ends: [f64; 2], reason: String) -> Ruling {
        Ruling { action, to: Some(ends.map(|end| self.limits.value(end)).into()), reason }
    }

    /// The numbers of the incumbent that the bounds have to hold: none if it is not active there.
    fn held(&self, best: &Config) -> Vec<f64> {
        match (self.subject.part, best.get(self.subject.name).and_then(Value::as_list)) {
            (Part::Value, Some(elements)) => elements.iter().filter_map(Value::as_f64).collect(),
            _ => self.subject.number(best).into_iter().collect(),
        }
    }

    /// The span in which smoothed SHAP values are in the upper half of their range. Runs outside
    /// the bounds can belong to it, which is how a wrong cut is undone.
    fn good_region(&self) -> Result<Region, &'static str> {
        let [low, high] = self.window();
        let in_bounds = |row: &usize| (low..=high).contains(&self.rows[*row].0);
        let effects: Vec<f64> =
            self.rows.iter().map(|(_, row)| row.effect(self.subject.player)).collect();
        let (count, radius) = (effects.len(), (effects.len() / 40).max(2));
        let around = |row: usize| &effects[row.saturating_sub(radius)..count.min(row + radius + 1)];
        let curve: Vec<f64> = (0..count).map(|row| stats::mean(around(row))).collect();
        let floor = (0..count).filter(in_bounds).map(|row| curve[row]).reduce(f64::min);
        let (floor, peak) = (floor.ok_or(TOO_FEW)?, curve.iter().copied().fold(f64::MIN, f64::max));
        let middle = floor.midpoint(peak);
        let good = |row: &usize| curve[*row] >= middle;
        let [from, to] =
            [(0..count).find(good), (0..count).rfind(good)].map(|row| row.map(|r| self.rows[r].0));
        let (from, to) = from.zip(to).ok_or(TOO_FEW)?;
        let first = self.rows.partition_point(|(place, _)| *place < from);
        let last = self.rows.partition_point(|(place, _)| *place <= to) - 1;

        let inside: Vec<&Row> = self.rows[first..=last].iter().map(|(_, row)| *row).collect();
        let outside = (0..first).chain(last + 1..count).filter(in_bounds);
        let outside: Vec<&Row> = outside.map(|row| self.rows[row].1).collect();
        let peaks = [0, count - 1].map(|row| curve[row] >= peak - NEAR_PEAK * (peak - floor));
        Ok(Region { first, last, lead: self.subject.lead(&inside, &outside)?, peaks })
    }

    fn follow(&self, region: &Region, best: &Config) -> Ruling {
        let ([low, high], width) = (self.window(), self.width());
        let (from, to) = (self.rows[region.first].0, self.rows[region.last].0);
        let margin = (MARGIN_RUNS / self.rows.len() as f64).clamp(MARGIN[0], MARGIN[1]);
        // A cut falls just past the nearest run that did worse. With no such run the end is open,
        // and it moves out once runs have reached it and still do best there.
        // Where values are far apart, the gap to the next is room enough.
        let worse =
            [region.first.checked_sub(1), Some(region.last + 1)].map(|row| self.rows.get(row?));
        let end = |side: usize, old: f64, good: f64, outwards: f64| match worse[side] {
            Some((place, _)) if self.bounds.count().is_some_and(|count| margin * count < 2.0) => {
                good.midpoint(*place) - outwards * 1e-9
            }
            Some((place, _)) => place + outwards * margin * width,
            None => {
                let near = self.rows.iter().filter(|(p, _)| outwards * (p - old) >= -EDGE * width);
                let push =
                    if region.peaks[side] && near.count() >= 3 { self.reach(side) } else { 0.0 };
                old + outwards * push.max(outwards * (good - old))
            }
        };
        let ends = [end(0, low, from, -1.0), end(1, high, to, 1.0)];
        let held = self.held(best);
        let hold = |[low, high]: [f64; 2], &number: &f64| [low.min(number), high.max(number)];
        let ends = held.iter().fold(self.round_outwards(ends), hold);

        let text = |unit| readable(self.limits.number(unit));
        let (first, last) = (text(from), text(to));
        let span = if first == last { first } else { format!("{first} to {last}") };
        let kind = match self.subject.part {
            Part::Length => "a length of ",
            Part::Value if self.subject.parameter.lengths().is_some() => "a mean element of ",
            Part::Value => "",
        };
        let mut reason = evidence(&format!("with {kind}{span}"), region.lead);
        let open = (0..2).find(|&side| worse[side].is_none() && region.peaks[side]);
        let limit = open.filter(|&side| self.bounds.ends()[side] == self.limits.ends()[side]);
        let away = |limit: f64, place: f64| (place - self.limits.unit(limit)).abs() / width;
        // Beside very poor scores all the rest look alike, so the incumbent has to be near it too.
        let is_near = |limit: &f64| held.iter().any(|&n| away(*limit, self.limits.unit(n)) <= NEAR);
        if let Some(limit) = limit.map(|side| self.limits.ends()[side]).filter(is_near) {
            reason += &format!(
                ", right up to the limit; if it can pass {}, widen its limits",
                readable(limit)
            );
            if let [incumbent] = held[..]
                && away(limit, from).max(away(limit, to)) <= EDGE
                && away(limit, self.limits.unit(incumbent)) <= AT_LIMIT
            {
                return self.ruling(Action::Fix, [incumbent; 2], reason);
            }
        }
        let moves = [self.limits.unit(ends[0]) - low, self.limits.unit(ends[1]) - high];
        if moves[0].abs() + moves[1].abs() < LEAST_MOVE * width {
            return Ruling::keep(format!("the bounds fit already: {reason}"));
        }
        let inwards = limit.is_none() && moves[0] >= 0.0 && moves[1] <= 0.0;
        let action = match inwards {
            _ if ends[0] == ends[1] => Action::Fix,
            true => Action::Contract,
            false => Action::Shift,
        };
        self.ruling(action, ends, reason)
    }

    fn widen(&self) -> Ruling {
        let [low, high] = self.window();
        let ends = self.round_outwards([low - self.reach(0), high + self.reach(1)]);
        let advice =
            if ends == self.bounds.ends() { "; widen its limits to look further" } else { "" };
        let reason = format!("it has almost no effect inside these bounds{advice}");
        self.ruling(Action::Widen, ends, reason)
    }

    /// Bounds that people can read: two digits of their width, or of themselves on a log scale.
    fn round_outwards(&self, ends: [f64; 2]) -> [f64; 2] {
        let [low, high] = ends.map(|end| self.limits.number(end));
        let round = |number: f64, outwards: fn(f64) -> f64| {
            let width = high - low;
            let size = if self.limits.log { width.min(number) } else { width };
            let unmoved =
                self.bounds.ends().into_iter().find(|old| (old - number).abs() <= 1e-9 * size);
            if self.limits.is_discrete() || width <= 0.0 || unmoved.is_some() {
                return unmoved.unwrap_or(number);
            }
            let exponent = size.log10().floor() as i32 - 1;
            let rounded = format!("{}e{exponent}", outwards(number / 10f64.powi(exponent)));
            self.limits.nearest(rounded.parse().unwrap_or(number))
        };
        [round(low, f64::floor), round(high, f64::ceil)]
    }
}
