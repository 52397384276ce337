//! The speed of a running trainer, with acting, the maze and the choice of goals, but without the
//! density model's updates.

use std::time::Instant;

use dacd_pcl::{Error, Network, Setting, Task, Trainer};

/// SAC updates per second, over some `seconds`, for `depth` hidden layers of a `width`.
pub fn updates_per_second<N: Network>(
    device: N::Device,
    [width, depth, batch, seconds]: [f64; 4],
) -> Result<f64, Error> {
    let task = Task::named("large")?;
    let mut settings = task.settings();
    settings.set("sac_layers", &Setting::List(vec![width; depth as usize]))?;
    settings.set("sac_batch_size", &Setting::Number(batch))?;
    settings.set("mdn_train_frequency", &Setting::Number(1e6))?;
    let mut trainer = Trainer::<N>::on(device, &task, settings, 0)?;
    // The first updates set up buffers.
    while trainer.updates() < 3 {
        trainer.advance(1);
    }

    let (start, before) = (Instant::now(), trainer.updates());
    while start.elapsed().as_secs_f64() < seconds {
        trainer.advance(1);
    }
    Ok((trainer.updates() - before) as f64 / start.elapsed().as_secs_f64())
}
