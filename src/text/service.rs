//! A daemon's status and keys, and what was done to a study by hand.

use dacd_client::{Intervened, Intervention, Key, Status};
use dacd_study::counted;
use indicatif::{HumanBytes, HumanDuration};

use super::Column::{Number, Text};
use super::{section, table};

/// Runs that are listed. `--json` has more.
const LISTED: usize = 20;

pub fn status(status: &Status) -> String {
    let Status { version, pid, data, disk, .. } = status;
    let uptime =
        HumanDuration(std::time::Duration::try_from_secs_f64(status.uptime).unwrap_or_default());
    let health = if status.healthy { "healthy" } else { "not healthy" };
    let mut text = format!("dacd {version} is {health}: process {pid}, up for {uptime}\n");
    text.extend(status.problems.iter().map(|problem| format!("Problem: {problem}\n")));
    let [history, free, total] = [disk.history, disk.free, disk.total].map(HumanBytes);
    let studies = counted(status.studies, "study", "studies");
    let connections = counted(status.connections, "connection", "connections");
    text += &format!(
        "\nData     {data}: {studies} in {history}\nDisk     {free} free of {total}\n\
         Sockets  {}\nWorkers  {} training, {} waiting for a run; {connections}\n",
        status.endpoints.join("\n         "),
        status.running,
        status.waiting,
    );
    if status.workers.is_empty() {
        return text;
    }
    let rows = status.workers.iter().take(LISTED).map(|worker| {
        let key = worker.key.clone().unwrap_or("(local)".into());
        vec![worker.study.clone(), worker.run.to_string(), key, format!("{:.0} s", worker.silent)]
    });
    let mut list = table(&[Text("study"), Number("run"), Text("key"), Number("silent for")], rows);
    list.extend((status.running > LISTED).then(|| format!("and {} more", status.running - LISTED)));
    text + "\n" + &section("Training now", &list)
}

pub fn keys(keys: &[Key]) -> String {
    let row = |key: &Key| vec![key.name.clone(), key.access.to_string(), key.public_key.into()];
    table(&[Text("name"), Text("access"), Text("public key")], keys.iter().map(row))
}

pub fn intervention(made: &Intervened) -> String {
    let runs = match &made.runs[..] {
        [run] => format!("run {run}"),
        runs if runs.len() > LISTED => format!("{} runs", runs.len()),
        runs => {
            format!("runs {}", runs.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
        }
    };
    match &made.action {
        Intervention::Pause {} => "paused".into(),
        Intervention::Unpause {} => "resumed".into(),
        Intervention::Extend { runs } => format!("extended by {}", counted(*runs, "run", "runs")),
        Intervention::Stop { .. } => format!("stopped {runs}"),
        Intervention::Enqueue { values } => format!("enqueued {}", assignments(values)),
        Intervention::Pin { values, .. } => format!("pinned {} in {runs}", assignments(values)),
        Intervention::Unpin { .. } => format!("unpinned {runs}"),
    }
}

pub fn interventions(all: &[Intervened]) -> String {
    let line = |made: &Intervened| {
        let ago = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64() - made.at;
        let ago = HumanDuration(std::time::Duration::try_from_secs_f64(ago).unwrap_or_default());
        let key = made.key.as_ref().map(|key| format!(", with the key {key}")).unwrap_or_default();
        format!("{ago} ago{key}: {}\n", intervention(made))
    };
    all.iter().map(line).collect()
}

fn assignments(values: &dacd_client::Config) -> String {
    values.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(", ")
}
