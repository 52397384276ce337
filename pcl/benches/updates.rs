//! Prints the SAC updates per second of a running trainer, for `benches/sac.py` to set beside its peers'.
//!
//! `cargo bench -p dacd-pcl --bench updates [-- WIDTH BATCH SECONDS]`, for two hidden layers of `WIDTH`.
//! The time includes acting, the maze and the choice of goals, but not the density model's updates.

use std::error::Error;
use std::time::Instant;

use dacd_pcl::{Setting, Task, Trainer};

/// Steps between looks at the clock.
const CHUNK: u64 = 50;

fn main() -> Result<(), Box<dyn Error>> {
    // Cargo adds `--bench`.
    let arguments = std::env::args().skip(1).filter(|arg| !arg.starts_with("--"));
    let numbers = arguments.map(|arg| arg.parse()).collect::<Result<Vec<f64>, _>>()?;
    let [width, batch, seconds] = match numbers[..] {
        [] => [64.0, 128.0, 2.0],
        [width, batch, seconds] => [width, batch, seconds],
        _ => return Err("give WIDTH BATCH SECONDS, or nothing".into()),
    };

    let task = Task::named("large")?;
    let mut settings = task.settings();
    settings.set("sac_layers", &Setting::List(vec![width; 2]))?;
    settings.set("sac_batch_size", &Setting::Number(batch))?;
    settings.set("mdn_train_frequency", &Setting::Number(1e6))?;
    let mut trainer = Trainer::new(&task, settings, 0)?;
    while trainer.updates() == 0 {
        trainer.advance(CHUNK);
    }

    let (start, before) = (Instant::now(), trainer.updates());
    while start.elapsed().as_secs_f64() < seconds {
        trainer.advance(CHUNK);
    }
    println!("{:.1}", (trainer.updates() - before) as f64 / start.elapsed().as_secs_f64());
    Ok(())
}
