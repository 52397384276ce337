//! Prints the SAC updates per second of a running trainer, for `benches/sac.py` to set beside its peers'.
//!
//! `cargo bench -p dacd-pcl --bench updates [-- WIDTH BATCH SECONDS]`, for two hidden layers of `WIDTH`.

mod rate;

use std::error::Error;

use dacd_pcl::Cpu;

fn main() -> Result<(), Box<dyn Error>> {
    // Cargo adds `--bench`.
    let arguments = std::env::args().skip(1).filter(|arg| !arg.starts_with("--"));
    let numbers = arguments.map(|arg| arg.parse()).collect::<Result<Vec<f64>, _>>()?;
    let size = match numbers[..] {
        [] => [64.0, 128.0, 2.0],
        [width, batch, seconds] => [width, batch, seconds],
        _ => return Err("give WIDTH BATCH SECONDS, or nothing".into()),
    };
    println!("{:.1}", rate::updates_per_second::<Cpu>(Default::default(), size)?);
    Ok(())
}
