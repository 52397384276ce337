//! Whole runs: they learn, they repeat, and every setting acts on them.

use dacd_nn::{Cpu, Instructions};
use dacd_pcl::Setting::{List, Number};
use dacd_pcl::{Setting, Settings, Task, Trainer};

fn start(task: &str, changes: &[(&str, Setting)], seed: u64) -> Trainer {
    let task = Task::named(task).unwrap();
    let mut settings = task.settings();
    changes.iter().for_each(|(name, value)| settings.set(name, value).unwrap());
    Trainer::new(&task, settings, seed).unwrap()
}

/// The metrics at the end, which any difference in training disturbs.
fn trace(mut trainer: Trainer, steps: u64) -> Vec<(&'static str, f64)> {
    trainer.advance(steps - trainer.steps());
    trainer.evaluate();
    trainer.metrics()
}

/// Mean coverage over four seeds, before and after a run at the defaults.
fn learning(task: &Task) -> [f64; 2] {
    [0, task.steps()].map(|steps| {
        let run = |seed| {
            let mut trainer = Trainer::new(task, task.settings(), seed).unwrap();
            trainer.advance(steps);
            trainer.evaluate()
        };
        (0..4).map(run).sum::<f64>() / 4.0
    })
}

#[test]
fn it_learns_the_motor() {
    let [before, after] = learning(&Task::named("motor").unwrap());
    assert!(before < 0.2 && after > 0.75, "from {before} to {after}");
}

#[test]
fn it_learns_a_users_own_maze() {
    let [before, after] =
        learning(&Task::from_map("######\n#r..g#\n#.##.#\n#g..g#\n######\n").unwrap());
    assert!(before < 0.4 && after > 0.85, "from {before} to {after}");
}

#[test]
fn it_covers_most_of_the_large_maze() {
    let [before, after] = learning(&Task::named("large").unwrap());
    assert!(before < 0.2 && after > 0.6, "from {before} to {after}");
}

#[test]
fn a_seed_reproduces_a_run_on_every_task() {
    for task in Task::NAMES {
        let run = |seed| trace(start(task, &[], seed), 1500);
        assert_eq!(run(3), run(3), "{task}");
        assert_ne!(run(3), run(4), "{task}");
    }
}

#[test]
fn vector_instruction_sets_give_the_same_run() {
    let task = Task::named("large").unwrap();
    // Plain code has no fused multiply-add, so it rounds differently.
    for &instructions in &Instructions::available()[1..] {
        let trainer = Trainer::<Cpu>::on(instructions, &task, task.settings(), 0).unwrap();
        assert_eq!(trace(trainer, 2000), trace(start("large", &[], 0), 2000));
    }
}

#[test]
fn watching_a_run_or_splitting_it_up_changes_nothing() {
    let mut watched = start("large", &[], 0);
    for steps in [0, 1, 7, 500, 493, 1, 300, 611] {
        watched.advance(steps);
        watched.evaluate();
        watched.metrics();
        watched.apply(&watched.settings().clone()).unwrap();
    }
    assert_eq!(trace(watched, 2500), trace(start("large", &[], 0), 2500));
}

/// A legal value unlike the default.
fn other_value(name: &str, settings: &Settings) -> Setting {
    match settings.get(name).unwrap() {
        List(_) => List(vec![19.0, 5.0, 33.0]),
        Number(_) if name == "q_upper" => Number(0.96),
        Number(value) if value.fract() == 0.0 => Number(value + 1.0),
        Number(value) => Number(value / 2.0),
    }
}

#[test]
fn every_setting_changes_the_run() {
    let defaults = start("u", &[], 0).settings().clone();
    let usual = trace(start("u", &[], 0), 1500);
    for name in Settings::names() {
        let changed = start("u", &[(name, other_value(name, &defaults))], 0);
        assert_ne!(trace(changed, 1500), usual, "{name}");
    }
}

#[test]
fn nine_settings_change_a_run_midway_and_the_rest_refuse() {
    let (usual, mut dynamic) = (trace(start("u", &[], 0), 1600), 0);
    for name in Settings::names() {
        let mut trainer = start("u", &[], 0);
        let mut settings = trainer.settings().clone();
        settings.set(name, &other_value(name, &settings)).unwrap();
        trainer.advance(1100);
        assert_eq!(trainer.apply(&settings).is_ok(), Settings::is_dynamic(name), "{name}");
        assert_eq!(trace(trainer, 1600) != usual, Settings::is_dynamic(name), "{name}");
        dynamic += usize::from(Settings::is_dynamic(name));
    }
    assert_eq!(dynamic, 9);
}

