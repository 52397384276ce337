//! The libtorch back end: for large networks and GPUs, and an independent check on the CPU back end,
//! since its gradients come from autograd.

use std::ops::Range;
use std::sync::OnceLock;

use libloading::{Library, library_filename};
use tch::{Device, Kind, Tensor};

use crate::{Adam, Batch, Network, Shape, State};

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
        load_gpu_support();
        match self {
            Self::Cpu => true,
            Self::Cuda(index) => (index as i64) < tch::Cuda::device_count(),
        }
    }

    /// The CPU, and the first GPU if there is one.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::Cpu, Self::Cuda(0)].into_iter().filter(|device| device.is_available())
    }
}

/// CUDA registers itself as it is loaded, so nothing refers to it, and linkers drop it from a program.
/// libtorch looks for it only once, so this comes before any other use. If it fails, no GPU is found.
#[allow(unsafe_code, reason = "loading a library runs its initialisers")]
fn load_gpu_support() {
    static LIBRARY: OnceLock<Option<Library>> = OnceLock::new();
    // SAFETY: it is the rest of the libtorch that is linked already, and is never unloaded.
    LIBRARY.get_or_init(|| unsafe { Library::new(library_filename("torch")) }.ok());
}

/// A network in libtorch.
#[derive(Debug)]
pub struct Torch {
    device: Device,
    shape: Shape,
    /// All in one tensor, so that a step costs the same few calls however many layers there are.
    weights: Tensor,
    /// `tch`'s own optimiser does not show its state, which a checkpoint needs.
    adam: Adam,
    moments: [Tensor; 2],
    /// The last pass, features by samples, with autograd's graph between the two.
    input: Tensor,
    output: Tensor,
    /// The last output or input gradient, copied back from the device.
    result: Batch,
}

impl Torch {
    /// Views of each layer's matrix (inputs by outputs) and biases.
    fn layers(&self) -> Vec<[Tensor; 2]> {
        let layers = &self.shape.layers;
        let sizes = layers.iter().flat_map(|layer| [layer.matrix.len(), layer.outputs]);
        let parts = self.weights.split_with_sizes(sizes.map(|n| n as i64).collect::<Vec<_>>(), 0);
        let views = layers.iter().zip(parts.as_chunks().0).map(|(layer, [matrix, biases])| {
            [matrix.view([layer.inputs as i64, -1]), biases.view([-1, 1])]
        });
        views.collect()
    }

    fn upload(&self, batch: &Batch) -> Tensor {
        let matrix = batch.matrix();
        Tensor::from_slice(matrix.values)
            .view([matrix.rows as i64, matrix.stride as i64])
            .narrow(1, 0, batch.samples() as i64)
            .to_device(self.device)
    }

    fn download(&mut self, tensor: &Tensor) -> &Batch {
        let size = tensor.size();
        self.result.resize(size[0] as usize, size[1] as usize);
        let values = flatten(tensor);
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

fn flatten(tensor: &Tensor) -> Vec<f32> {
    let flat = tensor.detach().reshape([-1]).to_device(Device::Cpu);
    Vec::try_from(flat).expect("the tensors hold floats")
}

impl Network for Torch {
    type Device = TorchDevice;

    fn new(device: TorchDevice, shape: &Shape, weights: &[f32]) -> Self {
        load_gpu_support();
        let device = match device {
            TorchDevice::Cpu => Device::Cpu,
            TorchDevice::Cuda(index) => Device::Cuda(index),
        };
        let zeros = || Tensor::zeros([shape.weight_count() as i64], (Kind::Float, device));
        let mut network = Self {
            device,
            shape: shape.clone(),
            weights: zeros().set_requires_grad(true),
            adam: Adam::default(),
            moments: [zeros(), zeros()],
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
        for (index, [matrix, biases]) in self.layers().iter().enumerate() {
            values = biases.addmm(&matrix.tr(), &if index == 0 { values } else { values.relu() });
        }
        self.output = values.shallow_clone();
        self.download(&values)
    }

    fn backward(&mut self, output_gradient: &Batch) {
        self.weights.zero_grad();
        self.loss(output_gradient).backward();
    }

    fn input_gradient(&mut self, output_gradient: &Batch, features: Range<usize>) -> &Batch {
        let loss = self.loss(output_gradient);
        let gradients = Tensor::run_backward(&[loss], &[&self.input], true, false);
        self.download(&gradients[0].narrow(0, features.start as i64, features.len() as i64))
    }

    fn penalise_weights(&mut self, strength: f32) {
        let squares = self.layers().into_iter().map(|[matrix, _]| matrix.square().sum(Kind::Float));
        (squares.sum::<Tensor>() * f64::from(strength)).backward();
    }

    fn adam_step(&mut self, rate: f32) {
        let _no_graph = tch::no_grad_guard();
        let (step, gradient) = (self.adam.step(rate), self.weights.grad());
        let [mean, square] = &mut self.moments;
        let _ = mean.lerp_(&gradient, 1.0 - Adam::DECAY[0]);
        let _ = square.lerp_(&gradient.square(), 1.0 - Adam::DECAY[1]);
        let mut scale = square.sqrt();
        scale *= f64::from(step.unbias);
        scale += f64::from(Adam::EPSILON);
        let _ = self.weights.addcdiv_(&(&*mean * -f64::from(step.rate)), &scale);
    }

    fn track(&mut self, source: &Self, tau: f32) {
        let _no_graph = tch::no_grad_guard();
        let _ = self.weights.lerp_(&source.weights, f64::from(tau));
    }

    fn weights(&self) -> Vec<f32> {
        flatten(&self.weights)
    }

    fn set_weights(&mut self, weights: &[f32]) {
        let _no_graph = tch::no_grad_guard();
        self.weights.copy_(&Tensor::from_slice(weights));
    }

    fn state(&self) -> State {
        let moments = self.moments.each_ref().map(flatten);
        State { weights: self.weights(), adam: self.adam, moments }
    }

    fn set_state(&mut self, state: &State) {
        self.set_weights(&state.weights);
        self.adam = state.adam;
        for (own, moment) in self.moments.iter_mut().zip(&state.moments) {
            own.copy_(&Tensor::from_slice(moment));
        }
    }

    fn gradient(&self) -> Vec<f32> {
        flatten(&self.weights.grad())
    }
}
