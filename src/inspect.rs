//! The commands that make one request and print its answer.

use anyhow::{Result, bail};

use crate::cli::Common;
use crate::text;

pub fn studies(common: &Common) -> Result<()> {
    common.print(&common.connect()?.studies()?, |studies| {
        let note = studies.is_empty().then(|| common.where_it_looked()).flatten();
        format!("{}\n{}", text::studies(studies), note.unwrap_or_default())
    })
}

pub fn show(common: &Common, study: &str) -> Result<()> {
    common.print(&common.connect()?.join(study)?.summary()?, text::summary)
}

pub fn runs(common: &Common, study: &str, deployed: bool) -> Result<()> {
    let study = common.connect()?.join(study)?;
    let runs = if deployed { study.deployments() } else { study.runs() }?;
    common.print(&runs, |runs| text::runs(runs))
}

pub fn flush(common: &Common) -> Result<()> {
    let (mut delivered, mut failures) = (0, Vec::new());
    for flushed in dacd_client::flush() {
        match flushed.delivered {
            Ok(count) => delivered += count,
            Err(error) => failures.push(error.to_string()),
        }
    }
    let result = serde_json::json!({ "delivered": delivered });
    common.print(&result, |_| format!("Delivered {delivered} messages."))?;
    if !failures.is_empty() {
        bail!("some reports still wait: {}", failures.join("; "));
    }
    Ok(())
}
