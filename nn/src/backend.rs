//! Choosing a back end at run time.

use crate::{Cpu, Instructions, Network};

/// What computes a network, and where.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Backend {
    /// [`Cpu`].
    #[default]
    Cpu,
    /// [`Torch`](crate::Torch).
    #[cfg(feature = "torch")]
    Torch(crate::TorchDevice),
}

/// Work that any back end can do.
pub trait OnBackend {
    /// What it gives.
    type Output;

    /// Does it with networks of one kind.
    fn on<N: Network>(self, device: N::Device) -> Self::Output;
}

impl Backend {
    /// Does the work on this back end.
    pub fn run<W: OnBackend>(self, work: W) -> W::Output {
        match self {
            Self::Cpu => work.on::<Cpu>(Instructions::default()),
            #[cfg(feature = "torch")]
            Self::Torch(device) => work.on::<crate::Torch>(device),
        }
    }
}
