//! The static search, through the real engine: `cargo bench --bench search -- [PART]…`, where a part
//! is `noisy`, `refinement`, `stopping` or `time`.

mod noisy;
mod refinement;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/engine/simulator.rs"]
mod simulator;
mod stopping;
mod time;

use dacd_models::stats::Student;

/// A mean with its standard error.
fn estimate(values: &[f64]) -> String {
    Student::of(values).map_or(String::new(), |s| format!("{:.3} ± {:.3}", s.mean, s.error))
}

fn main() {
    let asked: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let parts: [(_, fn()); 4] = [
        ("noisy", noisy::run),
        ("refinement", refinement::run),
        ("stopping", stopping::run),
        ("time", time::run),
    ];
    for (name, run) in parts {
        if asked.is_empty() || asked.iter().any(|word| word == name) {
            run();
        }
    }
}
