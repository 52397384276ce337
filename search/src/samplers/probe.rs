//! Trying what refinement cut off, so that a wrong cut shows up and is undone.

use dacd_models::Random;
use dacd_study::{Config, Scale, Value};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::Scene;

/// The share of runs that put one parameter there.
const SHARE: f64 = 0.1;
/// A result from the last runs of a search comes too late to move any bound.
const TOO_LATE: u64 = 5;

/// A number of the `first` bounds that lies outside those of `now`, on each side where there is one.
fn cut(first: Scale, now: Scale, random: &mut Random) -> Vec<f64> {
    let [below, above] =
        [(now.low, -1.0), (now.high, 1.0)].map(|(end, side)| now.neighbour(end, side));
    let sides = [
        (first.low < now.low, [first.low, below.min(first.high)]),
        (now.high < first.high, [above.max(first.low), first.high]),
    ];
    let sides = sides.into_iter().filter(|(is_cut, _)| *is_cut);
    sides.map(|(_, ends)| first.over(ends).number(random.random())).collect()
}

/// Now and then, the configuration with one value moved to where it was declared and is no longer searched.
pub(super) fn outside(scene: &Scene, config: &Config, random: &mut Random) -> Option<Config> {
    let (space, declared) = (&scene.history.space, &scene.history.declared);
    if !random.random_bool(SHARE) || scene.outlook.left <= TOO_LATE {
        return None;
    }
    let mut values = Vec::new();
    for (name, value) in config {
        let (now, first) = (&space.parameters()[name], &declared.parameters()[name]);
        let mut add = |value| values.push((name.clone(), value));
        let Some((bounds, first_bounds)) = now.scales().zip(first.scales()) else {
            let (mut dropped, searched) = (first.range(), now.range());
            dropped.retain(|choice| !searched.contains(choice));
            dropped.choose(random).cloned().map(&mut add);
            continue;
        };
        for other in
            cut(first_bounds.0, bounds.0, random).into_iter().map(|number| now.value(number))
        {
            add(value.as_list().map_or(other.clone(), |list| Value::List(vec![other; list.len()])));
        }
        if let Some(((length, _), (first_length, _))) = now.lengths().zip(first.lengths()) {
            let middle = [now.value(bounds.0.number(0.5))];
            let elements = value.as_list().filter(|list| !list.is_empty()).unwrap_or(&middle);
            for count in cut(first_length, length, random) {
                add(Value::List(elements.iter().cycle().take(count as usize).cloned().collect()));
            }
        }
    }
    let mut config = config.clone();
    space.hold(&mut config, &Config::from([values.choose(random)?.clone()]));
    space.allows(&config).then_some(config)
}
