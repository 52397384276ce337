//! The libtorch back end: for large networks and GPUs, and an independent check on the CPU back end,
//! since its gradients come from autograd and its steps from libtorch's Adam.

use std::ops::Range;

use tch::nn::{self, OptimizerConfig};
use tch::{Device, Kind, Tensor};

use crate::{Batch, Network, Shape};

/// Where libtorch computes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TorchDevice {
    /// The CPU, on libtorch's own threads.
    #[default]
    Cpu,
    /// The CUDA device with this index.
    Cuda(usize),
}

impl TorchDevice {
    /// Whether this machine and the linked libtorch have the device. Using one they lack panics.
    pub fn is_available(self) -> bool {
        match self {
            Self::Cpu => true,
            Self::Cuda(index) => (index as i64) < tch::Cuda::device_count(),
        }
    }
}

/// A network in libtorch.
#[derive(Debug)]
pub struct Torch {
    device: Device,
    /// Each layer's matrix (inputs by outputs) and then its biases, in the order of the flat weights.
    parameters: Vec<Tensor>,
    adam: nn::Optimizer,
    /// The last pass, features by samples, with autograd's graph between the two.
    input: Tensor,
    output: Tensor,
    /// The last output or input gradient, copied back from the device.
    result: Batch,
}

impl Torch {
    fn upload(&self, batch: &Batch) -> Tensor {
        Tensor::from_slice(batch.raw())
            .view([batch.features() as i64, batch.stride() as i64])
            .narrow(1, 0, batch.samples() as i64)
            .to_device(self.device)
    }

    fn download(&mut self, tensor: &Tensor) -> &Batch {
        let size = tensor.size();
        self.result.resize(size[0] as usize, size[1] as usize);
        let values = flatten([tensor.detach()]);
        for (row, values) in self.result.rows_mut().zip(values.chunks(size[1].max(1) as usize)) {
            row.copy_from_slice(values);
        }
        &self.result
    }

    /// A scalar whose gradient by the last output is `output_gradient`.
    fn loss(&self, output_gradient: &Batch) -> Tensor {
        let gradient = self.upload(output_gradient);
        assert_eq!(gradient.size(), self.output.size(), "the gradient must fit the last output");
        (&self.output * gradient).sum(Kind::Float)
    }
}

fn flatten(tensors: impl IntoIterator<Item = Tensor>) -> Vec<f32> {
    let parts: Vec<Tensor> = tensors.into_iter().map(|tensor| tensor.reshape([-1])).collect();
    Vec::try_from(Tensor::cat(&parts, 0).to_device(Device::Cpu)).expect("the tensors hold floats")
}

impl Network for Torch {
    type Device = TorchDevice;

    fn new(device: TorchDevice, shape: &Shape, weights: &[f32]) -> Self {
        let device = match device {
            TorchDevice::Cpu => Device::Cpu,
            TorchDevice::Cuda(index) => Device::Cuda(index),
        };
        let store = nn::VarStore::new(device);
        let mut parameters = Vec::new();
        for (index, layer) in shape.layers.iter().enumerate() {
            let (path, outputs) = (store.root() / index, layer.outputs as i64);
            parameters.push(path.zeros("matrix", &[layer.inputs as i64, outputs]));
            parameters.push(path.zeros("biases", &[outputs, 1]));
        }
        let mut network = Self {
            device,
            parameters,
            adam: nn::Adam::default().build(&store, 0.0).expect("Adam's defaults are valid"),
            input: Tensor::new(),
            output: Tensor::new(),
            result: Batch::default(),
        };
        network.set_weights(weights);
        network
    }

    fn forward(&mut self, input: &Batch) -> &Batch {
        self.input = self.upload(input).set_requires_grad(true);
        let mut values = self.input.shallow_clone();
        for (index, [matrix, biases]) in self.parameters.as_chunks().0.iter().enumerate() {
            values = biases.addmm(&matrix.tr(), &if index == 0 { values } else { values.relu() });
        }
        self.output = values.shallow_clone();
        self.download(&values)
    }

    fn backward(&mut self, output_gradient: &Batch) {
        self.adam.zero_grad();
        self.loss(output_gradient).backward();
    }

    fn input_gradient(&mut self, output_gradient: &Batch, features: Range<usize>) -> &Batch {
        let loss = self.loss(output_gradient);
        let gradients = Tensor::run_backward(&[loss], &[&self.input], true, false);
        self.download(&gradients[0].narrow(0, features.start as i64, features.len() as i64))
    }

    fn penalise_weights(&mut self, strength: f32) {
        for matrix in self.parameters.iter().step_by(2) {
            (matrix.square().sum(Kind::Float) * f64::from(strength)).backward();
        }
    }

    fn adam_step(&mut self, rate: f32) {
        self.adam.set_lr(rate.into());
        self.adam.step();
    }

    fn track(&mut self, source: &Self, tau: f32) {
        let _no_graph = tch::no_grad_guard();
        for (parameter, source) in self.parameters.iter_mut().zip(&source.parameters) {
            let _ = parameter.lerp_(source, f64::from(tau));
        }
    }

    fn weights(&self) -> Vec<f32> {
        flatten(self.parameters.iter().map(Tensor::detach))
    }

    fn set_weights(&mut self, weights: &[f32]) {
        let _no_graph = tch::no_grad_guard();
        let sizes: Vec<i64> = self.parameters.iter().map(|tensor| tensor.numel() as i64).collect();
        let parts = Tensor::from_slice(weights).split_with_sizes(sizes, 0);
        for (parameter, part) in self.parameters.iter_mut().zip(parts) {
            parameter.copy_(&part.view_as(parameter));
        }
    }

    fn gradient(&self) -> Vec<f32> {
        flatten(self.parameters.iter().map(Tensor::grad))
    }
}
