//! Every setting of the trainer, declared once with its type, limits and plain value.

use crate::setting::{Field, Limits};
use crate::{Error, Setting};

/// Any rate is allowed: one that is too high makes a run diverge, which a tuner has to cope with.
const RATE: Limits = 0.0..=f64::MAX;
const SHARE: Limits = 0.0..=1.0;
const WEIGHT: Limits = 0.0..=1e6;
const PERIOD: Limits = 1.0..=1e6;
// Sizes stop above the paper's largest (1,024 units or samples), so a typo cannot exhaust memory.
const WIDTH: Limits = 1.0..=2048.0;
const BATCH: Limits = 1.0..=4096.0;

const DYNAMIC: bool = true;
const FIXED: bool = false;

macro_rules! settings {
    ($($name:ident: $type:ty = $plain:expr, $limits:expr, $dynamic:expr;)*) => {
        /// The trainer's settings, each within its limits. Start from [`Task::settings`](crate::Task::settings).
        #[derive(Clone, Debug, PartialEq)]
        pub struct Settings {
            $(pub(crate) $name: $type,)*
        }

        impl Settings {
            pub(crate) fn plain() -> Self {
                Self { $($name: $plain,)* }
            }

            /// The names of all settings.
            pub fn names() -> &'static [&'static str] {
                &[$(stringify!($name),)*]
            }

            /// Whether the setting can change while a run trains. False for an unknown name.
            pub fn is_dynamic(name: &str) -> bool {
                match name {
                    $(stringify!($name) => $dynamic,)*
                    _ => false,
                }
            }

            /// Changes one setting, after checking its name, type and limits.
            pub fn set(&mut self, name: &str, value: &Setting) -> Result<(), Error> {
                match name {
                    $(stringify!($name) => self.$name = read(stringify!($name), value, &$limits)?,)*
                    _ => return Err(Error::UnknownSetting(name.into())),
                }
                Ok(())
            }

            fn stored(&self, name: &str) -> Option<Setting> {
                match name {
                    $(stringify!($name) => self.$name.write(),)*
                    _ => None,
                }
            }
        }
    };
}

settings! {
    q_lower: f64 = 0.95, SHARE, DYNAMIC;
    q_upper: f64 = 1.0, SHARE, DYNAMIC;
    uniform_share: f64 = 0.0, SHARE, DYNAMIC;
    samples: usize = 200, (1.0..=10_000.0), FIXED;
    beta1: f64 = 0.0, WEIGHT, FIXED;
    beta2: f64 = 0.0, WEIGHT, FIXED;
    beta3: f64 = 0.0, WEIGHT, FIXED;

    mdn_learning_rate: f64 = 1e-2, RATE, DYNAMIC;
    mdn_layers: Vec<usize> = vec![32, 32], WIDTH, FIXED;
    mdn_mixtures: usize = 6, (1.0..=64.0), FIXED;
    mdn_batch_size: usize = 64, BATCH, FIXED;
    mdn_train_frequency: usize = 8, PERIOD, FIXED;
    lambda1: f64 = 1.0, WEIGHT, FIXED;
    lambda2: f64 = 0.0, WEIGHT, FIXED;
    lambda3: f64 = 0.0, WEIGHT, FIXED;

    sac_learning_rate: f64 = 1.5e-3, RATE, DYNAMIC;
    sac_layers: Vec<usize> = vec![32, 32], WIDTH, FIXED;
    sac_batch_size: usize = 64, BATCH, FIXED;
    sac_train_frequency: usize = 1, PERIOD, FIXED;
    tau: f64 = 0.01, SHARE, DYNAMIC;
    gamma: f64 = 0.98, SHARE, DYNAMIC;
    target_entropy: f64 = -2.0, (-100.0..=100.0), DYNAMIC;
    alpha_learning_rate: Option<f64> = None, RATE, DYNAMIC;
    initial_alpha: f64 = 0.2, (1e-6..=100.0), FIXED;
    warmup_steps: usize = 1000, (0.0..=1e9), FIXED;

    action_repeat: usize = 10, (1.0..=100.0), FIXED;
    dense_reward: bool = false, SHARE, FIXED;
}

fn read<T: Field>(name: &'static str, value: &Setting, limits: &Limits) -> Result<T, Error> {
    let error = || Error::BadValue { name, value: value.clone(), expected: T::expected(limits) };
    T::read(value, limits).ok_or_else(error)
}

impl Settings {
    /// The value in effect, or `None` for an unknown name. Until `alpha_learning_rate` is set, it
    /// reads as `sac_learning_rate`.
    pub fn get(&self, name: &str) -> Option<Setting> {
        match name {
            "alpha_learning_rate" => self.alpha_rate().write(),
            _ => self.stored(name),
        }
    }

    pub(crate) fn alpha_rate(&self) -> f64 {
        self.alpha_learning_rate.unwrap_or(self.sac_learning_rate)
    }

    /// Checks what `set` cannot, since a caller may pass through a crossed band on the way to a good one.
    pub fn check(&self) -> Result<(), Error> {
        if self.q_lower > self.q_upper {
            return Err(Error::CrossedQuantiles { lower: self.q_lower, upper: self.q_upper });
        }
        Ok(())
    }

    /// Checks that a run can go on with `next`.
    pub(crate) fn check_change(&self, next: &Self) -> Result<(), Error> {
        for &name in Self::names().iter().filter(|name| !Self::is_dynamic(name)) {
            if let (Some(from), Some(to)) = (self.get(name), next.get(name))
                && from != to
            {
                return Err(Error::NotDynamic { name, from, to });
            }
        }
        next.check()
    }
}
