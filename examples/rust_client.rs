//! Tunes a training loop of your own with the Rust client. Here it is stochastic gradient descent
//! on a noisy bowl, where a step size that falls beats every constant one.
//!
//! ```sh
//! cargo run --release --example rust_client -- ./dacd-data
//! cargo run --release -- schedule descent --data ./dacd-data
//! ```

use anyhow::{Context, Result};
use dacd_client::{Client, Declaration, Direction, Report, Run, Spec};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const STEPS: u64 = 200;
const REPORT_EVERY: usize = 20;

/// Trains with whatever step size the daemon sends, and returns the log of the final loss.
fn train(run: &mut Run) -> Result<f64> {
    let mut random = StdRng::seed_from_u64(run.seed());
    let mut weights = [10.0f64; 16];
    let loss = |weights: &[f64]| weights.iter().map(|weight| weight * weight).sum::<f64>().ln();
    for step in (0..STEPS).step_by(REPORT_EVERY) {
        let values = run.report(Report::at(step).metric("loss", loss(&weights)))?;
        let rate = values["rate"].as_f64().context("rate is a number")?;
        for _ in 0..REPORT_EVERY {
            weights =
                weights.map(|weight| weight - rate * (weight + random.random_range(-3.0..3.0)));
        }
    }
    Ok(loss(&weights))
}

fn main() -> Result<()> {
    // `Client::connect()` would use a running `dacd serve` instead.
    let client = Client::local(std::env::args().nth(1).context("give a data folder")?)?;
    let spec =
        Spec { direction: Direction::Minimize, steps: Some(STEPS), ..Spec::new("descent", 240) };
    let study = client.study(&spec.with("rate", Declaration::float(1e-3, 1.0).log().dynamic()))?;

    for run in study.iter() {
        let mut run = run?;
        let score = train(&mut run)?;
        run.finish(score)?;
    }

    let best = study.best()?;
    println!("best fixed rate {}, log loss {:.2}", best.config["rate"], best.score);
    let mut run = study.deploy(7)?;
    let score = train(&mut run)?;
    println!("the winner on a new seed: log loss {score:.2}");
    Ok(run.finish(score)?)
}
