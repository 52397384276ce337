//! Looking at policies, exporting them, and training with instances or a policy file.

use dacd_client::{Client, Declaration, Report, Spec};
use dacd_study::LearnerName;
use serde_json::json;

use crate::lab::{Lab, trainer_study};

/// A finished study in which the best mode is `=calm` while `wind` is low, and `wild, "very"` above that.
fn sailing(lab: &Lab, learner: LearnerName) {
    let modes = Declaration::choice(["=calm", "wild, \"very\""]).dynamic();
    let spec = Spec { steps: Some(10), learner, ..Spec::new("sail", 60).with("@mode", modes) };
    let client = Client::local(lab.data()).unwrap();
    for run in client.study(&spec).unwrap().iter() {
        let (mut run, mut total, mut reward) = (run.unwrap(), 0.0, None);
        for step in 0..10 {
            let wind = (step + run.seed() % 5) as f64;
            let values =
                run.report(Report { reward, ..Report::at(step).metric("wind", wind) }).unwrap();
            total += *reward.insert(f64::from((values["@mode"] == "=calm".into()) == (wind < 6.0)));
        }
        run.finish_with_reward(total, reward.unwrap()).unwrap();
    }
}

#[test]
fn a_policy_is_listed_explained_and_written_as_a_csv_whose_text_stays_text() {
    let lab = Lab::new();
    sailing(&lab, LearnerName::Auto);
    let versions = lab.json("policy sail");
    let winner = versions.as_array().unwrap().last().unwrap();
    assert_eq!(
        [&winner["role"], &winner["learner"], &winner["score"]],
        [&json!("winner"), &json!("fqi"), &json!(10.0)]
    );
    assert!(lab.text("schedule sail").contains("it rises by 100% of its limits"));
    assert!(lab.text("schedule sail --run 0").contains("The run had no policy"));
    assert!(lab.text("schedule sail --version 0").contains("stays at its best fixed value"));

    lab.text("schedule sail --csv schedule.csv");
    let rows: Vec<_> = csv::Reader::from_path(lab.path("schedule.csv"))
        .unwrap()
        .into_records()
        .map(Result::unwrap)
        .collect();
    assert!(
        std::fs::read_to_string(lab.path("schedule.csv"))
            .unwrap()
            .starts_with("progress,step,'@mode\n")
    );
    assert_eq!(
        [&rows[0], &rows[20]],
        [&vec!["0", "0", "'=calm"], &vec!["1", "10", "wild, \"very\""]]
    );

    for (arguments, expected) in [
        ("schedule sail --version 99", "no policy version 99"),
        ("schedule sail --run 999", "no run 999"),
        ("schedule sail --instance a", "no instance \"a\""),
        ("policy sail --out missing/policy.json", "cannot write missing/policy.json"),
        ("train --task u --policy schedule.csv", "schedule.csv: this is not a policy file"),
    ] {
        assert!(lab.error(arguments).contains(expected), "{arguments}");
    }
    lab.text("policy sail --out policy.json");
    assert!(lab.error("train --task u --policy policy.json").contains("@mode"));
}

#[test]
fn an_exported_policy_trains_as_its_confirmation_runs_did() {
    let lab = Lab::new();
    let rate = "space.sac_learning_rate = { low = 1e-3, high = 1e-2, log = true, dynamic = true }";
    lab.create(&format!("{}\n{rate}", trainer_study(12).replace("1500", "3000")));
    assert!(lab.error("policy quick --out policy.json").contains("no policy yet"));
    lab.text("train --task large --study quick");
    let run = lab.json("runs quick")[11].clone();
    lab.text(&format!("policy quick --out policy.json --version {}", run["policy"]));
    std::fs::remove_dir_all(lab.data()).unwrap();
    let trained =
        lab.json(&format!("train --task large --policy policy.json --seed {}", run["seed"]));
    assert_eq!([&trained["coverage"], &trained["steps"]], [&run["score"], &json!(3000)]);
    assert!(!lab.data().exists());
}

#[test]
fn instances_name_the_trainers_tasks_and_reach_any_program() {
    let lab = Lab::new();
    lab.write("hall.txt", "#####\n#r.g#\n#####\n");
    let instances = "[instances]
        u = { features.cells = 7 }
        'hall.txt' = { features.cells = 3, steps = 1200 }
        large = { features.cells = 46, test = true }";
    lab.create(&format!("{}\n{instances}", trainer_study(12)));
    assert!(lab.error("train --task u --study quick").contains("leave --task and --map out"));
    assert!(lab.text("train --study quick").contains("on the test instance"));
    let runs = lab.json("runs quick");
    assert!(
        runs.as_array()
            .unwrap()
            .iter()
            .all(|run| (run["phase"] == "confirm") == (run["instance"] == "large"))
    );
    assert_eq!(lab.json("train --map hall.txt --study quick --deploy")["steps"], 1200);
    assert_eq!(lab.json("runs quick --deployed")[0]["instance"], "hall.txt");

    lab.write(
        "any.toml",
        &format!("name = 'any'\nruns = 4\nspace.x = {{ low = 0, high = 1 }}\n{instances}"),
    );
    lab.write(
        "size.sh",
        "[ \"$1\" = u ] && [ \"$DACD_FEATURES\" = '{\"cells\":7.0}' ] && echo 1 || echo 0",
    );
    lab.text("run any.toml -- sh size.sh {instance}");
    let runs = lab.json("runs any");
    assert!(
        runs.as_array()
            .unwrap()
            .iter()
            .all(|run| (run["score"] == 1.0) == (run["instance"] == "u"))
    );
}

#[cfg(feature = "torch")]
#[test]
fn a_dqn_policy_is_learned_on_the_torch_back_end() {
    let error = Lab::new().error("serve --backend torch --device cuda:200");
    assert!(error.contains("no CUDA device 200"), "{error}");
    for backend in crate::lab::torch_options() {
        let lab = Lab::new();
        let _daemon = lab.serve_with(backend);
        sailing(&lab, LearnerName::Dqn);
        let confirmation = &lab.json("show sail")["confirmation"];
        assert!(confirmation["dynamic"]["mean"].as_f64() > Some(9.0), "{backend}: {confirmation}");
    }
}
