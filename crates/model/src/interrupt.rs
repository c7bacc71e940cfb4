//! Ends a computation whose caller has stopped waiting for it, as Python does on Ctrl-C.
//!
//! Long loops call [`check`]. It unwinds like a panic, but silently, so that no solver needs an
//! error for it. On a thread that nobody has asked to [`obey`] a flag, it does nothing.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

thread_local! {
    static FLAG: OnceCell<Arc<AtomicBool>> = const { OnceCell::new() };
}

/// Makes [`check`] unwind on this thread once `flag` is set. A thread keeps its first flag.
pub fn obey(flag: Arc<AtomicBool>) {
    FLAG.with(|own| drop(own.set(flag)));
}

/// Unwinds if this thread's flag is set.
#[inline]
pub fn check() {
    if FLAG.with(|own| own.get().is_some_and(|flag| flag.load(Relaxed))) {
        std::panic::resume_unwind(Box::new("interrupted"));
    }
}
