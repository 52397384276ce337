//! Study files, their errors, the unit transform and order constraints.

use dacd_study::{Config, Declaration, Scale, Spec, Value, readable};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn study(space: &str) -> String {
    format!("name = 'maze'\nruns = 8\n{space}")
}

fn error(text: &str) -> String {
    Spec::from_toml(&study(text)).and_then(|spec| spec.check()).unwrap_err().to_string()
}

#[test]
fn a_file_and_the_builder_declare_the_same_study() {
    let file = study(
        "[space]
        q = { low = 0.5, high = 0.8, limits = [0, 0.99], dynamic = true }
        rate = { low = 1e-4, high = 1e-2, log = true }
        layers = { low = 16, high = 64, integer = true, length = [1, 3] }
        activation = { choices = ['relu', 'tanh'] }",
    );
    let built = Spec::new("maze", 8)
        .with("q", Declaration::float(0.5, 0.8).limits(0.0, 0.99).dynamic())
        .with("rate", Declaration::float(1e-4, 1e-2).log())
        .with("layers", Declaration::integer(16, 64).length(1, 3))
        .with("activation", Declaration::choice(["relu", "tanh"]));
    assert_eq!(Spec::from_toml(&file).unwrap(), built);
}

#[test]
fn impossible_spaces_name_the_place_and_the_cause() {
    let pair = "space = { a = { low = 2, high = 3 }, b = { low = 0, high = 2 } }";
    for (text, expected) in [
        ("space.q = { low = 0.9, high = 0.8 }", "space.q: low (0.9) is above high (0.8)"),
        ("space.q = { low = 0, high = 1, log = true }", "low (0) must be above 0 on a log scale"),
        ("space.q = { low = 0, high = inf }", "high (inf) must be a finite number"),
        ("space.q = { low = nan, high = 1 }", "low (NaN) must be a finite number"),
        ("space.q = { low = 0.5, high = 3, integer = true }", "must be a whole number"),
        ("space.q = { low = 0, high = 1, limits = [0.5, 2] }", "must contain low (0)"),
        ("space.q = { low = 0 }", "give both low and high"),
        ("space.q = { low = 0, hihg = 1 }", "unknown field `hihg`"),
        ("space.q = { choices = [] }", "choices is empty"),
        ("space.q = { choices = [1, 1] }", "listed twice"),
        ("space.q = { choices = [[[1]]] }", "a list cannot hold a list"),
        ("space.q = { choices = [1], log = true }", "cannot be combined"),
        ("space.q = { low = 1, high = 2, length = [3, 1] }", "length [3, 1]"),
        ("space.q = { low = 1, high = 2, length = [1, 2], dynamic = true }", "cannot be dynamic"),
        ("space.q = { low = 1, high = 2, warmup = 5 }", "need dynamic = true"),
        ("space.q = { low = 1, high = 2, dynamic = true, max_change = 0 }", "must be above 0"),
        (
            "space.q = { low = 1, high = 2, dynamic = true, log = true, max_change = 0.5 }",
            "a factor",
        ),
        ("space.q = { choices = [1, 2], dynamic = true, max_change = 0.5 }", "could never change"),
        (&format!("{pair}\ninstances.a.test = true"), "leaves none to tune on"),
        (&format!("{pair}\ninstances.a.features.n = nan"), "instances.a: features.n: NaN"),
        (
            &format!("{pair}\ninstances = {{ a.features.n = 1, b = {{}} }}"),
            "instances.b: it lacks the feature \"n\"",
        ),
        (&format!("{pair}\ninstances.a.cells = 1"), "unknown field `cells`"),
        ("space = {}", "no parameters"),
        (&format!("{pair}\nconstraints = ['a < b']"), "no values inside the bounds satisfy a < b"),
        (&format!("{pair}\nconstraints = ['a < c']"), "no parameter \"c\""),
        (&format!("{pair}\nconstraints = ['b < a', 'b > a']"), "circle"),
        (&format!("{pair}\nconstraints = ['a = b']"), "write it as"),
        ("space.batch = [32, 64]", "{ choices = [32, 64] }"),
        ("space.x = 0.5", "expected a parameter of the space"),
        (&format!("{pair}\nsteps = 2.5"), "expected a whole number from 0 up"),
        (&format!("{pair}\nsampler = 'magic'"), "expected one of `auto`"),
        ("space.q = { low = 1, high = 8, log = true, step = 1 }", "it is a factor"),
        ("space.q = { low = 1, high = 8, integer = true, step = 1.5 }", "whole number"),
        ("space.q = { choices = [1, 2], search = [3] }", "one or more of the choices"),
        (
            "space.q = { low = 1, high = 2, length = [1, 3], length_limits = [2, 4] }",
            "must contain",
        ),
        ("space.q = { low = 0, high = 1, when.p = 1 }", "space.q.when: the space has no parameter"),
        ("space = { p.choices = [1], q = { choices = [1], when.p = 2 } }", "p is never 2"),
        ("space.q = { choices = [1, 2], when.q = 1 }", "circle"),
        (&format!("{pair}\nbudget.steps = 1e6"), "it needs `steps`"),
        (&format!("{pair}\nlearner = 'pbt'"), "pbt needs `steps`"),
        (&format!("{pair}\ncost.last = 0"), "cost.last"),
    ] {
        assert!(error(text).contains(expected), "{text}: {}", error(text));
    }
}

