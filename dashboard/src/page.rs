//! What surrounds a view: the document, its script and style sheet, and what the browser may run.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use crate::address::Address;
use crate::visit::Visit;

const STYLE: &str =
    concat!(include_str!("../assets/page.css"), include_str!("../assets/charts.css"));
const LIVE: &str =
    concat!(include_str!("../assets/controls.js"), include_str!("../assets/live.js"));
const REPORT: &str =
    concat!(include_str!("../assets/controls.js"), include_str!("../assets/report.js"));
const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E%3Cpath d='M1 13h5V8h4V3h5' fill='none' stroke='%230072B2' stroke-width='3'/%3E%3C/svg%3E";

/// The content security policy of live pages, or of a report. It lets a page run its own script and
/// style sheet, known by their hashes, and nothing else.
pub fn security_policy(is_live: bool) -> &'static str {
    static POLICIES: LazyLock<[String; 2]> = LazyLock::new(|| {
        let hash = |text| format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(text)));
        [(REPORT, "'none'"), (LIVE, "'self'")].map(|(script, reach)| {
            format!(
                "default-src 'none'; script-src {}; style-src {}; img-src data:; \
                 connect-src {reach}; form-action {reach}; base-uri 'none'",
                hash(script),
                hash(STYLE)
            )
        })
    });
    &POLICIES[usize::from(is_live)]
}

fn document(title: &str, is_live: bool, body: Markup) -> String {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(security_policy(is_live));
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · dacd" }
                link rel="icon" href=(ICON);
                style { (PreEscaped(STYLE)) }
            }
            body {
                (body)
                script { (PreEscaped(if is_live { LIVE } else { REPORT })) }
            }
        }
    };
    document.into_string()
}

pub(crate) fn live(visit: &Visit, tag: Option<&str>, view: Markup) -> String {
    let Address { path, .. } = &visit.address;
    let path = if path.is_empty() { "studies" } else { path };
    let title =
        visit.address.text("study").map_or(path.into(), |study| format!("{study} · {path}"));
    let body = html! {
        header.bar {
            a.brand href=(visit.link(Address::of(""))) { "dacd" }
            a href=(visit.link(Address::of(""))) { "All studies" }
            span #status role="status" {}
        }
        main data-tag=[tag] {
            (view)
            footer { a href=(visit.link(visit.address.at(&format!("{path}.json")))) { "This view as JSON" } }
        }
    };
    document(&title, true, body)
}

pub(crate) fn report(study: &str, first: &Markup, rest: Markup) -> String {
    let body = html! {
        header.bar { span.brand { "dacd" } span { "Report" } }
        main { (first) }
        (rest)
    };
    document(study, false, body)
}
