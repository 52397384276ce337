//! A view's address. Names go in the query, since a browser would rewrite `..` in a path.

use std::collections::BTreeMap;
use std::fmt;

use dacd_study::Invalid;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Address {
    /// Without its slash, so that links are relative. The list of studies has none.
    pub path: String,
    query: BTreeMap<String, String>,
}

/// Turns the dashboard's link into one to a study.
pub fn link_to(dashboard: &str, study: &str) -> String {
    dashboard.replacen('?', &format!("{}&", Address::of("overview").with("study", study)), 1)
}

impl Address {
    pub fn of(path: &str) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    pub fn parse(path: &str, query: &str) -> Self {
        let pairs = form_urlencoded::parse(query.as_bytes());
        let bare = Self::of(path.strip_prefix('/').unwrap_or(path));
        pairs.fold(bare, |address, (key, value)| address.with(&key, value)).without("token")
    }

    /// An empty value is none, as it is in a form.
    pub fn with(mut self, key: &str, value: impl ToString) -> Self {
        match value.to_string() {
            value if value.is_empty() => self.query.remove(key),
            value => self.query.insert(key.into(), value),
        };
        self
    }

    pub fn without(self, key: &str) -> Self {
        self.with(key, "")
    }

    /// The same query, at another path.
    pub fn at(&self, path: &str) -> Self {
        Self { path: path.into(), ..self.clone() }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.query.get(key).map(String::as_str)
    }

    pub fn number(&self, key: &str) -> Result<Option<usize>, Invalid> {
        let parse = |text: &str| {
            text.parse().map_err(|_| Invalid(format!("{key}: {text:?} is not a whole number")))
        };
        self.text(key).map(parse).transpose()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let query =
            form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.query).finish();
        write!(f, "{}{}{query}", self.path, if query.is_empty() { "" } else { "?" })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..Default::default() })]

        #[test]
        fn any_name_survives_a_link_and_makes_a_harmless_file_name(name in "[\\PC&=?#%+/. -]{1,40}") {
            let link = link_to("/?token=secret", &name);
            let (path, query) = link.split_once('?').unwrap();
            prop_assert!(query.ends_with("&token=secret") && !query.contains(['#', ' ', '/']));
            prop_assert_eq!(Address::parse(path, query), Address::of("overview").with("study", &name));
            let file = dacd_study::file_name(&name);
            prop_assert!(!file.contains(['/', '"', ' ']) && !file.starts_with(['.', '-']));
        }
    }
}