#[test]
fn differences_name_the_keys_and_ignore_spelled_out_defaults() {
    let old = Spec::new("s", 8).with("x", Declaration::float(0.0, 1.0));
    let same = Spec::new("s", 8).with("x", Declaration::float(0.0, 1.0).limits(0.0, 1.0));
    let new = Spec::new("s", 9).with("x", Declaration::float(0.0, 2.0));
    assert!(old.differences(&same).unwrap().is_empty());
    assert_eq!(
        old.differences(&new).unwrap(),
        [
            "runs: was 8, now 9",
            "space.x: was { low = 0.0, high = 1.0 }, now { low = 0.0, high = 2.0 }"
        ]
    );
}

#[test]
fn a_study_file_that_is_written_reads_back_as_the_same_study() {
    let spec = Spec::from_toml(&study(
        r#"steps = 100
        cost.last = 3
        budget = { seconds = 60, target = 0.5 }
        constraints = ['a b < third']
        instances = { easy.features.n = 1, 'é "x"' = { features.n = 2, test = true, steps = 5 } }
        [space]
        'a b' = { low = 1e-7, high = 0.1, log = true, limits = [1e-30, 1], dynamic = true, max_change = 2 }
        third = { low = 0.5, high = 3, limits = [-2, 9], step = 0.3333333333333333 }
        kind = { choices = ["it's \"\n\\", 1, 1.0, {}, true, [1, 2]], search = [1.0, {}] }
        layers = { low = 8, high = 64, integer = true, log = true, step = 2, length = [1, 2], length_limits = [0, 4], when.kind = [1, true] }"#,
    ))
    .unwrap();
    let space = spec.check().unwrap();
    let again = Spec::from_toml(&spec.to_toml(&space)).unwrap();
    assert_eq!((again.check().unwrap(), space.check()), (space, Ok(())));
    assert_eq!(Spec { space: spec.space.clone(), ..again }, spec);
}

#[test]
fn every_integer_owns_an_equal_share_of_the_unit_interval() {
    let scale = Scale::counting(1, 4);
    let mut counts = [0; 4];
    for step in 0..400 {
        counts[scale.number((step as f64 + 0.5) / 400.0) as usize - 1] += 1;
    }
    assert_eq!(counts, [100; 4]);
}

#[test]
fn values_keep_their_type_through_json() {
    let text = r#"[null,true,3,3.0,"relu"]"#;
    let value: Value = serde_json::from_str(text).unwrap();
    assert_eq!(serde_json::to_string(&value).unwrap(), text);
}

#[test]
fn numbers_are_written_with_four_significant_digits() {
    let written = [0.123456, 20000.0, 2.34567e-7, -0.0, 0.0015].map(readable);
    assert_eq!(written, ["0.1235", "20000", "2.346e-7", "0", "0.0015"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn the_unit_transform_round_trips(
        low in 1..1000, width in 0..1000, unit in -0.5..1.5, log: bool, integer: bool,
    ) {
        let scale = Scale { step: None, low: low as f64, high: (low + width) as f64, log, integer };
        let number = scale.number(unit);
        prop_assert!(scale.low <= number && number <= scale.high);
        prop_assert!((scale.number(scale.unit(number)) - number).abs() < 1e-9);
    }

    #[test]
    fn a_grid_holds_exactly_the_decimals_that_its_step_makes(
        low in -500..500i32, step in 1..40i32, width in 0..400i32, unit in 0.0..1.0,
    ) {
        let hundredths = |count: i32| f64::from(count) / 100.0;
        let declared = Declaration::float(hundredths(low), hundredths(low + width)).step(hundredths(step));
        let space = Spec::new("s", 8).with("x", declared.limits(-9.0, 9.0)).check().unwrap();
        let (parameter, bounds) = (&space.parameters()["x"], space.parameters()["x"].scales().unwrap().0);
        let count = width / step + 1;
        prop_assert_eq!(bounds.count(), Some(f64::from(count)));
        let expected = hundredths(low + step * (unit * f64::from(count)) as i32);
        prop_assert!(bounds.number(unit) == expected && parameter.allows(&expected.into()), "{}", bounds.number(unit));
    }

    #[test]
    fn repair_orders_a_chain_and_leaves_held_values(a in 0.0..10f64, b in 0..=10i64, c in 0.0..10f64) {
        let mut spec = Spec::new("s", 8)
            .with("a", Declaration::float(0.0, 10.0).dynamic())
            .with("b", Declaration::integer(0, 10).dynamic())
            .with("c", Declaration::float(0.0, 10.0).dynamic())
            .with("d", Declaration::float(0.0, 10.0));
        spec.constraints = ["c <= d", "a < b", "c > b"].map(String::from).into();
        let space = spec.check().unwrap();
        let values = [a.into(), b.into(), c.into(), Value::Float(7.0)];
        let sent: Config = ["a", "b", "c", "d"].map(String::from).into_iter().zip(values).collect();
        let mut repaired = sent.clone();
        space.restrain(&mut repaired, &sent, None, 0);
        let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| repaired[name].as_f64().unwrap());
        prop_assert!(0.0 <= a && a < b && b < c && c <= d && d == 7.0, "{repaired:?}");
        prop_assert!(space.allows(&repaired));
        prop_assert!(!space.ordered(&sent) || repaired == sent);
    }
}

#[test]
fn steps_may_be_written_with_an_exponent() {
    let spec = |steps, warmup| {
        let x = format!("{{ low = 0, high = 1, dynamic = true, warmup = {warmup} }}");
        let instance = format!("instances.a.steps = {steps}");
        Spec::from_toml(&format!(
            "name = 's'\nruns = 1\nsteps = {steps}\n{instance}\nspace.x = {x}"
        ))
        .unwrap()
    };
    assert_eq!(spec("1e6", "2.5e3"), spec("1_000_000", "2500"));
}
