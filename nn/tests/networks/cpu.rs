//! The CPU back end, at every instruction set that this CPU has.

use std::hint::black_box;

use dacd_nn::{Cpu, Instructions, Network, flushing_denormals};

use crate::reference::{Problem, flatten, widen};

crate::conformance::suite!(Cpu, Instructions::available());

#[test]
fn the_default_is_the_best_instruction_set() {
    assert_eq!(Instructions::available().last().unwrap().name(), Instructions::default().name());
}

#[test]
fn skipping_zeros_changes_no_answer_and_vector_widths_agree_exactly() {
    for seed in 0..60 {
        let problem = Problem::sparse(seed);
        let expected = problem.reference(&widen(&problem.weights), &flatten(&problem.input));
        let answers: Vec<_> = Instructions::available()
            .into_iter()
            .map(|instructions| problem.solve(&mut problem.network::<Cpu>(instructions)))
            .collect();
        answers.iter().for_each(|answer| answer.assert_close_to(&expected));
        // Plain code comes first, and rounds differently: it has no fused multiply-add.
        assert!(answers[1..].windows(2).all(|pair| pair[0] == pair[1]), "seed {seed}");
    }
}

#[test]
fn an_empty_batch_has_a_gradient_of_zero() {
    let (full, empty) = (Problem::new(&[3, 70, 70, 2], 40), Problem::new(&[3, 70, 70, 2], 0));
    let mut network: Cpu = full.network(Instructions::default());
    full.solve(&mut network);
    assert_eq!(empty.solve(&mut network).weight_gradient, vec![0.0; full.weights.len()]);
}

#[test]
fn a_saved_state_revives_a_network_that_has_diverged() {
    let problem = Problem::new(&[3, 21, 70, 2], 40);
    let [mut healthy, mut revived] =
        [(); 2].map(|()| problem.network::<Cpu>(Instructions::default()));
    revived.set_weights(&vec![f32::INFINITY; problem.weights.len()]);
    problem.solve(&mut revived);
    revived.adam_step(0.01);
    revived.set_state(&healthy.state());
    for _ in 0..2 {
        assert!(problem.solve(&mut revived) == problem.solve(&mut healthy));
        revived.adam_step(0.01);
        healthy.adam_step(0.01);
    }
}

#[test]
fn updates_allocate_nothing_after_the_first() {
    for widths in [[8, 32, 32, 1], [8, 300, 300, 20]] {
        let (problem, single) = (Problem::new(&widths, 70), Problem::new(&widths, 1));
        let [mut network, mut target] =
            [(); 2].map(|()| problem.network::<Cpu>(Instructions::default()));
        let mut update = || {
            network.forward(&single.input);
            network.forward(&problem.input);
            network.input_gradient(&problem.output_gradient, 6..8);
            network.backward(&problem.output_gradient);
            network.penalise_weights(0.1);
            network.adam_step(1e-3);
            target.track(&network, 0.01);
        };
        assert_ne!(allocation_counter::measure(&mut update).count_total, 0);
        assert_eq!(allocation_counter::measure(|| (0..5).for_each(|_| update())).count_total, 0);
    }
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn denormals_are_flushed_inside_and_back_afterwards_even_on_a_panic() {
    let half_of_smallest = || (black_box(f32::MIN_POSITIVE) / black_box(2.0)).to_bits();
    assert_eq!(flushing_denormals(half_of_smallest), 0);
    assert_ne!(half_of_smallest(), 0);
    assert!(std::panic::catch_unwind(|| flushing_denormals(|| panic!("on purpose"))).is_err());
    assert_ne!(half_of_smallest(), 0);
}
