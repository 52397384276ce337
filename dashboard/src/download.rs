//! Files to take away: their names, and a schedule as CSV.

use dacd_study::{Band, Schedule, Value, step_at};
use sha2::{Digest, Sha256};

/// A study's name as a file's, which no other study's gives. It is no path, no option and not hidden.
pub fn file_name(study: &str) -> String {
    let is_odd = |c: char| !c.is_alphanumeric() && !"_-.@".contains(c);
    let plain = study.replace(is_odd, "_").trim_start_matches(['.', '-']).to_string();
    // The digest keeps `a/b` apart from `a b`.
    if plain == study { plain } else { format!("{plain}+{:.8x}", Sha256::digest(study)) }
}

/// A row for each point of training, with every parameter's median there.
pub fn schedule_csv(schedule: &Schedule) -> String {
    // A spreadsheet would run text that starts like a formula.
    let text = |text: &str| match text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        true => format!("'{text}"),
        false => text.to_string(),
    };
    let courses: Vec<_> =
        schedule.parameters.iter().filter(|(_, bands)| !bands.is_empty()).collect();
    let names = courses.iter().map(|(name, _)| text(name));
    let headings = ["progress".into(), "step".into()].into_iter().chain(names).collect();
    let row = |&Band { progress, .. }: &Band| {
        let step = schedule.steps.map(|steps| step_at(progress, steps).to_string());
        let cell = |(_, bands): &(_, &Vec<Band>)| {
            // A run may have applied what is none of the choices.
            match bands.iter().find(|band| band.progress == progress).map(|band| &band.median) {
                None => String::new(),
                Some(Value::Text(choice)) => text(choice),
                Some(value) => serde_json::json!(value).to_string(),
            }
        };
        let place = [progress.to_string(), step.unwrap_or_default()];
        place.into_iter().chain(courses.iter().map(cell)).collect::<Vec<_>>()
    };
    let longest = courses.iter().map(|(_, bands)| *bands).max_by_key(|bands| bands.len());
    let mut table = csv::Writer::from_writer(Vec::new());
    for cells in [headings].into_iter().chain(longest.into_iter().flatten().map(row)) {
        table.write_record(cells).expect("the rows are of one length");
    }
    String::from_utf8_lossy(&table.into_inner().expect("memory takes any bytes")).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn different_studies_get_different_file_names() {
        let kept = ["迷路", "実験", "ppo@0", "ppo_0", "a_b"];
        assert_eq!(kept.map(file_name), kept);
        // As `sha256sum` gives them.
        assert_eq!(["a/b", "a b"].map(file_name), ["a_b+c14cddc0", "a_b+c8687a08"]);
    }
}
