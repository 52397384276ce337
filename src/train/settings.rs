//! Turning a study's values, and `--set`, into the trainer's settings.

use anyhow::{Context, Result, anyhow, bail, ensure};
use dacd_pcl::{Setting, Settings};
use dacd_study::{Config, Domain, Space, Value};

/// Reads the `name=value` arguments of a flag.
pub fn parse(flag: &str, assignments: &[String]) -> Result<Config> {
    let parse = |assignment: &String| {
        let read = assignment.split_once('=').and_then(|(name, text)| {
            let number = text.trim().parse().ok().map(Value::Float);
            Some((name.trim().into(), number.or_else(|| serde_json::from_str(text).ok())?))
        });
        read.ok_or_else(|| {
            anyhow!("{flag} {assignment}: write name=0.5, name=true or name=[64,64]")
        })
    };
    assignments.iter().map(parse).collect()
}

fn setting(value: &Value) -> Option<Setting> {
    Some(match value {
        Value::Bool(on) => Setting::Number(f64::from(*on)),
        Value::List(elements) => {
            Setting::List(elements.iter().map(Value::as_f64).collect::<Option<_>>()?)
        }
        number => Setting::Number(number.as_f64()?),
    })
}

/// The settings with these values in them.
pub fn with(mut settings: Settings, values: &Config) -> Result<Settings> {
    for (name, value) in values {
        let Some(setting) = setting(value) else {
            bail!("{name}: the trainer takes numbers, not {value}")
        };
        settings.set(name, &setting)?;
    }
    Ok(settings)
}

/// Checks, before any budget is spent, that the trainer can take whatever the space allows.
pub fn check_space(space: &Space, settings: &Settings, chosen: &Config) -> Result<()> {
    for (name, parameter) in space.parameters() {
        ensure!(!chosen.contains_key(name), "--set {name}: the study or policy chooses this value");
        let ends = parameter.axis().ends().map(|end| parameter.value(end));
        let extremes: Vec<Value> = match &parameter.domain {
            Domain::Number { .. } => ends.into(),
            Domain::Choice(choices) => choices.clone(),
            Domain::List { length, .. } => ends
                .into_iter()
                .zip(length.ends())
                .map(|(end, n)| Value::List(vec![end; n as usize]))
                .collect(),
        };
        let middle = parameter.axis().number(std::f64::consts::FRAC_1_PI);
        let between =
            matches!(parameter.domain, Domain::Number { .. }).then(|| parameter.value(middle));
        for value in extremes.into_iter().chain(between) {
            with(settings.clone(), &Config::from([(name.clone(), value)]))
                .with_context(|| format!("the study's space.{name} does not suit the trainer"))?;
        }
        ensure!(
            !parameter.dynamic || Settings::is_dynamic(name),
            "the study's space.{name} is dynamic, but the trainer cannot change it during a run"
        );
    }
    if !["q_lower", "q_upper"].iter().any(|end| space.parameters().contains_key(*end)) {
        settings.check()?;
    }
    Ok(())
}

/// Closes a band whose ends have crossed, as they can in a space with no constraint between them.
/// Returns what then applies in place of the value sent.
pub fn uncross(settings: &mut Settings, sent: &Config) -> Result<Config> {
    let number = |name| match settings.get(name) {
        Some(Setting::Number(number)) => number,
        _ => f64::NAN,
    };
    let (lower, upper) = (number("q_lower"), number("q_upper"));
    if lower <= upper {
        return Ok(Config::new());
    }
    let (name, value) =
        if sent.contains_key("q_lower") { ("q_lower", upper) } else { ("q_upper", lower) };
    settings.set(name, &Setting::Number(value))?;
    Ok(Config::from([(name.into(), value.into())]))
}
