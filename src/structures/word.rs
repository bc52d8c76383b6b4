//! Ownership, packed into a pointer.

use super::primitives::Arc;

/// An owned value that can live in one atomic word.
///
/// # Safety
///
/// `into_word` must not return 0 or 1, and `from_word` must undo it.
pub unsafe trait Word: Send {
    fn into_word(self) -> *mut ();

    /// # Safety
    ///
    /// `word` must come from `into_word`, and be used only once.
    unsafe fn from_word(word: *mut ()) -> Self;
}

// SAFETY: the pointer is into an allocation, past its two counts.
unsafe impl<T: Send + Sync> Word for Arc<T> {
    fn into_word(self) -> *mut () {
        Self::into_raw(self).cast_mut().cast()
    }

    unsafe fn from_word(word: *mut ()) -> Self {
        // SAFETY: the caller says that this is the count that `into_raw` gave up.
        unsafe { Self::from_raw(word.cast()) }
    }
}
