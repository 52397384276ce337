//! Choosing what computes networks: the trainer's, or those of the daemon's DQN policies.

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
#[cfg(feature = "torch")]
use dacd_pcl::TorchDevice;
use dacd_policies::Backend;

#[derive(Debug, Args)]
pub struct BackendChoice {
    /// What computes the networks
    #[arg(long, value_name = "NAME", default_value = "cpu")]
    backend: Name,
    /// Where libtorch computes: cpu, cuda, or cuda:N for one of several GPUs
    #[arg(long, default_value = "cpu", value_parser = device)]
    device: Device,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Name {
    /// dacd's own, on one core
    Cpu,
    /// libtorch, for large networks and GPUs
    Torch,
}

/// The index of a CUDA device, or none for the CPU.
#[derive(Debug, Clone, Copy)]
struct Device(Option<u8>);

fn device(text: &str) -> Result<Device, &'static str> {
    let index = match text {
        "cpu" => return Ok(Device(None)),
        "cuda" => Some(0),
        _ => text.strip_prefix("cuda:").and_then(|index| index.parse().ok()),
    };
    index.map(|index| Device(Some(index))).ok_or("write cpu, cuda or cuda:N")
}

impl BackendChoice {
    /// The back end, if this build and this machine have it.
    pub fn open(&self) -> Result<Backend> {
        match (self.backend, self.device) {
            (Name::Cpu, Device(None)) => Ok(Backend::Cpu),
            (Name::Cpu, _) => bail!("only libtorch computes on a GPU; add --backend torch"),
            (Name::Torch, device) => torch(device),
        }
    }
}

#[cfg(feature = "torch")]
fn torch(Device(index): Device) -> Result<Backend> {
    let device = index.map_or(TorchDevice::Cpu, |index| TorchDevice::Cuda(index.into()));
    anyhow::ensure!(
        device.is_available(),
        "libtorch finds no CUDA device {}; check `nvidia-smi`, and that dacd was built with \
         `.ci/libtorch --cuda`",
        index.unwrap_or_default()
    );
    Ok(Backend::Torch(device))
}

#[cfg(not(feature = "torch"))]
fn torch(Device(index): Device) -> Result<Backend> {
    bail!(
        "this dacd was built without libtorch; in its source folder, `.ci/libtorch {}cargo install \
         --locked --path . --features torch` installs libtorch and a dacd that has it",
        if index.is_some() { "--cuda " } else { "" }
    )
}
