//! The refinement rules: where a parameter's SHAP values are high, its bounds should be.

use std::cell::LazyCell;

use dacd_models::Random;
use dacd_models::stats::{self, Student};
use dacd_study::{Action, Domain, History, Proposal, Scale, Value, readable};

use crate::explain::analysis::{Row, analyse};
use crate::incumbent;

/// Runs needed on each side of a cut.
const RUNS_PER_SIDE: usize = 5;
/// Standard errors by which runs in the good region must lead. It is high because the region is
/// picked from the same runs, for every parameter, several times in a study.
const SIGNIFICANCE: f64 = 3.3;
/// A parameter has no effect if its importance is below this share of the greatest.
const NO_EFFECT: f64 = 0.2;

/// An effect within this share of its range from its peak is as good as the peak.
const NEAR_PEAK: f64 = 0.2;

// The rest are shares of the bounds' width.
/// How far a shift or a widening goes past the old bound.
const REACH: f64 = 0.5;
/// What counts as the end of the bounds.
const EDGE: f64 = 0.15;
/// Room left between the good region and a cut.
const MARGIN: f64 = 0.05;
/// Smaller moves are not worth making.
const LEAST_MOVE: f64 = 0.1;
/// The incumbent must be this near a limit for a parameter to be fixed there.
const AT_LIMIT: f64 = 0.02;

/// A proposal for every parameter. None cuts off the incumbent or passes a limit.
pub fn refine(history: &History, random: &mut Random) -> Vec<Proposal> {
    let analysis = analyse(history, &history.space.owners(), random);
    let explanation = &analysis.explanation;
    // The incumbent costs more than all the rest, and is needed only if something is to move.
    let best = LazyCell::new(|| incumbent(history, random));
    let greatest = explanation.importance.values().copied().fold(0.0, f64::max);
    let propose = |(index, (name, parameter)): (usize, (&String, &dacd_study::Parameter))| {
        let values = |ends: [f64; 2]| ends.map(|end| parameter.value(end)).to_vec();
        let from = parameter.range();
        let incumbent = || best.as_ref().and_then(|best| best.config[name].as_f64());
        let ruling = match (&explanation.reason, &parameter.domain) {
            (Some(reason), _) => Ruling::keep(format!("not reliable: {reason}")),
            (None, &Domain::Number { bounds, limits }) => {
                let place = |row| Some((limits.unit(value_of(row, name)?), row));
                let mut rows: Vec<_> = analysis.rows.iter().filter_map(place).collect();
                rows.sort_by(|a, b| a.0.total_cmp(&b.0));
                let idle = explanation.importance[name] < NO_EFFECT * greatest;
                Evidence { index, bounds, limits, rows }.rule(incumbent, idle)
            }
            _ => Ruling::keep("choices and lists are searched as declared"),
        };
        let to = ruling.to.map_or_else(|| from.clone(), values);
        Proposal { parameter: name.clone(), action: ruling.action, from, to, reason: ruling.reason }
    };
    history.space.parameters().iter().enumerate().map(propose).collect()
}

fn value_of(row: &Row, name: &str) -> Option<f64> {
    row.run.config.get(name).and_then(Value::as_f64)
}

struct Ruling {
    action: Action,
    to: Option<[f64; 2]>,
    reason: String,
}

impl Ruling {
    fn keep(reason: impl Into<String>) -> Self {
        Self { action: Action::Keep, to: None, reason: reason.into() }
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
    index: usize,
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

    fn rule(&self, incumbent: impl Fn() -> Option<f64>, idle: bool) -> Ruling {
        match self.good_region() {
            _ if self.limits.is_point() => Ruling::keep("it has only one value"),
            Ok(region) => match incumbent() {
                Some(incumbent) => self.follow(&region, incumbent),
                None => Ruling::keep("no run fits the space yet"),
            },
            Err(_) if idle && !self.bounds.is_point() => self.widen(),
            Err(reason) => Ruling::keep(reason),
        }
    }

    /// The span in which smoothed SHAP values are in the upper half of their range. Runs outside
    /// the bounds can belong to it, which is how a wrong cut is undone.
    fn good_region(&self) -> Result<Region, &'static str> {
        const TOO_FEW: &str = "too few runs lie outside the best region to judge it";
        let [low, high] = self.window();
        let in_bounds = |row: &usize| (low..=high).contains(&self.rows[*row].0);
        let effects: Vec<f64> = self.rows.iter().map(|(_, row)| row.effect(self.index)).collect();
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
        if inside.len().min(outside.len()) < RUNS_PER_SIDE {
            return Err(TOO_FEW);
        }
        let compare = |measure: &dyn Fn(&Row) -> f64| {
            let side = |rows: &[&Row]| rows.iter().map(|row| measure(row)).collect::<Vec<_>>();
            Student::difference(&side(&inside), &side(&outside)).expect("both sides have runs")
        };
        // What is left of a score once a forest that never saw it has explained the other parameters.
        let lead = compare(&|row| row.residual + row.shap[row.fold][self.index]);
        // Sampling piles runs up by itself, so the test is the share of good runs, not their number.
        let gains: Vec<f64> = inside.iter().chain(&outside).map(|row| row.gain).collect();
        let top_quarter = stats::quantile(&stats::sorted(&gains), 0.75);
        if lead.statistic() < SIGNIFICANCE {
            Err("no region beats the rest by more than the noise")
        } else if (0..inside[0].shap.len()).any(|f| compare(&|r| r.shap[f][self.index]).mean <= 0.0)
        {
            Err("forests fitted to different runs disagree")
        } else if compare(&|row| f64::from(row.gain >= top_quarter)).mean < 0.0 {
            Err("the best runs are not where the SHAP values are highest")
        } else {
            let peaks = [0, count - 1].map(|row| curve[row] >= peak - NEAR_PEAK * (peak - floor));
            Ok(Region { first, last, lead, peaks })
        }
    }

