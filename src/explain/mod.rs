//! `dacd explain`.

mod folder;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use dacd_client::{Study, Terms};
use dacd_search::explain::{Examination, Options, Pair, Pool, examine, pool, stream};
use dacd_study::{Explanation, History};
use serde::Serialize;

use crate::cli::Common;

#[derive(Debug, Args)]
pub struct Explain {
    /// The study's name; several are pooled over the parameters that they share
    #[arg(required = true, value_name = "STUDY")]
    studies: Vec<String>,
    /// Write every figure into this folder as SVG and PNG, with the data as JSON
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// The best runs are those that score this or better [default: the best quarter]
    #[arg(long, value_name = "SCORE", allow_hyphen_values = true)]
    above: Option<f64>,
    /// Also draw how these two parameters act together; may be repeated
    #[arg(long, value_name = "A,B", requires = "out", value_parser = pair)]
    pair: Vec<[String; 2]>,
}

/// What explaining some studies gives.
#[derive(Debug, Clone, Serialize)]
pub struct Explained {
    /// The studies' names.
    pub studies: Vec<String>,
    /// Every analysis.
    #[serde(flatten)]
    pub examination: Examination,
    /// The files written.
    #[serde(skip)]
    pub files: Vec<PathBuf>,
}

/// What the command prints.
#[derive(Serialize)]
struct Brief<'a> {
    #[serde(flatten)]
    explanation: &'a Explanation,
    studies: &'a [String],
    threshold: Option<f64>,
    best_runs: usize,
    strongest_pairs: &'a [Pair],
    caveats: &'a [String],
    files: Vec<String>,
}

pub fn explain(common: &Common, Explain { studies, out, above, pair }: Explain) -> Result<()> {
    let client = common.connect()?;
    let studies = studies.iter().map(|name| client.join(name)).collect::<Result<Vec<_>, _>>()?;
    let explained = explain_studies(&studies, &Options { above, pairs: pair }, out.as_deref())?;
    let Examination { explanation, threshold, best_runs, best, caveats, .. } =
        &explained.examination;
    let brief = Brief {
        explanation,
        studies: &explained.studies,
        threshold: *threshold,
        best_runs: *best_runs,
        strongest_pairs: &best.strongest,
        caveats,
        files: explained.files.iter().map(|file| file.display().to_string()).collect(),
    };
    common.print(&brief, |_| crate::text::explained(&explained))
}

/// Explains a study, or several pooled, in this process. With `out`, it writes every figure there as
/// SVG and PNG, and the result as `explanation.json`, in place of those of an earlier call.
pub fn explain_studies(
    studies: &[Study],
    options: &Options,
    out: Option<&Path>,
) -> Result<Explained> {
    let (mut histories, mut seed) = (Vec::new(), None);
    for study in studies {
        let Terms { spec, space, .. } = study.terms()?;
        histories.push((study.name().to_string(), History::of(&spec, space, study.runs()?)?));
        seed.get_or_insert(spec.seed);
    }
    let Pool { history, left_out } = pool(&histories)?;
    let mut examination = examine(&history, options, &mut stream(seed.unwrap_or_default()))?;
    if !left_out.is_empty() {
        let names = left_out.join(", ");
        examination.caveats.push(format!("What the studies do not all share is left out: {names}"));
    }
    let studies = histories.into_iter().map(|(name, _)| name).collect();
    let mut explained = Explained { studies, examination, files: Vec::new() };
    if let Some(out) = out {
        let figures = dacd_figures::explanation(&explained.examination);
        explained.files = folder::write(out, &figures, serde_json::to_vec(&explained)?)?;
    }
    Ok(explained)
}

/// Two names, as a line of CSV, so that a name may hold a comma.
fn pair(text: &str) -> Result<[String; 2]> {
    let mut builder = csv::ReaderBuilder::new();
    let mut reader = builder.has_headers(false).trim(csv::Trim::All).from_reader(text.as_bytes());
    match reader.records().next().transpose()? {
        Some(names) if names.len() == 2 => Ok([names[0].into(), names[1].into()]),
        _ => bail!("give two parameters with a comma between them"),
    }
}
