//! Prints the SAC updates per second of each back end, to show where libtorch overtakes dacd's own.
//!
//! `.ci/libtorch cargo bench -p dacd-pcl --features torch --bench backends`. libtorch uses every core
//! unless `OMP_NUM_THREADS` says otherwise, and with `.ci/libtorch --cuda` is measured on a GPU too.

mod rate;

use dacd_pcl::{Cpu, Error, Torch, TorchDevice};
use rate::updates_per_second;

/// The width and number of hidden layers, and the batch size. The last three are the largest networks of
/// the paper's three tables.
const SIZES: [[f64; 3]; 9] = [
    [32.0, 2.0, 64.0],
    [64.0, 2.0, 128.0],
    [256.0, 2.0, 256.0],
    [512.0, 2.0, 512.0],
    [1024.0, 2.0, 1024.0],
    [2048.0, 2.0, 1024.0],
    [1024.0, 3.0, 1000.0],
    [800.0, 4.0, 1000.0],
    [800.0, 8.0, 1000.0],
];
const SECONDS: f64 = 2.0;

fn main() -> Result<(), Error> {
    println!("| Layers | Batch | `cpu` | `torch` | `torch` on CUDA |\n|---|---|---|---|---|");
    for [width, depth, batch] in SIZES {
        let size = [width, depth, batch, SECONDS];
        let torch = |device: TorchDevice| match device.is_available() {
            true => updates_per_second::<Torch>(device, size).map(|rate| format!("{rate:.1}")),
            false => Ok("no device".into()),
        };
        println!(
            "| {depth} of {width} | {batch} | {:.1} | {} | {} |",
            updates_per_second::<Cpu>(Default::default(), size)?,
            torch(TorchDevice::Cpu)?,
            torch(TorchDevice::Cuda(0))?
        );
    }
    Ok(())
}
