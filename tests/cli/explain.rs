//! `dacd explain`.

use std::collections::BTreeSet;

use dacd_client::Client;
use serde_json::Value;

use crate::lab::Lab;

/// Imports a study in which only `x` matters.
fn import(lab: &Lab, study: &str, other: &str, direction: &str) {
    let row = |index: i32| {
        let x = f64::from(index * 37 % 101) / 100.0;
        format!("{x},{},{}\n", f64::from(index * 53 % 97) / 96.0, x - 1.0)
    };
    lab.write(
        "runs.csv",
        &format!("x,\"{other}\",reward\n{}", (0..40).map(row).collect::<String>()),
    );
    lab.text(&format!(
        "import runs.csv --study {study} --objective reward --direction {direction}"
    ));
}

fn files(lab: &Lab) -> BTreeSet<String> {
    let entries = std::fs::read_dir(lab.path("out")).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn it_agrees_with_the_daemon_and_pools_studies_that_fit_together() {
    let lab = Lab::new();
    import(&lab, "a", "idle", "maximize");
    import(&lab, "b", "other", "maximize");
    import(&lab, "low", "idle", "minimize");
    let printed = lab.json("explain a --above -0.5");
    let served = Client::local(lab.data()).unwrap().join("a").unwrap().explain().unwrap();
    assert_eq!(serde_json::from_value::<dacd_study::Explanation>(printed.clone()).unwrap(), served);
    assert_eq!(printed["best_runs"], (0..40).filter(|index| index * 37 % 101 >= 50).count());

    assert_eq!(lab.json("explain a b")["runs"], 80);
    assert!(lab.text("explain a b").contains("left out: idle, other"));
    for (arguments, expected) in [
        ("a low", "cannot be pooled"),
        ("a --above nan", "finite"),
        ("a --out out --pair x", "two parameters"),
        ("a --out out --pair x,y", "there are: x, idle"),
    ] {
        let error = lab.error(&format!("explain {arguments}"));
        assert!(error.contains(expected) && !lab.path("out").exists(), "{error}");
    }
}

#[test]
fn figures_get_safe_names_and_replace_only_their_own() {
    let lab = Lab::new();
    import(&lab, "s", "../a,<b>", "maximize");
    lab.text("explain s --out out --pair 'x,\"../a,<b>\"'");
    let (first, read) = (files(&lab), |name: &str| std::fs::read(lab.path(name)).unwrap());
    assert!(read("out/pair-1-x-___a__b_.png").starts_with(b"\x89PNG"));
    let data: Value = serde_json::from_slice(&read("out/explanation.json")).unwrap();
    assert_eq!(data["shap"]["x"].as_array().unwrap().len(), 40);

    lab.write("out/mine.svg", "mine");
    lab.text("explain s --out out");
    let kept = first.into_iter().filter(|name| !name.starts_with("pair"));
    assert_eq!(files(&lab), kept.chain(["mine.svg".into()]).collect());

    let before = read("out/importance.svg");
    lab.write("out/pair-1-___a__b_-x.svg", "mine too");
    let error = lab.error("explain s --out out --pair '\"../a,<b>\",x'");
    assert!(error.contains("was not written by dacd explain"), "{error}");
    assert!(
        read("out/pair-1-___a__b_-x.svg") == b"mine too" && read("out/importance.svg") == before
    );
}
