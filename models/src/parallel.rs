//! Pieces of work side by side, on the cores that other fits leave free.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex};

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
/// The threads that are at work for [`at_once`] in this process, its callers included.
static BUSY: AtomicUsize = AtomicUsize::new(0);

/// One count in [`BUSY`].
struct Seat;

impl Seat {
    fn among(most: usize) -> Option<Self> {
        BUSY.fetch_update(Relaxed, Relaxed, |busy| (busy < most).then_some(busy + 1)).ok()?;
        Some(Self)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        BUSY.fetch_sub(1, Relaxed);
    }
}

/// Maps items in order, on this thread and on one more for each free core. A pool would make one
/// study's fit queue behind another's, and would be left without its threads in a Python process
/// that has forked.
pub fn at_once<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let items: Vec<_> = items.into_iter().collect();
    let mut results: Vec<_> = items.iter().map(|_| None).collect();
    let (count, queue) = (items.len(), Mutex::new(items.into_iter().zip(&mut results)));
    let serve = |_seat: Option<Seat>| {
        let next = || queue.lock().ok()?.next();
        std::iter::from_fn(next).for_each(|(item, result)| *result = Some(work(item)));
    };
    std::thread::scope(|scope| {
        let own = Seat::among(usize::MAX);
        for seat in (1..count).map_while(|_| Seat::among(*CORES)) {
            scope.spawn(|| serve(Some(seat)));
        }
        serve(own);
    });
    results.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_however_calls_nest() {
        let table = at_once(0..40, |row| at_once(0..row, |column| row * column));
        let row = |row| (0..row).map(|column| row * column).collect::<Vec<_>>();
        assert_eq!(table, (0..40).map(row).collect::<Vec<_>>());
    }
}
