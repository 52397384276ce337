//! How a run's values reach its program: in place of `{name}` in arguments, and in the environment.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use dacd_client::{Run, Spec, Value};
use regex::bytes::{Captures, Regex};

use super::folder::RunFolder;

/// What braces may name besides parameters. Each is also a variable, such as `DACD_RUN_ID`.
const FACTS: [&str; 5] = ["seed", "steps", "run_id", "run_dir", "instance"];

/// `${name}` is matched only to be passed over: it belongs to a shell, or to Hydra.
static BRACES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"\$\{[^{}]*\}|\{\{(?<escaped>[^{}]+)\}\}|\{(?<name>[^{}]+)\}";
    Regex::new(pattern).expect("the pattern is valid")
});

/// A command whose braces have been checked against a study.
pub struct Template {
    words: Vec<OsString>,
    /// All that braces may name.
    names: Vec<String>,
}

impl Template {
    pub fn new(words: &[OsString], spec: &Spec) -> Result<Self> {
        let names = spec.space.keys().cloned().chain(FACTS.map(Into::into)).collect();
        let template = Self { words: words.into(), names };
        let braces = words.iter().flat_map(|word| BRACES.captures_iter(word.as_bytes()));
        for name in braces.filter_map(|found| group(&found, "name")) {
            match template.meant(name) {
                Some(meant) if meant != name => bail!(
                    "the command has {{{name}}}, which names nothing; write {{{meant}}}, or \
                     {{{{{name}}}}} to pass {{{name}}} itself"
                ),
                Some("steps") => ensure!(
                    spec.steps.is_some()
                        || spec.space.contains_key(name)
                        || (!spec.instances.is_empty()
                            && spec.instances.values().all(|instance| instance.steps.is_some())),
                    "the command has {{steps}}, but the study file sets no `steps`"
                ),
                Some("instance") => ensure!(
                    !spec.instances.is_empty() || spec.space.contains_key(name),
                    "the command has {{instance}}, but the study file lists no `instances`"
                ),
                None if is_word(name) => {
                    eprintln!("{{{name}}} names no parameter, so the command gets it as it is.");
                }
                _ => {}
            }
        }
        Ok(template)
    }

    /// The name that this is, or is a slip for: one edit in a short name, or two in a long one.
    fn meant(&self, written: &str) -> Option<&str> {
        let plain = |name: &str| name.to_lowercase().replace('-', "_");
        let edits = |name: &str| strsim::damerau_levenshtein(&plain(name), &plain(written));
        let is_close = |name: &&String| {
            let allowed = match name.len().max(written.len()) {
                ..3 => 0,
                3..8 => 1,
                _ => 2,
            };
            is_word(written) && edits(name) <= allowed
        };
        let closest = || self.names.iter().filter(is_close).min_by_key(|name| edits(name));
        self.names.iter().find(|name| *name == written).or_else(closest).map(String::as_str)
    }

    /// The command for one run.
    pub fn command(&self, run: &Run, folder: &RunFolder) -> Result<Command> {
        let number = |number: u64| OsString::from(number.to_string());
        let facts = [
            Some(number(run.seed())),
            run.steps().map(number),
            Some(run.id().to_string().into()),
            Some(folder.path().into()),
            run.instance().map(Into::into),
        ];
        let mut values = BTreeMap::new();
        let mut variables = BTreeMap::new();
        for (name, fact) in FACTS.into_iter().zip(facts) {
            values.extend(fact.clone().map(|fact| (name, fact)));
            variables.insert(format!("DACD_{}", name.to_uppercase()), fact);
        }
        for (name, value) in run.config() {
            let value = OsString::from(exact(value)?);
            values.insert(name, value.clone());
            // Shells drop variables with other characters. If two names then agree, neither is set.
            let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let variable = variables.entry(format!("DACD_PARAM_{name}"));
            variable.and_modify(|taken| *taken = None).or_insert(Some(value));
        }

        let words = self.words.iter().map(|word| self.fill(word.as_bytes(), &values));
        let words = words.collect::<Result<Vec<_>>>()?;
        let (program, arguments) = words.split_first().context("give a command after --")?;
        let mut command = Command::new(program);
        command.args(arguments).env("DACD_VALUES", folder.values_path());
        command.env("DACD_CONFIG", serde_json::to_string(run.config())?);
        command.env("DACD_FEATURES", serde_json::to_string(run.features())?);
        // Python holds back what it prints to a pipe, so its reports would come late or never.
        command.env("PYTHONUNBUFFERED", "1");
        for (name, value) in variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        Ok(command)
    }

    /// One pass, so that braces inside a value stay as they are.
    fn fill(&self, word: &[u8], values: &BTreeMap<&str, OsString>) -> Result<OsString> {
        let mut missing = None;
        let filled = BRACES.replace_all(word, |found: &Captures| {
            if let Some(name) = group(found, "escaped").filter(|name| self.meant(name).is_some()) {
                return format!("{{{name}}}").into_bytes();
            }
            let name = group(found, "name").filter(|name| self.names.iter().any(|n| n == name));
            let value = name.and_then(|name| values.get(name));
            missing = missing.take().or(name.filter(|_| value.is_none()).map(String::from));
            value.map_or(&found[0], |value| value.as_bytes()).to_vec()
        });
        if let Some(name) = missing {
            bail!("the study was updated, and has no {{{name}}} any more; use its new file");
        }
        Ok(OsString::from_vec(filled.into_owned()))
    }
}

fn group<'a>(found: &Captures<'a>, name: &str) -> Option<&'a str> {
    str::from_utf8(found.name(name)?.as_bytes()).ok()
}

/// Whether it looks like a name, and not like code, JSON or a repeat count.
fn is_word(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
}

/// A value as text that reads back as the same value.
fn exact(value: &Value) -> Result<String> {
    Ok(match value {
        Value::Text(text) => text.clone(),
        // Never an exponent: Python's argparse takes `-1e-5` for an option, and YAML 1.1 for text.
        Value::Float(number) if number.fract() == 0.0 => format!("{number}.0"),
        Value::Float(number) => number.to_string(),
        other => serde_json::to_string(other)?,
    })
}
