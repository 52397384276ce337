//! The lines in which a program speaks to dacd: `dacd:report step=10 …` and `dacd:finish score=0.9`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use dacd_client::{Config, Report, Value};
use regex::Regex;

use super::lines::Line;

/// It may follow anything, such as a logger's prefix or a progress bar that left its line open.
static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"dacd: ?(report|finish|checkpointed)(?:\s(.*)|$)").expect("the pattern is valid")
});

#[derive(Debug)]
pub enum Message {
    Report(Report),
    Finish(Finish),
    /// It has saved or loaded the checkpoint that it was told to.
    Checkpointed,
}

#[derive(Debug, Clone, Copy)]
pub struct Finish {
    pub score: f64,
    pub reward: Option<f64>,
}

/// The message in a line, if it holds one, from a run with these values.
pub fn parse(line: &Line, config: &Config) -> Result<Option<Message>> {
    let Some(found) = line.frames().find_map(|frame| MARKER.captures(frame)) else {
        return Ok(None);
    };
    if &found[1] == "checkpointed" {
        return Ok(Some(Message::Checkpointed));
    }
    let mut fields = Fields::split(found.get(2).map_or("", |rest| rest.as_str()))?;
    let (score, reward) = (fields.number("score")?, fields.number("reward")?);
    if &found[1] == "finish" {
        if let Some(name) = fields.0.keys().next() {
            bail!("dacd:finish takes only score and reward, not {name}");
        }
        let score = score.context("score=NUMBER is missing")?;
        return Ok(Some(Message::Finish(Finish { score, reward })));
    }

    let step = fields.number("step")?.context("step=NUMBER is missing")?;
    ensure!(step >= 0.0 && step.fract() == 0.0, "step must be a whole number from 0");
    let mut report = Report { score, reward, ..Report::at(step as u64) };
    for (name, text) in fields.0 {
        if let Some(parameter) = name.strip_prefix("applied.") {
            report.applied.insert(parameter.into(), value(&name, &text, config.get(parameter))?);
        } else {
            report.metrics.insert(name.clone(), number(&name, &text)?);
        }
    }
    report.check(config)?;
    Ok(Some(Message::Report(report)))
}

/// The `name=value` words of a message that are still to be read.
struct Fields(BTreeMap<String, String>);

impl Fields {
    fn split(text: &str) -> Result<Self> {
        let mut fields = BTreeMap::new();
        for word in shlex::split(text).context("a quote is not closed")? {
            let (name, value) =
                word.split_once('=').with_context(|| format!("{word:.40} is not name=value"))?;
            ensure!(
                fields.insert(name.into(), value.into()).is_none(),
                "{name:.40} is given twice"
            );
        }
        Ok(Self(fields))
    }

    fn number(&mut self, name: &str) -> Result<Option<f64>> {
        self.0.remove(name).map(|text| number(name, &text)).transpose()
    }
}

fn number(name: &str, text: &str) -> Result<f64> {
    text.parse().ok().with_context(|| format!("{name:.40} is not a number such as 0.5 or 1e-3"))
}

/// Reads a value as the kind that was sent, since a line cannot tell the text `1` from the number.
fn value(name: &str, text: &str, sent: Option<&Value>) -> Result<Value> {
    Ok(match sent {
        Some(Value::Text(_)) => text.into(),
        Some(Value::Float(_)) => {
            let number = number(name, text)?;
            ensure!(number.is_finite(), "{name} is not finite");
            number.into()
        }
        _ => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
    })
}

#[cfg(test)]
mod tests {
    use super::super::lines::Lines;
    use super::*;

    fn read(text: &str) -> Result<Option<Message>> {
        let config = [("x", 0.5.into()), ("kind", "2".into()), ("width", 8.into())];
        let line = Lines::default().push(format!("{text}\n").as_bytes()).remove(0);
        parse(&line, &config.map(|(name, value)| (name.into(), value)).into())
    }

    #[test]
    fn a_report_has_every_field_of_the_clients() {
        let line = "10%\r20%|# |INFO dacd:report step=1e3 score=-inf reward=2 'goal rate'=.5 \
                    applied.x=1 applied.kind=1 applied.width=16\r";
        let Ok(Some(Message::Report(report))) = read(line) else { panic!("it was not read") };
        let applied = [("x", 1.0.into()), ("kind", "1".into()), ("width", 16.into())];
        let applied = applied.map(|(name, value)| (name.into(), value)).into();
        let expected = Report::at(1000).score(f64::NEG_INFINITY).reward(2.0);
        assert_eq!(report, Report { applied, ..expected.metric("goal rate", 0.5) });
    }

    #[test]
    fn other_lines_are_no_messages() {
        for line in ["score=1", "pulled dacd:latest", "dacd:reporting is on", "dacd report s"] {
            assert!(read(line).unwrap().is_none(), "{line}");
        }
    }

    #[test]
    fn a_malformed_message_is_refused_with_its_fault() {
        for (line, expected) in [
            ("dacd:finish", "score=NUMBER is missing"),
            ("dacd:finish 0.5", "0.5 is not name=value"),
            ("dacd:finish score=0,5", "score is not a number"),
            ("dacd:finish score=tensor(0.5)", "score is not a number"),
            ("dacd:finish score=1 score=2", "score is given twice"),
            ("dacd:finish score=1 rewrad=2", "not rewrad"),
            ("dacd:report score=1", "step=NUMBER is missing"),
            ("dacd:report step=0.5", "whole number"),
            ("dacd:report step=1 applied.y=1", "no parameter \"y\""),
            ("dacd:report step=1 applied.x=nan", "not finite"),
        ] {
            let error = read(line).unwrap_err().to_string();
            assert!(error.contains(expected), "{line}: {error}");
        }
    }
}
