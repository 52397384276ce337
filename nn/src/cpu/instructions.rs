//! The run-time choice of vector instructions.

use pulp::{Arch, WithSimd};

/// A set of vector instructions that this CPU has. The default is the best one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Instructions(Arch);

impl Instructions {
    /// Every set that this CPU can run, from plain code to the best.
    pub fn available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        let vector =
            [pulp::x86::V3::try_new().map(Arch::V3), pulp::x86::V4::try_new().map(Arch::V4)];
        #[cfg(not(target_arch = "x86_64"))]
        let vector = [Some(Arch::new()).filter(|best| !matches!(best, Arch::Scalar))];
        [Arch::Scalar].into_iter().chain(vector.into_iter().flatten()).map(Self).collect()
    }

    /// The usual name of the set.
    pub fn name(self) -> &'static str {
        match self.0 {
            Arch::Scalar => "plain",
            #[cfg(target_arch = "x86_64")]
            Arch::V3(_) => "AVX2",
            #[cfg(target_arch = "x86_64")]
            Arch::V4(_) => "AVX-512",
            #[cfg(target_arch = "aarch64")]
            Arch::Neon(_) => "NEON",
            _ => "vector",
        }
    }

    /// Runs a kernel, or a closure for the compiler to vectorise, with these instructions enabled.
    #[inline(always)]
    pub(crate) fn run<Kernel: WithSimd>(self, kernel: Kernel) -> Kernel::Output {
        self.0.dispatch(kernel)
    }
}
