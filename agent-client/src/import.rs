//! Adding runs that ended elsewhere to a study.

use std::collections::{HashMap, HashSet};

use dacd_protocol::{MAX_MESSAGE_BYTES, RefusalKind, Request};
use dacd_study::{PastRun, Run, Spec, require};

use crate::{Client, Error};

/// A request ends once its runs take this many bytes. One run alone may take more.
const BATCH_BYTES: usize = 1 << 20;

/// What makes two runs the same, whichever kind of file they came through.
fn identity(run: &Run) -> String {
    let values = run
        .config
        .iter()
        .map(|(name, value)| (name, value.as_f64().map_or(value.clone(), Into::into)));
    format!("{:?}", (run.score, run.seed, &run.instance, values.collect::<Vec<_>>()))
}

/// Refuses runs that the study has already with further parameters, as it has after an import that
/// took a column of results for one. They would count twice.
fn check_not_narrowed(spec: &Spec, known: &[Run], runs: &[PastRun]) -> Result<(), Error> {
    let is_left_out = |name: &&String| !spec.space.contains_key(*name);
    let narrowed = |run: &Run| {
        let name = run.config.keys().find(is_left_out).filter(|_| run.round.is_none())?.clone();
        let mut run = run.clone();
        run.config.retain(|name, _| spec.space.contains_key(name));
        Some((identity(&run), name))
    };
    let wider: HashMap<_, _> = known.iter().filter_map(narrowed).collect();
    let whole: HashSet<_> = known.iter().filter(|_| !wider.is_empty()).map(identity).collect();
    // A few may match by chance, where values are choices and scores tie.
    let scored =
        runs.iter().filter(|past| past.run.score.is_some()).map(|past| identity(&past.run));
    let new: Vec<_> = scored.filter(|run| !whole.contains(run)).collect();
    let matches: Vec<_> = new.iter().filter_map(|run| wider.get(run)).collect();
    let Some(name) = matches.first().filter(|_| 2 * matches.len() > new.len()) else {
        return Ok(());
    };
    Err(RefusalKind::Conflict.because(format!(
        "{:?} has these runs already, with {name:?} as a parameter too; delete it first, or choose another name",
        spec.name
    )).into())
}

fn size(value: &impl serde::Serialize) -> usize {
    rmp_serde::to_vec_named(value).map_or(0, |bytes| bytes.len())
}

impl Client {
    /// Adds runs to the study of the spec's name, creating it if need be, and returns how many. Runs
    /// that it has already, by their values, score, seed and instance, are left out. So an import that was
    /// cut short is completed by making it again.
    pub fn import(&self, spec: &Spec, mut runs: Vec<PastRun>) -> Result<usize, Error> {
        let known = match self.join(&spec.name) {
            Err(Error::Refused(refusal)) if refusal.kind == RefusalKind::NotFound => Vec::new(),
            study => study?.runs()?,
        };
        check_not_narrowed(spec, &known, &runs)?;
        let mut unmatched = HashMap::<String, usize>::new();
        known.iter().for_each(|run| *unmatched.entry(identity(run)).or_default() += 1);
        runs.retain(|past| {
            let count = unmatched.get_mut(&identity(&past.run)).filter(|count| **count > 0);
            count.map(|count| *count -= 1).is_none()
        });
        // All is checked before anything is sent.
        let (count, room) = (runs.len(), MAX_MESSAGE_BYTES.saturating_sub(size(spec) + 1024));
        let (mut batches, mut bytes) = (vec![Vec::new()], 0);
        for past in runs {
            let (own, id) = (size(&past), past.run.id);
            past.check().map_err(|error| error.at(format!("run {id}")))?;
            require!(
                own <= room,
                "run {id}: with its reports it has {own} bytes; the limit is {room}"
            );
            match batches.last_mut() {
                Some(batch) if batch.is_empty() || bytes + own <= BATCH_BYTES.min(room) => {
                    batch.push(past);
                    bytes += own;
                }
                _ => {
                    batches.push(vec![past]);
                    bytes = own;
                }
            }
        }
        for runs in batches {
            self.link.ask(Request::Import { spec: spec.clone().into(), runs })?;
        }
        Ok(count)
    }
}