    fn follow(&self, region: &Region, incumbent: f64) -> Ruling {
        let ([low, high], width) = (self.window(), self.width());
        let (from, to) = (self.rows[region.first].0, self.rows[region.last].0);
        // A cut falls just past the nearest run that did worse. With no such run the end is open,
        // and it moves out once runs have reached it and still do best there.
        let worse =
            [region.first.checked_sub(1), Some(region.last + 1)].map(|row| self.rows.get(row?));
        let end = |side: usize, old: f64, good: f64, outwards: f64| match worse[side] {
            Some((place, _)) if self.limits.integer => good.midpoint(*place) - outwards * 1e-9,
            Some((place, _)) => place + outwards * MARGIN * width,
            None => {
                let near = self.rows.iter().filter(|(p, _)| outwards * (p - old) >= -EDGE * width);
                let push =
                    if region.peaks[side] && near.count() >= 3 { REACH * width } else { 0.0 };
                old + outwards * push.max(outwards * (good - old))
            }
        };
        let ends = [end(0, low, from, -1.0), end(1, high, to, 1.0)];
        let [new_low, new_high] = self.round_outwards(ends);
        let ends = [new_low.min(incumbent), new_high.max(incumbent)];

        let text = |unit| readable(self.limits.number(unit));
        let mut reason = format!(
            "runs from {} to {} score {} better than the rest ({:.0} standard errors)",
            text(from),
            text(to),
            readable(region.lead.mean),
            region.lead.statistic().min(999.0),
        );
        let open = (0..2).find(|&side| worse[side].is_none() && region.peaks[side]);
        let limit = open.filter(|&side| self.bounds.ends()[side] == self.limits.ends()[side]);
        if let Some(side) = limit {
            let limit = self.limits.ends()[side];
            reason += &format!(
                ", right up to the limit; if it can pass {}, widen its limits",
                readable(limit)
            );
            let away = |place: f64| (place - self.limits.unit(limit)).abs() / width;
            if away(from).max(away(to)) <= EDGE && away(self.limits.unit(incumbent)) <= AT_LIMIT {
                return Ruling { action: Action::Fix, to: Some([incumbent; 2]), reason };
            }
        }
        let moves = [self.limits.unit(ends[0]) - low, self.limits.unit(ends[1]) - high];
        if moves.iter().all(|step| step.abs() < LEAST_MOVE * width) {
            return Ruling::keep(format!("the bounds fit already: {reason}"));
        }
        let inwards = open.is_none() && moves[0] >= 0.0 && moves[1] <= 0.0;
        let action = if inwards { Action::Contract } else { Action::Shift };
        Ruling { action, to: Some(ends), reason }
    }

    fn widen(&self) -> Ruling {
        let ([low, high], reach) = (self.window(), REACH * self.width());
        let ends = self.round_outwards([low - reach, high + reach]);
        let advice =
            if ends == self.bounds.ends() { "; widen its limits to look further" } else { "" };
        let reason = format!("it has almost no effect inside these bounds{advice}");
        Ruling { action: Action::Widen, to: Some(ends), reason }
    }

    /// Bounds that people can read: two digits of their width, or of themselves on a log scale.
    fn round_outwards(&self, ends: [f64; 2]) -> [f64; 2] {
        let [low, high] = ends.map(|end| self.limits.number(end));
        let round = |number: f64, outwards: fn(f64) -> f64| {
            let width = high - low;
            let size = if self.limits.log { width.min(number) } else { width };
            let unmoved =
                self.bounds.ends().into_iter().find(|old| (old - number).abs() <= 1e-9 * size);
            if self.limits.integer || width <= 0.0 || unmoved.is_some() {
                return unmoved.unwrap_or(number);
            }
            let exponent = size.log10().floor() as i32 - 1;
            let rounded = format!("{}e{exponent}", outwards(number / 10f64.powi(exponent)));
            self.limits.nearest(rounded.parse().unwrap_or(number))
        };
        [round(low, f64::floor), round(high, f64::ceil)]
    }
}
