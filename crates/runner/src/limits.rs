//! Makes the process meet its limits with a message, and not with a signal.

#![expect(unsafe_code, reason = "allocators and signals have no safe interface")]

use gpcurves_model::context::{self, Event};
use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The most bytes that one allocation may ask for. A container or Slurm would grant more, and then
/// kill the process for using them.
static CEILING: AtomicUsize = AtomicUsize::new(usize::MAX);

/// The freed memory that glibc keeps for reuse. By default it would return the few matrices of a
/// data set to the system, and fault them in again for the next.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
const KEPT_BYTES: libc::c_int = 64 << 20;

/// Lets one allocation take `bytes`, since the user says that there are so many.
pub(crate) fn allow(bytes: f64) {
    CEILING.fetch_max(bytes as usize, Relaxed);
}

/// Makes [`Allocator`] refuse a request for more than all the memory.
pub fn limit_allocations() {
    CEILING.store(crate::machine::memory() as usize, Relaxed);
}

/// Call this before any thread starts.
pub(crate) fn prepare() {
    limit_allocations();
    // A write past `ulimit -f` then fails like one to a full disk.
    #[cfg(unix)]
    // SAFETY: ignoring a signal runs no code of ours.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
    // glibc would reserve 64 MB of the address space for each thread's allocations.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if crate::machine::free_address_space().is_some() {
        // SAFETY: this only sets a number, and no other thread is allocating.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    } else {
        // SAFETY: as above.
        unsafe {
            libc::mallopt(libc::M_MMAP_THRESHOLD, KEPT_BYTES / 4);
            libc::mallopt(libc::M_TRIM_THRESHOLD, KEPT_BYTES);
        }
    }
}

/// The system's allocator. Where that refuses, or one request exceeds the whole limit, the process
/// exits as it does when an estimate of its memory is too large, in place of an abort. Work for a
/// host fails instead, and the process lives on.
pub struct Allocator;

fn granted(bytes: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let memory = match bytes <= CEILING.load(Relaxed) {
        true => allocate(),
        false => std::ptr::null_mut(),
    };
    if memory.is_null() {
        context::tell(Event::OutOfMemory(bytes));
        // Neither standard error nor the formatting of a whole number allocates.
        let _ = writeln!(
            std::io::stderr(),
            "error: there is not enough memory: a further {} MB are needed. Raise the limit, \
             or use a smaller input or fewer threads. Saved work and earlier results are kept",
            bytes.div_ceil(1_000_000)
        );
        // The ordinary exit tidies up, which allocates. Every print has been flushed already.
        #[cfg(unix)]
        // SAFETY: this ends the process without running any more of its code.
        unsafe {
            libc::_exit(2);
        }
        #[cfg(not(unix))]
        std::process::exit(2);
    }
    memory
}

// SAFETY: each method passes its arguments and the result on unchanged, and none unwinds.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(layout.size(), || unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(layout.size(), || unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        granted(bytes, || unsafe { System.realloc(memory, layout, bytes) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}
