//! Flush-to-zero. Adam's moments for an idle unit decay into denormal floats, on which many CPUs
//! take a slow path.

#![allow(unsafe_code, reason = "the floating-point control register has no safe interface")]

/// Runs `work` with denormal floats treated as zero on this thread, then restores the mode, even on
/// a panic. Keep `work` to arithmetic that does not care about values below 1e-38.
pub fn flushing_denormals<R>(work: impl FnOnce() -> R) -> R {
    struct Restore(register::Mode);

    impl Drop for Restore {
        fn drop(&mut self) {
            register::write(self.0);
        }
    }

    // The compiler assumes the default mode, and could move inlined arithmetic across the switch.
    #[inline(never)]
    fn apart<R>(work: impl FnOnce() -> R) -> R {
        std::hint::black_box(work)()
    }

    let before = Restore(register::read());
    register::write(before.0 | register::FLUSH);
    std::hint::black_box(apart(work))
}

#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    pub type Mode = u32;

    /// MXCSR's flush-to-zero and denormals-are-zero bits.
    pub const FLUSH: Mode = 1 << 15 | 1 << 6;

    pub fn read() -> Mode {
        let mut mode = 0;
        // SAFETY: stores four bytes to a local of that size.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut mode, options(nostack)) };
        mode
    }

    pub fn write(mode: Mode) {
        // SAFETY: `mode` came from `read`, with at most the two bits changed that every x86-64 has.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const mode, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub type Mode = u64;

    /// FPCR's flush-to-zero bit.
    pub const FLUSH: Mode = 1 << 24;

    pub fn read() -> Mode {
        let mode;
        // SAFETY: reads a register that user code may read.
        unsafe { asm!("mrs {}, fpcr", out(reg) mode, options(nostack)) };
        mode
    }

    pub fn write(mode: Mode) {
        // SAFETY: `mode` came from `read`, with at most the flush bit changed.
        unsafe { asm!("msr fpcr, {}", in(reg) mode, options(nostack)) };
    }
}

/// Other CPUs keep their denormals.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub type Mode = u32;

    pub const FLUSH: Mode = 0;

    pub fn read() -> Mode {
        0
    }

    pub fn write(_: Mode) {}
}
