//! A study written out for people to keep: as a study file, and as Optuna's calls.

use std::fmt::{self, Write};

use crate::{Declaration, Domain, Parameter, Space, Spec, Value};

/// Text in quotes, which TOML and Python both read back.
fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\u{:04x}", c as u32),
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

fn key(name: &str) -> String {
    let is_bare = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if is_bare { name.into() } else { quoted(name) }
}

/// A value with all its digits, and with these words for null, false and true.
fn literal(value: &Value, words: [&str; 3]) -> String {
    match value {
        Value::Null => words[0].into(),
        Value::Bool(on) => words[1 + usize::from(*on)].into(),
        Value::Int(number) => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        Value::Text(text) => quoted(text),
        Value::List(all) => list(all, words),
    }
}

fn list(values: &[Value], words: [&str; 3]) -> String {
    format!("[{}]", values.iter().map(|v| literal(v, words)).collect::<Vec<_>>().join(", "))
}

/// TOML has no null, so an empty table stands for it.
const TOML: [&str; 3] = ["{}", "false", "true"];
const PYTHON: [&str; 3] = ["None", "False", "True"];

/// Writes the parameter as it would stand in a study file.
impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (mut keys, declared) = (Vec::new(), Declaration::from(self));
        if let Some((bounds, limits)) = self.scales() {
            let [low, high] = bounds.ends().map(|end| literal(&bounds.value(end), TOML));
            keys.push(format!("low = {low}, high = {high}"));
            let ends = list(&limits.ends().map(|end| limits.value(end)), TOML);
            keys.extend((limits != bounds).then(|| format!("limits = {ends}")));
            keys.extend(bounds.log.then(|| "log = true".into()));
            keys.extend(bounds.integer.then(|| "integer = true".into()));
            let step = declared.step.map(|step| literal(&bounds.value(step), TOML));
            keys.extend(step.map(|step| format!("step = {step}")));
        }
        keys.extend(declared.length.map(|ends| format!("length = {ends:?}")));
        let length_limits = declared.length_limits.filter(|ends| Some(*ends) != declared.length);
        keys.extend(length_limits.map(|ends| format!("length_limits = {ends:?}")));
        keys.extend(declared.choices.map(|all| format!("choices = {}", list(&all, TOML))));
        keys.extend(declared.search.map(|some| format!("search = {}", list(&some, TOML))));
        let parents =
            declared.when.iter().map(|(name, v)| format!("{} = {}", key(name), literal(v, TOML)));
        let parents = parents.collect::<Vec<_>>().join(", ");
        keys.extend((!parents.is_empty()).then(|| format!("when = {{ {parents} }}")));
        keys.extend(declared.dynamic.then(|| "dynamic = true".into()));
        keys.extend(self.max_change.map(|most| format!("max_change = {most:?}")));
        keys.extend((self.warmup > 0).then(|| format!("warmup = {}", self.warmup)));
        write!(f, "{{ {} }}", keys.join(", "))
    }
}

impl Spec {
    /// Its study file, with this space in place of its own. Defaults are left out.
    pub fn to_toml(&self, space: &Space) -> String {
        let usual = Self::new("", 0).settings();
        let mut text = String::new();
        for (name, value) in self.settings().into_iter().filter(|pair| !usual.contains(pair)) {
            _ = writeln!(text, "{name} = {value}");
        }
        text += "\n[space]\n";
        for (name, parameter) in space.parameters() {
            _ = writeln!(text, "{} = {parameter}", key(name));
        }
        text += if self.instances.is_empty() { "" } else { "\n[instances]\n" };
        for (name, instance) in &self.instances {
            _ = writeln!(text, "{} = {}", key(name), inline(instance));
        }
        text
    }

    /// Each key that is set, but for the space and the instances, with its value in TOML.
    pub fn settings(&self) -> Vec<(&'static str, String)> {
        macro_rules! keys {
            ($($key:ident),*) => { [$((stringify!($key), inline(&self.$key))),*] };
        }
        let all = keys!(name, direction, constraints, start_from, sampler, stopping, learner);
        let numbers = [("runs", self.runs), ("seed", self.seed), ("seeds", self.seeds)];
        let all = all.into_iter().chain(numbers.map(|(key, number)| (key, number.to_string())));
        let rest = keys!(steps, budget, cost, aggregate, generations, refine, shares, lease);
        all.chain(rest).filter(|(_, value)| !value.is_empty()).collect()
    }
}

/// A value in TOML, on one line; nothing for one that is absent.
pub(crate) fn inline(value: &impl serde::Serialize) -> String {
    toml::Value::try_from(value).map(|value| value.to_string()).unwrap_or_default()
}

impl Space {
    /// Python that fills a dict `config` from an Optuna `trial`, within the bounds.
    pub fn to_optuna(&self) -> String {
        let (mut text, mut waiting) = ("config = {}\n".to_string(), self.parameters().clone());
        while let Some((name, parameter)) = waiting
            .iter()
            .find(|(_, parameter)| !parameter.when.keys().any(|name| waiting.contains_key(name)))
            .map(|(name, parameter)| (name.clone(), parameter.clone()))
        {
            let test = |(parent, any): (&String, &Vec<Value>)| {
                let parent = quoted(parent);
                format!("{parent} in config and config[{parent}] in {}", list(any, PYTHON))
            };
            let tests: Vec<_> = parameter.when.iter().map(test).collect();
            if !tests.is_empty() {
                _ = write!(text, "if {}:\n    ", tests.join(" and "));
            }
            _ = writeln!(text, "config[{}] = {}", quoted(&name), suggestion(&name, &parameter));
            waiting.remove(&name);
        }
        for constraint in self.constraints() {
            _ = writeln!(text, "# Optuna does not keep {constraint}; check it yourself.");
        }
        text
    }
}

fn suggestion(name: &str, parameter: &Parameter) -> String {
    let Some((bounds, _)) = parameter.scales() else {
        return format!(
            "trial.suggest_categorical({}, {})",
            quoted(name),
            list(&parameter.range(), PYTHON)
        );
    };
    let number = |number| literal(&bounds.value(number), PYTHON);
    let (kind, [low, high]) =
        (if bounds.integer { "int" } else { "float" }, bounds.ends().map(number));
    let call = |label: &str| match (bounds.step.map(|step| number(step.size)), bounds.count()) {
        // Optuna has no steps on a logarithmic scale.
        (Some(step), Some(count)) if bounds.log => {
            format!("{low} * {step} ** trial.suggest_int({label}, 0, {})", count - 1.0)
        }
        (Some(step), _) => format!("trial.suggest_{kind}({label}, {low}, {high}, step={step})"),
        _ if bounds.log => format!("trial.suggest_{kind}({label}, {low}, {high}, log=True)"),
        _ => format!("trial.suggest_{kind}({label}, {low}, {high})"),
    };
    let Domain::List { length, .. } = parameter.domain else { return call(&quoted(name)) };
    format!(
        "[{} for i in range(trial.suggest_int({}, {}, {}))]",
        call(&format!("{} + str(i)", quoted(&format!("{name}_")))),
        quoted(&format!("{name}_length")),
        length.low,
        length.high
    )
}
