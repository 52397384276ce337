//! Saving a run, and going on from it in another.

use std::fs;

use dacd_pcl::Setting::{List, Number};
use dacd_pcl::{Episode, Setting, Streams, Task, Trainer};

/// A run under way. With a β above 0, the curriculum's record of its regions has a say.
fn run(task: &str, changes: &[(&str, Setting)], seed: u64, steps: u64) -> Trainer {
    let task = Task::named(task).unwrap();
    let mut settings = task.settings();
    for (name, value) in [("beta2", Number(1.0))].iter().chain(changes) {
        settings.set(name, value).unwrap();
    }
    let mut trainer = Trainer::new(&task, settings, seed).unwrap();
    trainer.advance(steps);
    trainer
}

fn future(mut trainer: Trainer) -> (Vec<(&'static str, f64)>, Vec<Episode>, u64) {
    trainer.advance(700);
    trainer.evaluate();
    (trainer.metrics(), trainer.episodes().into(), trainer.updates())
}

#[test]
fn a_run_of_another_seed_and_age_goes_on_exactly_as_the_saved_one() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("saved");
    for (task, saved_at, loaded_at) in [("motor", 1507, 0), ("large", 1333, 2100), ("u", 0, 1100)] {
        let (original, mut other) = (run(task, &[], 0, saved_at), run(task, &[], 1, loaded_at));
        original.save(&file).unwrap();
        other.load(&file, Streams::Saved).unwrap();
        assert_eq!(future(other), future(original), "{task}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_member_takes_what_was_learned_but_keeps_its_streams_and_values() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let original = run("large", &[], 0, 1500);
    original.save(file.path()).unwrap();
    let member = |seed, tau| {
        let mut member = run("large", &[("tau", Number(tau))], seed, 1500);
        member.load(file.path(), Streams::Own).unwrap();
        assert_eq!(member.metrics(), original.metrics());
        assert_eq!(member.settings().get("tau"), Some(Number(tau)));
        future(member)
    };
    let [twin, stranger, again, slower] =
        [(0, 0.1), (1, 0.1), (1, 0.1), (1, 0.01)].map(|(seed, tau)| member(seed, tau));
    assert_eq!(twin, future(original));
    assert_eq!(stranger, again);
    assert!(stranger != twin && stranger != slower);
}

#[cfg(feature = "torch")]
#[test]
fn a_checkpoint_passes_through_the_torch_back_end_unchanged() {
    let (file, original) = (tempfile::NamedTempFile::new().unwrap(), run("u", &[], 0, 1200));
    let (task, settings) = (Task::named("u").unwrap(), original.settings().clone());
    let mut copy = run("u", &[], 2, 0);
    original.save(file.path()).unwrap();
    for device in dacd_pcl::TorchDevice::available() {
        let mut torch = Trainer::<dacd_pcl::Torch>::on(device, &task, settings.clone(), 1).unwrap();
        torch.load(file.path(), Streams::Saved).unwrap();
        torch.save(file.path()).unwrap();
    }
    copy.load(file.path(), Streams::Saved).unwrap();
    assert_eq!(future(copy), future(original));
}

#[test]
fn a_damaged_or_mismatched_file_is_refused_and_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (file, mut trainer) = (folder.path().join("saved"), run("u", &[], 0, 1100));
    let mut refusal = || trainer.load(&file, Streams::Saved).unwrap_err().to_string();
    assert!(refusal().contains("cannot read the checkpoint"));
    for (task, layers, expected) in [
        ("motor", 32.0, "its task is the motor, but this run's is the maze #####/#rgg#/"),
        ("u", 8.0, "its sac_layers is [8,8], but this run's is [32,32]"),
    ] {
        run(task, &[("sac_layers", List(vec![layers; 2]))], 1, 10).save(&file).unwrap();
        assert!(refusal().contains(expected), "{}", refusal());
    }

    run("u", &[], 1, 1200).save(&file).unwrap();
    let good = fs::read(&file).unwrap();
    for at in (0..good.len()).step_by(good.len() / 40).chain([20, good.len() - 1]) {
        let flipped = [&good[..at], &[!good[at]], &good[at + 1..]].concat();
        for bytes in [&good[..at], &flipped] {
            fs::write(&file, bytes).unwrap();
            let expected = if at < 18 { "is no checkpoint" } else { "is damaged" };
            assert!(refusal().contains(expected), "at {at}: {}", refusal());
        }
    }
    let error = trainer.save(&file.join("inside")).unwrap_err();
    assert!(error.to_string().contains("cannot write the checkpoint"));
    assert_eq!(future(trainer), future(run("u", &[], 0, 1100)));
}
