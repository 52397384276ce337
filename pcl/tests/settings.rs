//! Tasks and settings as a caller meets them: names, limits and errors.

use dacd_pcl::Setting::{List, Number};
use dacd_pcl::{Settings, Task, Trainer};

fn large() -> Task {
    Task::named("large").unwrap()
}

#[test]
fn every_default_is_a_value_that_set_accepts() {
    for task in Task::NAMES.map(|name| Task::named(name).unwrap()) {
        for mut settings in [task.settings(), task.plain_settings()] {
            for name in Settings::names() {
                let value = settings.get(name).unwrap();
                settings.set(name, &value).unwrap();
                assert_eq!(settings.get(name), Some(value));
            }
        }
    }
}

#[test]
fn a_bad_value_is_refused_with_what_would_do() {
    let layers = "a list of 1 to 10 whole numbers from 1 to 2048, such as [64,64]";
    let cases = [
        ("q_lower", Number(1.5), "1.5", "a finite number from 0 to 1"),
        ("tau", Number(f64::NAN), "NaN", "a finite number from 0 to 1"),
        ("gamma", List(vec![0.9]), "[0.9]", "a finite number from 0 to 1"),
        ("sac_learning_rate", Number(f64::INFINITY), "inf", "a finite number from 0 up"),
        ("samples", Number(2.5), "2.5", "a whole number from 1 to 10000"),
        ("sac_batch_size", Number(0.0), "0", "a whole number from 1 to 4096"),
        ("mdn_batch_size", Number(1.5e30), "1.5e30", "a whole number from 1 to 4096"),
        ("dense_reward", Number(2.0), "2", "0 (off) or 1 (on)"),
        ("sac_layers", Number(64.0), "64", layers),
        ("sac_layers", List(vec![]), "[]", layers),
        ("mdn_layers", List(vec![64.0, 64_000.0]), "[64,64000]", layers),
    ];
    for (name, value, shown, expected) in cases {
        let mut settings = large().settings();
        let message = settings.set(name, &value).unwrap_err().to_string();
        assert_eq!(message, format!("{name}: got {shown}, but it must be {expected}"));
        assert_eq!(settings, large().settings());
    }
}

#[test]
fn an_unknown_name_lists_the_known_ones() {
    let message = large().settings().set("q_low", &Number(0.5)).unwrap_err().to_string();
    assert!(
        message.contains("`q_low`") && Settings::names().iter().all(|name| message.contains(name))
    );
    assert_eq!(large().settings().get("q_low"), None);

    let message = Task::named("huge").unwrap_err().to_string();
    assert!(message.contains("`huge`") && Task::NAMES.iter().all(|name| message.contains(name)));
}

#[test]
fn a_bad_map_says_where_it_is_wrong() {
    let message = Task::from_map("####/#rx#/####").unwrap_err().to_string();
    assert!(message.starts_with("bad map: row 2, column 3: 'x' is not a cell"), "{message}");
}

#[test]
fn the_rate_of_alpha_follows_that_of_sac_until_it_is_set() {
    let mut settings = large().settings();
    settings.set("sac_learning_rate", &Number(0.004)).unwrap();
    assert_eq!(settings.get("alpha_learning_rate"), Some(Number(0.004)));
    settings.set("alpha_learning_rate", &Number(1e-4)).unwrap();
    settings.set("sac_learning_rate", &Number(0.002)).unwrap();
    assert_eq!(settings.get("alpha_learning_rate"), Some(Number(1e-4)));
}

#[test]
fn crossed_quantiles_are_refused_by_the_trainer_but_equal_ones_are_not() {
    let mut settings = large().settings();
    settings.set("q_lower", &Number(0.5)).unwrap();
    settings.set("q_upper", &Number(0.5)).unwrap();
    let mut trainer = Trainer::new(&large(), settings.clone(), 0).unwrap();
    trainer.advance(200);

    settings.set("q_upper", &Number(0.25)).unwrap();
    let error = trainer.apply(&settings).unwrap_err();
    assert!(error.to_string().starts_with("q_lower (0.5) is above q_upper (0.25)"));
    assert_eq!(Trainer::new(&large(), settings, 0).err(), Some(error));
}

#[test]
fn changing_a_fixed_setting_is_refused_whole() {
    let mut settings = large().settings();
    let mut trainer = Trainer::new(&large(), settings.clone(), 0).unwrap();
    settings.set("tau", &Number(0.5)).unwrap();
    settings.set("sac_layers", &List(vec![8.0])).unwrap();
    let message = trainer.apply(&settings).unwrap_err().to_string();
    assert!(
        message.starts_with("sac_layers cannot change while a run trains (from [32,32] to [8])")
    );
    assert_eq!(trainer.settings(), &large().settings());
}
