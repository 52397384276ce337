//! `dacd refine`.

use anyhow::Result;
use clap::{Args, ValueEnum};
use dacd_study::Action;
use serde_json::json;

use crate::cli::Common;
use crate::text;

#[derive(Debug, Args)]
pub struct Refine {
    /// The study's name
    study: String,
    /// Make the proposed changes
    #[arg(long, group = "action")]
    apply: bool,
    /// Take back the latest refinement, or only that of one parameter
    #[arg(long, value_name = "PARAMETER", group = "action")]
    undo: Option<Option<String>>,
    /// List the changes so far, and propose none
    #[arg(long, group = "action")]
    history: bool,
    /// Print only the refined space, in this form
    #[arg(long, value_name = "FORM")]
    print: Option<Form>,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Form {
    /// A study file
    Toml,
    /// Python with Optuna's suggest_* calls
    Optuna,
}

pub fn refine(
    common: &Common,
    Refine { study, apply, undo, history, print }: Refine,
) -> Result<()> {
    let study = common.connect()?.join(&study)?;
    let mut proposals = match &undo {
        Some(parameter) => study.undo_refinement(parameter.as_deref())?,
        None if history => Vec::new(),
        None => study.refine(apply)?,
    };
    let (mut terms, is_made) = (study.terms()?, apply || undo.is_some());
    if !is_made {
        proposals.iter_mut().for_each(|proposal| _ = proposal.make(&mut terms.space));
    }
    let (file, optuna) = (terms.spec.to_toml(&terms.space), terms.space.to_optuna());
    let result = json!({ "proposals": proposals, "applied": is_made, "bound_changes": terms.bound_changes,
        "study_file": file, "optuna": optuna });
    let ending = match proposals.iter().any(|proposal| proposal.to != proposal.from) {
        _ if undo.is_some() => {
            "Undone. The daemon leaves these bounds alone until the next --apply.".into()
        }
        false if proposals.iter().any(|proposal| proposal.action == Action::Widen) => {
            "Nothing can move within these limits.".into()
        }
        false => "Nothing needs to move.".into(),
        true if apply => format!(
            "The changes are made. To take them back: {}",
            common.command_line(&["refine", study.name(), "--undo"])
        ),
        true => format!(
            "To make the changes: {}",
            common.command_line(&["refine", study.name(), "--apply"])
        ),
    };
    common.print(&result, |_| match print {
        Some(Form::Toml) => file,
        Some(Form::Optuna) => optuna,
        None if history => text::bound_changes(&terms.bound_changes),
        None => {
            let spaces = [("The refined study file", file), ("The same space for Optuna", optuna)];
            let [file, optuna] = spaces.map(|(heading, body)| text::section(heading, &body));
            format!("{}\n{file}\n{optuna}\n{ending}", text::proposals(&proposals))
        }
    })
}