#[test]
fn with_only_uniform_goals_the_band_has_no_say() {
    let run = |lower| {
        trace(start("u", &[("uniform_share", Number(1.0)), ("q_lower", Number(lower))], 0), 1500)
    };
    assert_eq!(run(0.1), run(0.9));
}

#[test]
fn metrics_appear_as_they_become_known() {
    let names = |trainer: &Trainer| {
        trainer.metrics().iter().map(|metric| metric.0).collect::<Vec<_>>().join(" ")
    };
    let mut trainer = start("medium", &[], 0);
    assert_eq!(names(&trainer), "");
    trainer.advance(1000);
    assert_eq!(names(&trainer), "success_rate goal_difficulty goal_distance mdn_log_likelihood");
    trainer.advance(100);
    trainer.evaluate();
    assert!(names(&trainer).ends_with("mdn_log_likelihood critic_loss entropy alpha coverage"));
    assert_eq!((trainer.steps(), trainer.updates()), (1100, 50));
}

#[test]
fn a_diverged_run_goes_on_and_scores_nan() {
    for task in ["motor", "large"] {
        for rate in ["sac_learning_rate", "mdn_learning_rate"] {
            for value in [1e20, 1e300] {
                let mut trainer = start(task, &[(rate, Number(value))], 0);
                trainer.advance(2000);
                assert!(trainer.evaluate().is_nan(), "{task}: {rate} = {value}");
                assert!(trainer.metrics().iter().all(|(_, value)| value.is_finite()));
            }
        }
    }
}

#[test]
fn the_smallest_sizes_work() {
    let ones =
        ["samples", "mdn_mixtures", "mdn_batch_size", "mdn_train_frequency", "sac_batch_size"];
    let mut changes = ones.map(|name| (name, Number(1.0))).to_vec();
    changes.extend(["sac_layers", "mdn_layers"].map(|name| (name, List(vec![1.0]))));
    changes.push(("warmup_steps", Number(0.0)));
    let mut trainer = start("large", &changes, 0);
    trainer.advance(500);
    assert!(trainer.evaluate().is_finite());
}

#[test]
fn the_papers_largest_sizes_work() {
    let changes = [
        ("sac_layers", List(vec![800.0; 8])),
        ("mdn_layers", List(vec![1024.0; 8])),
        ("sac_batch_size", Number(1000.0)),
        ("mdn_batch_size", Number(1024.0)),
        ("mdn_mixtures", Number(12.0)),
        ("samples", Number(1100.0)),
        ("warmup_steps", Number(7.0)),
    ];
    let mut trainer = start("u", &changes, 0);
    trainer.advance(8);
    let names: Vec<&str> = trainer.metrics().iter().map(|metric| metric.0).collect();
    assert!(names.contains(&"critic_loss") && names.contains(&"mdn_log_likelihood"), "{names:?}");
}

#[test]
fn training_allocates_nothing_once_under_way() {
    let extras = ["lambda2", "lambda3", "beta1", "beta2", "beta3"].map(|name| (name, Number(0.01)));
    let mut trainer = start("large", &extras, 0);
    trainer.advance(1001);
    assert_eq!(allocation_counter::measure(|| trainer.advance(3000)).count_total, 0);
}

#[cfg(feature = "torch")]
#[test]
fn the_torch_back_end_trains_like_the_cpu_one() {
    let mut cpu = start("u", &[("warmup_steps", Number(40.0))], 0);
    // Rounding differences grow as a run goes on, so only a short one can agree.
    cpu.advance(80);
    let (task, metrics) = (Task::named("u").unwrap(), cpu.metrics());
    for device in dacd_nn::TorchDevice::available() {
        let mut torch =
            Trainer::<dacd_nn::Torch>::on(device, &task, cpu.settings().clone(), 0).unwrap();
        torch.advance(80);
        assert_eq!(metrics.len(), torch.metrics().len());
        for ((name, expected), (_, value)) in metrics.iter().zip(torch.metrics()) {
            assert!(
                (value - expected).abs() < 1e-2 * (1.0 + expected.abs()),
                "{name} on {device:?}: {value}, {expected}"
            );
        }
        assert!((cpu.evaluate() - torch.evaluate()).abs() < 0.1);
    }
}
