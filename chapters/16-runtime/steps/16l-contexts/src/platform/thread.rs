//! What ending a thread would do to others.

/// Whether this thread has started a process that nobody has waited for. On Linux a child can ask
/// for a signal when its parent dies, and there its parent is the thread.
#[cfg(target_os = "linux")]
pub fn has_children() -> bool {
    let flags = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT | libc::__WNOTHREAD;
    let mut info = std::mem::MaybeUninit::uninit();
    // SAFETY: there is room for the answer, and `WNOWAIT` leaves the child for its owner to reap.
    unsafe { libc::waitid(libc::P_ALL, 0, info.as_mut_ptr(), flags) == 0 }
}

/// Here a child belongs to the whole process.
#[cfg(not(target_os = "linux"))]
pub fn has_children() -> bool {
    false
}
