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
    /// The parameters that some runs do not have.
    conditional: Vec<String>,
}

impl Template {
    pub fn new(words: &[OsString], spec: &Spec) -> Result<Self> {
        let names = spec.space.keys().cloned().chain(FACTS.map(Into::into)).collect();
        let conditional = spec.space.iter().filter(|(_, declared)| !declared.when.is_empty());
        let conditional = conditional.map(|(name, _)| name.clone()).collect();
        let template = Self { words: words.into(), names, conditional };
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
            // If two names give one variable, neither is set.
            let variable = variables.entry(variable(name));
            variable.and_modify(|taken| *taken = None).or_insert(Some(value));
        }

        let mut words: Vec<_> = self.words.iter().map(|word| word.as_bytes()).collect();
        for name in self.conditional.iter().filter(|name| !run.config().contains_key(*name)) {
            words = without(&words, name);
            values.insert(name, OsString::new());
            variables.entry(variable(name)).or_insert(None);
        }
        let words = words.into_iter().map(|word| self.fill(word, &values));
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

/// A parameter's variable. Shells drop those with other characters.
fn variable(name: &str) -> String {
    format!("DACD_PARAM_{}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

/// A command without the options that pass a parameter: `--rate {rate}`, `--rate={rate}`,
/// `rate={rate}` and `-v rate={rate}`.
fn without<'a>(words: &[&'a [u8]], name: &str) -> Vec<&'a [u8]> {
    let (braces, mut kept) = (format!("{{{name}}}"), Vec::<&[u8]>::new());
    let is_key = |key: &[u8]| {
        str::from_utf8(key).is_ok_and(|key| is_word(key.trim_start_matches(['-', '+'])))
    };
    for &word in words {
        let option = kept.last().filter(|last| last.starts_with(b"-") && is_key(last));
        match (word.strip_suffix(braces.as_bytes()), option) {
            (Some([]), Some(_)) => drop(kept.pop()),
            (Some([key @ .., b'=']), _) if is_key(key) => {
                let is_its_option =
                    option.is_some_and(|option| option.len() == 2) && key[0] != b'-';
                kept.pop_if(|_| is_its_option);
            }
            _ => kept.push(word),
        }
    }
    kept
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
