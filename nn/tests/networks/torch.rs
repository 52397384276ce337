//! The libtorch back end, and the CPU back end against it.

use dacd_nn::{Cpu, Instructions, Network, Torch, TorchDevice};

use crate::reference::{Problem, assert_close, widen};

crate::conformance::suite!(Torch, TorchDevice::available());

#[test]
fn both_back_ends_give_the_same_outputs_and_gradients() {
    for problem in Problem::assorted() {
        let expected = problem.solve(&mut problem.network::<Torch>(TorchDevice::Cpu));
        for instructions in Instructions::available() {
            problem.solve(&mut problem.network::<Cpu>(instructions)).assert_close_to(&expected);
        }
    }
}

#[test]
fn both_back_ends_take_the_same_adam_steps() {
    fn train<N: Network>(device: N::Device) -> Vec<f64> {
        let problem = Problem::new(&[6, 32, 20, 4], 50);
        let [mut network, mut target] = [(); 2].map(|()| problem.network::<N>(device));
        for step in 1..=20_u8 {
            problem.solve(&mut network);
            network.penalise_weights(0.1);
            network.adam_step(1e-4 * f32::from(step));
            target.track(&network, 0.1);
        }
        widen(&[network.weights(), target.weights()].concat())
    }
    for instructions in Instructions::available() {
        assert_close(&train::<Cpu>(instructions), &train::<Torch>(TorchDevice::Cpu));
    }
}
