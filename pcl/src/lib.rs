//! A PCL-style trainer: a goal-conditioned SAC agent whose goals come from a mixture density network,
//! filtered by quantiles of difficulty. `docs/trainer.md` describes the algorithm and its settings.
//!
//! ```
//! use dacd_pcl::{Setting, Task, Trainer};
//!
//! let task = Task::named("u")?;
//! let mut settings = task.settings();
//! let mut trainer = Trainer::new(&task, settings.clone(), 7)?;
//! trainer.advance(2_000);
//!
//! settings.set("q_lower", &Setting::Number(0.9))?;
//! trainer.apply(&settings)?;
//! trainer.advance(2_000);
//! println!("coverage {}, {:?}", trainer.evaluate(), trainer.metrics());
//! # Ok::<(), dacd_pcl::Error>(())
//! ```

mod average;
mod checkpoint;
mod curriculum;
mod error;
mod evaluation;
mod journal;
mod mdn;
mod noise;
mod replay;
mod sac;
mod setting;
mod settings;
mod task;
#[cfg(test)]
mod testing;
mod trainer;

pub use checkpoint::{CheckpointError, Streams};
pub use dacd_envs::Map;
pub use dacd_nn::{Cpu, Network};
#[cfg(feature = "torch")]
pub use dacd_nn::{Torch, TorchDevice};
pub use error::Error;
pub use journal::Episode;
pub use setting::Setting;
pub use settings::Settings;
pub use task::Task;
pub use trainer::Trainer;

/// A seeded random stream that gives the same numbers on every platform.
type Stream = rand_xoshiro::Xoshiro256PlusPlus;

/// ½·ln 2π, the constant in a Gaussian's log density.
const HALF_LN_TAU: f32 = 0.918_938_5;
