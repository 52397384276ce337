//! The ways of setting PCL's parameters that are compared, each as a study.

use std::f64::consts::PI;

use dacd_client::{Config, Declaration, Report, Spec};

/// A way of setting the parameters.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Arm {
    /// Goals drawn uniformly, with a tuned SAC rate.
    Uniform,
    /// A band that moves to hold a success rate. The target, width, gain and rates are tuned.
    Band,
    /// Tuned constants.
    Static,
    /// Tuned constants, with both rates falling along a cosine to a tuned share of themselves.
    Annealed,
    /// dacd with its default settings.
    Dynamic,
    /// No study, but a long search over schedules.
    Headroom,
}

/// An arm, with its space and budget.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub name: &'static str,
    pub arm: Arm,
    /// Whether it has all nine parameters that can change, and not just four.
    pub wide: bool,
    pub runs: u64,
}

pub const ENTRIES: [Entry; 10] = [
    Entry { name: "uniform", arm: Arm::Uniform, wide: false, runs: 256 },
    Entry { name: "band", arm: Arm::Band, wide: false, runs: 256 },
    Entry { name: "static", arm: Arm::Static, wide: false, runs: 256 },
    Entry { name: "annealed", arm: Arm::Annealed, wide: false, runs: 256 },
    Entry { name: "dacd-128", arm: Arm::Dynamic, wide: false, runs: 128 },
    Entry { name: "dacd", arm: Arm::Dynamic, wide: false, runs: 256 },
    Entry { name: "wide-static", arm: Arm::Static, wide: true, runs: 512 },
    Entry { name: "wide-dacd", arm: Arm::Dynamic, wide: true, runs: 512 },
    Entry { name: "headroom", arm: Arm::Headroom, wide: false, runs: 1536 },
    Entry { name: "wide-headroom", arm: Arm::Headroom, wide: true, runs: 1536 },
];

const RATES: [&str; 2] = ["sac_learning_rate", "mdn_learning_rate"];

impl Entry {
    pub fn spec(self, steps: u64, seed: u64) -> Spec {
        let float = Declaration::float;
        let mut space = vec![(RATES[0], float(1e-4, 1e-2).log())];
        if self.arm != Arm::Uniform {
            space.push((RATES[1], float(1e-4, 1e-1).log()));
        }
        let mut spec = Spec { steps: Some(steps), seed, ..Spec::new(self.name, self.runs) };
        match self.arm {
            Arm::Uniform => {}
            Arm::Band => space.extend([
                ("target", float(0.1, 0.9)),
                ("width", float(0.01, 0.5).log()),
                ("gain", float(0.05, 1.0).log()),
            ]),
            _ => {
                space.push(("q_lower", float(0.5, 0.99).limits(0.0, 0.99)));
                space.push(("q_upper", float(0.81, 1.0)));
                spec.constraints.push("q_lower < q_upper".into());
            }
        }
        if self.arm == Arm::Annealed {
            space.push(("last_share", float(0.0, 0.5)));
        }
        if self.wide {
            space.extend([
                ("tau", float(0.005, 0.5).log()),
                ("gamma", float(0.9, 0.999)),
                ("target_entropy", float(-4.0, 1.0)),
                ("alpha_learning_rate", float(1e-5, 1e-2).log()),
                ("uniform_share", float(0.0, 1.0)),
            ]);
        }
        let dynamic = self.arm == Arm::Dynamic;
        space.into_iter().fold(spec, |spec, (name, declaration)| {
            spec.with(name, Declaration { dynamic, ..declaration })
        })
    }

    /// Turns a study's values into the trainer's, report by report.
    pub fn rule(self, steps: u64) -> impl FnMut(&Config, &Report) -> Config {
        let mut upper = 0.75;
        move |tuned, report| {
            let mut values = tuned.clone();
            let mut take = |name| values.remove(name).and_then(|v| v.as_f64()).expect("declared");
            let changes = match self.arm {
                Arm::Uniform => vec![("uniform_share", 1.0)],
                Arm::Band => {
                    let [target, width, gain] = ["target", "width", "gain"].map(take);
                    let excess = report.metrics.get("success_rate").map_or(0.0, |s| s - target);
                    upper = (upper + gain * excess).clamp(width, 1.0);
                    vec![("q_lower", upper - width), ("q_upper", upper)]
                }
                Arm::Annealed => {
                    let last = take("last_share");
                    let left = (1.0 + (PI * report.step as f64 / steps as f64).cos()) / 2.0;
                    RATES.map(|name| (name, take(name) * (last + (1.0 - last) * left))).into()
                }
                Arm::Static | Arm::Dynamic | Arm::Headroom => Vec::new(),
            };
            values.extend(changes.into_iter().map(|(name, number)| (name.into(), number.into())));
            values
        }
    }
}
