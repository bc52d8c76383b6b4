//! `<sys/event.h>`, with the layout and the values that macOS has.

use std::ffi::c_void;

/// A change on the way in, or an event on the way out.
#[allow(non_camel_case_types)]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct kevent {
    /// A descriptor, or any number for [`EVFILT_USER`].
    pub ident: usize,
    /// One of the `EVFILT_` constants. With `ident`, it names the registration.
    pub filter: i16,
    /// `EV_` bits.
    pub flags: u16,
    /// `NOTE_` bits.
    pub fflags: u32,
    /// Bytes to read, room to write, clients to accept, or the errno that goes with [`EV_ERROR`].
    pub data: isize,
    /// The caller's own value, handed back unchanged.
    pub udata: *mut c_void,
}

/// Fires when a read or an accept would not block.
pub const EVFILT_READ: i16 = -1;
/// Fires when a write would not block.
pub const EVFILT_WRITE: i16 = -2;
/// Fires when the program says so, with [`NOTE_TRIGGER`].
pub const EVFILT_USER: i16 = -10;

/// Creates the registration, or modifies it if it exists.
pub const EV_ADD: u16 = 0x0001;
/// Removes the registration.
pub const EV_DELETE: u16 = 0x0002;
/// Lets the event be returned.
pub const EV_ENABLE: u16 = 0x0004;
/// Keeps the registration, but holds its event back.
pub const EV_DISABLE: u16 = 0x0008;
/// Deletes the registration once its event has been retrieved.
pub const EV_ONESHOT: u16 = 0x0010;
/// Edge-triggered: resets the event once it has been retrieved.
pub const EV_CLEAR: u16 = 0x0020;
/// Asks for an [`EV_ERROR`] entry even if the change succeeds.
pub const EV_RECEIPT: u16 = 0x0040;
/// Disables the registration once its event has been retrieved.
pub const EV_DISPATCH: u16 = 0x0080;
/// Returned: this entry is the outcome of a change, and `data` is its errno or 0.
pub const EV_ERROR: u16 = 0x4000;
/// Returned: this direction of the descriptor has been shut down.
pub const EV_EOF: u16 = 0x8000;

/// Fires a user event.
pub const NOTE_TRIGGER: u32 = 0x0100_0000;
/// Leaves a user event's flags alone.
pub const NOTE_FFNOP: u32 = 0x0000_0000;
/// ANDs the given bits into a user event's flags.
pub const NOTE_FFAND: u32 = 0x4000_0000;
/// ORs the given bits into a user event's flags.
pub const NOTE_FFOR: u32 = 0x8000_0000;
/// Replaces a user event's flags.
pub const NOTE_FFCOPY: u32 = 0xc000_0000;
/// The bits that choose among the four operations above.
pub const NOTE_FFCTRLMASK: u32 = 0xc000_0000;
/// The bits that hold a user event's flags.
pub const NOTE_FFLAGSMASK: u32 = 0x00ff_ffff;
