//! Prints the SAC updates per second of a running trainer, for `benches/sac.py` to set beside its peers'.
//!
//! `cargo bench -p dacd-pcl --bench updates [-- WIDTH DEPTH BATCH SECONDS [--cuda]]`, for `DEPTH` hidden
//! layers of `WIDTH`. `--cuda` needs the feature `torch`.

mod rate;

use std::error::Error;

use dacd_pcl::Cpu;
use rate::updates_per_second;

fn main() -> Result<(), Box<dyn Error>> {
    // Cargo adds `--bench`.
    let arguments = std::env::args().skip(1).filter(|arg| !arg.starts_with("--"));
    let numbers = arguments.map(|arg| arg.parse()).collect::<Result<Vec<f64>, _>>()?;
    let size = match numbers[..] {
        [] => [64.0, 2.0, 128.0, 2.0],
        [width, depth, batch, seconds] => [width, depth, batch, seconds],
        _ => return Err("give WIDTH DEPTH BATCH SECONDS, or nothing".into()),
    };
    let rate = match std::env::args().any(|arg| arg == "--cuda") {
        false => updates_per_second::<Cpu>(Default::default(), size)?,
        #[cfg(feature = "torch")]
        true => updates_per_second::<dacd_pcl::Torch>(dacd_pcl::TorchDevice::Cuda(0), size)?,
        #[cfg(not(feature = "torch"))]
        true => return Err("--cuda needs the feature torch".into()),
    };
    println!("{rate:.1}");
    Ok(())
}
