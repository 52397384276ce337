//! A schedule as CSV.

use dacd_study::{Band, Schedule, Value, step_at};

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
