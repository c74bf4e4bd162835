//! Keeping each of our processes small.

// Linking the unwinder in spares every hook the loading of a shared library.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {}

/// Gives freed memory back before a long wait. Other allocators than glibc's do so unasked.
pub fn release_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call only returns free pages to the system.
    unsafe {
        libc::malloc_trim(0);
    }
}
