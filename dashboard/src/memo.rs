//! Costly results, kept until what they rest on changes.
//!
//! A page never waits long for one. It takes the previous result, or none, while another thread
//! makes the next, and that thread rests in proportion to its work.

use std::any::Any;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use dacd_protocol::RefusalKind;

use crate::Result;

/// Results kept. One more drops the one that was used longest ago.
const KEPT: usize = 128;
/// Results that are made at once for pages.
const AT_ONCE: usize = 3;
/// How long a page waits for a result if it has none to show, and if it has.
const PATIENCE: [Duration; 2] = [Duration::from_millis(400), Duration::from_millis(100)];
/// A result stands for this many times as long as it took, whatever changes.
const REST: u32 = 3;

type Erased = Result<Arc<dyn Any + Send + Sync>>;

struct Made {
    basis: u64,
    value: Erased,
    stands_until: Instant,
    used: Instant,
}

#[derive(Default)]
struct Shelf {
    made: HashMap<String, Made>,
    making: Vec<String>,
}

#[derive(Clone, Default)]
pub(crate) struct Memo(Arc<(Mutex<Shelf>, Condvar)>);

/// The latest result, if there is one, and whether it rests on the basis that was asked for.
pub(crate) type Latest<T> = (Option<Result<Arc<T>>>, bool);

fn typed<T: Any + Send + Sync>(value: Erased) -> Result<Arc<T>> {
    Ok(value?.downcast().expect("a key has results of one type"))
}

impl Shelf {
    fn is_making(&self, key: &str) -> bool {
        self.making.iter().any(|other| other == key)
    }

    fn latest<T: Any + Send + Sync>(&mut self, key: &str, basis: u64) -> Latest<T> {
        let Some(made) = self.made.get_mut(key) else { return (None, false) };
        made.used = Instant::now();
        (Some(typed(made.value.clone())), made.basis == basis)
    }
}

impl Memo {
    fn shelf(&self) -> MutexGuard<'_, Shelf> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The result for this basis, however long it takes.
    pub fn exact<T: Any + Send + Sync>(
        &self,
        key: &str,
        basis: u64,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        // What another thread is making may well be this result.
        let shelf = self.0.1.wait_while(self.shelf(), |shelf| shelf.is_making(key));
        let mut shelf = shelf.unwrap_or_else(PoisonError::into_inner);
        if let (Some(value), true) = shelf.latest(key, basis) {
            return value;
        }
        shelf.making.push(key.into());
        drop(shelf);
        self.make(key, basis, make)
    }

    /// The last result that was made, on whatever basis.
    pub fn previous<T: Any + Send + Sync>(&self, key: &str) -> Option<Arc<T>> {
        self.shelf().latest(key, 0).0?.ok()
    }

    /// Makes a result that is listed as being made, and wakes those who wait for it.
    fn make<T: Any + Send + Sync>(
        &self,
        key: &str,
        basis: u64,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let began = Instant::now();
        let crashed =
            |_| Err(RefusalKind::Internal.because("an analysis crashed; the log has the cause"));
        let value = catch_unwind(AssertUnwindSafe(make)).unwrap_or_else(crashed);
        let (value, used) = (value.map(|value| Arc::new(value) as _), Instant::now());
        let Shelf { made, making } = &mut *self.shelf();
        making.retain(|other| other != key);
        self.0.1.notify_all();
        let stands_until = used + REST * (used - began);
        made.insert(key.into(), Made { basis, value: value.clone(), stands_until, used });
        let oldest = made.iter().min_by_key(|(_, made)| made.used).map(|(key, _)| key.clone());
        oldest.filter(|_| made.len() > KEPT).and_then(|key| made.remove(&key));
        typed(value)
    }

    /// What there is after a short wait.
    pub fn latest<T: Any + Send + Sync>(
        &self,
        key: &str,
        basis: u64,
        make: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Latest<T> {
        let mut shelf = self.shelf();
        let is_making = |shelf: &mut Shelf| shelf.is_making(key);
        let known = shelf.made.get(key);
        let patience = PATIENCE[usize::from(known.is_some())];
        let stands = known.is_some_and(|m| m.basis == basis || Instant::now() < m.stands_until);
        if !stands && !is_making(&mut shelf) && shelf.making.len() < AT_ONCE {
            let (memo, own) = (self.clone(), key.to_string());
            let work = move || drop(memo.make(&own, basis, make));
            let thread = std::thread::Builder::new().name("dacd-analysis".into()).spawn(work);
            shelf.making.extend(thread.ok().map(|_| key.into()));
        }
        let waited = self.0.1.wait_timeout_while(shelf, patience, is_making);
        waited.unwrap_or_else(PoisonError::into_inner).0.latest(key, basis)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn those_who_ask_at_once_share_one_result() {
        let memo = Memo::default();
        let slow = |value: u8| {
            std::thread::sleep(Duration::from_millis(20));
            Ok(value)
        };
        let found = std::thread::scope(|scope| {
            let memo = &memo;
            let ask = |value| scope.spawn(move || *memo.exact("key", 1, || slow(value)).unwrap());
            [1, 2, 3, 4].map(ask).map(|thread| thread.join().unwrap())
        });
        assert_eq!(found, [found[0]; 4]);
    }

    #[test]
    fn a_result_is_made_once_for_each_basis() {
        let memo = Memo::default();
        let get = |basis, value: u8| *memo.exact("key", basis, || Ok(value)).unwrap();
        assert_eq!([get(1, 10), get(1, 20), get(2, 30)], [10, 10, 30]);
    }

    #[test]
    fn a_page_gets_the_previous_result_until_the_next_is_made() {
        let (memo, (release, held)) = (Memo::default(), mpsc::channel());
        memo.exact("key", 1, || Ok("old")).unwrap();
        memo.shelf().made.get_mut("key").unwrap().stands_until = Instant::now();
        let (value, is_current) = memo.latest("key", 2, move || Ok(held.recv().unwrap()));
        assert_eq!((*value.unwrap().unwrap(), is_current), ("old", false));
        release.send("new").unwrap();
        let mut visits = std::iter::repeat_with(|| memo.latest("key", 2, || Ok("made twice")));
        assert_eq!(*visits.find(|(_, is_current)| *is_current).unwrap().0.unwrap().unwrap(), "new");
    }

    #[test]
    fn the_result_that_was_used_longest_ago_makes_room() {
        let memo = Memo::default();
        for index in 0..2 * KEPT {
            assert_eq!(*memo.exact("in use", 0, || Ok(index)).unwrap(), 0);
            memo.exact(&index.to_string(), 0, || Ok(())).unwrap();
        }
        assert_eq!(memo.shelf().made.len(), KEPT);
    }
}
