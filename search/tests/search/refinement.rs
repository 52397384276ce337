//! The refinement rules, on planted effects and on none.

use dacd_search::{incumbent, refine};
use dacd_study::SamplerName::{Random, Tpe};
use dacd_study::{Action, Config, Proposal};

use crate::explanation::{SPACE, planted};
use crate::{history, number, search, set_bounds};

fn proposal(proposals: &[Proposal], name: &str) -> (Action, [f64; 2]) {
    let proposal = proposals.iter().find(|proposal| proposal.parameter == name).unwrap();
    (proposal.action, [0, 1].map(|end| proposal.to[end].as_f64().unwrap()))
}

#[test]
fn an_end_shifts_a_middle_contracts_and_no_effect_widens() {
    for (sampler, seed) in [(Random, 0), (Random, 1), (Random, 2)] {
        let mut history = history(SPACE);
        let mut random = search(&mut history, sampler, (150, 0.2, seed), planted);
        let proposals = refine(&history, &mut random);
        let (action, [low, high]) = proposal(&proposals, "x");
        assert!(
            action == Action::Shift && low > 0.55 && (0.9..=0.99).contains(&high),
            "{proposals:#?}"
        );
        let (action, [low, high]) = proposal(&proposals, "rate");
        assert!(
            action == Action::Contract
                && (1.1e-5..5e-4).contains(&low)
                && (2e-3..0.09).contains(&high),
            "{proposals:#?}"
        );
        assert_eq!(proposal(&proposals, "idle"), (Action::Widen, [-0.5, 1.5]));
    }
}

#[test]
fn a_value_that_only_works_at_its_limit_is_fixed() {
    let mut history = history(
        "direction = 'minimize'
        space = { every = { low = 1, high = 6, integer = true }, x = { low = 0, high = 1 } }",
    );
    let loss = |config: &Config| f64::from(number(config, "every") > 1.0);
    let mut random = search(&mut history, Random, (100, 0.1, 0), loss);
    assert_eq!(proposal(&refine(&history, &mut random), "every"), (Action::Fix, [1.0, 1.0]));
}

#[test]
fn without_limits_bounds_never_grow_and_the_reason_advises() {
    let mut history = history("space.x = { low = 0, high = 1 }");
    let mut random = search(&mut history, Random, (60, 0.05, 0), |config| number(config, "x"));
    let proposals = refine(&history, &mut random);
    assert!(matches!(proposal(&proposals, "x"), (Action::Shift, [0.2..0.6, 1.0])), "{proposals:?}");
    assert!(proposals[0].reason.contains("widen its limits"));
}

#[test]
fn a_wrong_cut_is_undone() {
    let mut history = history("space.x = { low = 0, high = 1 }");
    set_bounds(&mut history, "x", [0.0, 0.3]);
    let peak = |config: &Config| -(number(config, "x") - 0.8).abs();
    let mut random = search(&mut history, Tpe, (100, 0.05, 0), peak);
    let (_, [low, high]) = proposal(&refine(&history, &mut random), "x");
    assert!(low < 0.8 && 0.8 < high, "{low} to {high}");
}

#[test]
fn proposals_keep_the_incumbent_and_the_limits() {
    for seed in 0..12 {
        let mut history = history(SPACE);
        for stage in 0..3 {
            let mut random = search(&mut history, Tpe, (25, 0.3, 10 * seed + stage), planted);
            let best = incumbent(&history, &mut random).unwrap();
            for change in refine(&history, &mut random) {
                let (name, limits) =
                    (&change.parameter, history.space.parameters()[&change.parameter].axis());
                let (action, [low, high]) = proposal(std::slice::from_ref(&change), name);
                assert!(limits.low <= low && high <= limits.high);
                if !matches!(action, Action::Keep | Action::Widen) {
                    assert!((low..=high).contains(&number(&best.config, name)), "{change:?}");
                    set_bounds(&mut history, name, [low, high]);
                }
            }
        }
    }
}

const SHAPES: &str = "[space]
    kind = { choices = ['a', 'b', 'c', 'd'] }
    layers = { low = 16, high = 64, integer = true, length = [1, 3], length_limits = [1, 6] }";

#[test]
fn choices_are_dropped_or_fixed_and_a_length_moves_apart_from_its_widths() {
    for (good, action) in [(&["b"][..], Action::Fix), (&["a", "d"], Action::Contract)] {
        let mut history = history(SHAPES);
        let mut random = search(&mut history, Random, (150, 0.2, 0), |config| {
            let depth = config["layers"].as_list().unwrap().len() as f64;
            depth + 2.0 * f64::from(good.contains(&config["kind"].as_str().unwrap()))
        });
        let [kind, widths, length] = &refine(&history, &mut random)[..] else { panic!() };
        assert_eq!((kind.action, &kind.to), (action, &good.iter().map(|&c| c.into()).collect()));
        assert!(kind.reason.contains(&format!("with {}", good.join(" or "))), "{kind:?}");
        assert_eq!(widths.to, widths.from, "{widths:?}");
        assert_eq!(
            (length.part, length.action, &length.to[1]),
            (dacd_study::Part::Length, Action::Shift, &4.into())
        );
        assert!(
            length.to[0].as_i64() > Some(1) && length.reason.contains("a length of"),
            "{length:?}"
        );
    }
}

#[test]
fn a_choice_that_was_dropped_wrongly_comes_back() {
    let mut history =
        history("space.kind.choices = ['a', 'b', 'c']\nspace.x = { low = 0, high = 1 }");
    history.space.set_range("kind", dacd_study::Part::Value, &["a".into(), "b".into()]).unwrap();
    let mut random =
        search(&mut history, Tpe, (120, 0.1, 0), |c| f64::from(c["kind"] == "c".into()));
    let kind = &refine(&history, &mut random)[0];
    assert_eq!((kind.action, &kind.to[..]), (Action::Shift, &["c".into()][..]), "{kind:?}");
}
