//! Prints the SAC updates per second of each back end, to show where libtorch overtakes dacd's own.
//!
//! `.ci/libtorch cargo bench -p dacd-pcl --features torch --bench backends`. libtorch uses every core
//! unless `OMP_NUM_THREADS` says otherwise, and is measured on a GPU too if it finds one.

mod rate;

use dacd_pcl::{Cpu, Error, Torch, TorchDevice};
use rate::updates_per_second;

/// Layer widths and batch sizes, from the defaults to beyond the paper's largest.
const SIZES: [[f64; 2]; 6] = [
    [32.0, 64.0],
    [64.0, 128.0],
    [256.0, 256.0],
    [512.0, 512.0],
    [1024.0, 1024.0],
    [2048.0, 1024.0],
];
const SECONDS: f64 = 2.0;

fn main() -> Result<(), Error> {
    println!("| Layers | Batch | `cpu` | `torch` | `torch` on CUDA |\n|---|---|---|---|---|");
    for [width, batch] in SIZES {
        let size = [width, batch, SECONDS];
        let torch = |device: TorchDevice| match device.is_available() {
            true => updates_per_second::<Torch>(device, size).map(|rate| format!("{rate:.1}")),
            false => Ok("no device".into()),
        };
        println!(
            "| {width}×{width} | {batch} | {:.1} | {} | {} |",
            updates_per_second::<Cpu>(Default::default(), size)?,
            torch(TorchDevice::Cpu)?,
            torch(TorchDevice::Cuda(0))?
        );
    }
    Ok(())
}
