//! White-box benchmarks of dynamic algorithm configuration: cheap to run, with known optima.

mod leading_ones;
mod luby;
mod problem;
mod sigmoid;
mod step_size;
mod yardsticks;

pub use leading_ones::LeadingOnes;
pub use luby::Luby;
pub use problem::{Chance, Episode, Knob, Problem, play};
pub use sigmoid::Sigmoid;
pub use step_size::StepSize;
pub use yardsticks::Yardsticks;

/// Its stream is fixed, so a seed means the same episode in every build.
type Generator = rand_xoshiro::Xoshiro256PlusPlus;
