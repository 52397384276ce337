//! Room on the disk. The daemon stops writing a little before the disk is full, because sled
//! cannot go on after a failed write.

use std::path::{Path, PathBuf};

use dacd_protocol::{DiskUse, Refusal, RefusalKind};

/// The bytes that are left free, or an eighth of a disk that is smaller than eight times that.
/// Half of it is for the requests that were let in before the disk filled.
const RESERVE: u64 = 16 << 20;

#[derive(Debug, Clone)]
pub(super) struct Room {
    folder: PathBuf,
}

impl Room {
    pub fn of(folder: &Path) -> Self {
        Self { folder: folder.into() }
    }

    /// A disk that cannot be measured has no size, and so no reserve.
    pub fn measure(&self) -> DiskUse {
        let found = rustix::fs::statvfs(&self.folder);
        let [free, total] = found.map_or([0; 2], |disk| {
            [disk.f_bavail, disk.f_blocks].map(|blocks| blocks.saturating_mul(disk.f_frsize))
        });
        DiskUse { history: 0, free, total }
    }

    fn free_and_reserve(&self) -> (u64, u64) {
        let DiskUse { free, total, .. } = self.measure();
        (free, RESERVE.min(total / 8))
    }

    /// Why no request that writes can be taken, if none can.
    pub fn shortage(&self) -> Option<Refusal> {
        let (free, reserve) = self.free_and_reserve();
        let [free_mib, reserve_mib] =
            [free, reserve].map(|bytes| bytes as f64 / f64::from(1 << 20));
        (free < reserve).then(|| {
            RefusalKind::Full.because(format!(
                "the disk of {} is full: {free_mib:.1} MiB are free, and the daemon writes nothing \
                 until {reserve_mib:.1} are",
                self.folder.display()
            ))
        })
    }

    /// Whether even what has been let in should wait.
    pub fn is_exhausted(&self) -> bool {
        let (free, reserve) = self.free_and_reserve();
        free < reserve / 2
    }
}
