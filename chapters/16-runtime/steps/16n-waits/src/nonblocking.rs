//! `O_NONBLOCK`, which every copy of a descriptor shares. It is undone only when the last of ours
//! has no more use for it.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::sync::Mutex;

use nix::sys::stat::fstat;
use socket2::SockRef;

/// Descriptors that are copies of one another have the same device and inode. So do two that
/// come from opening one file twice.
type Inode = (libc::dev_t, libc::ino_t);

static USERS: Mutex<BTreeMap<Inode, Vec<User>>> = Mutex::new(BTreeMap::new());

struct User {
    fd: RawFd,
    /// Two that both found the flag clear cannot be sharing it.
    found_it_set: bool,
    must_undo: bool,
}

/// Keeps a descriptor nonblocking. It must be dropped before the descriptor is closed.
pub struct Nonblocking {
    inode: Inode,
    fd: RawFd,
}

impl Nonblocking {
    /// With `undo`, a flag that we find clear is cleared again afterwards.
    pub fn set(descriptor: BorrowedFd, undo: bool) -> io::Result<Nonblocking> {
        let stat = fstat(descriptor)?;
        let (inode, fd) = ((stat.st_dev, stat.st_ino), descriptor.as_raw_fd());
        let mut users = USERS.lock().unwrap();
        let found_it_set = SockRef::from(&descriptor).nonblocking()?;
        SockRef::from(&descriptor).set_nonblocking(true)?;
        let must_undo = undo && !found_it_set;
        users.entry(inode).or_default().push(User { fd, found_it_set, must_undo });
        Ok(Nonblocking { inode, fd })
    }

    /// Has the flag cleared afterwards, however we found it.
    pub fn undo_anyway(&self) {
        let mut users = USERS.lock().unwrap();
        let ours = users.get_mut(&self.inode).into_iter().flatten().filter(|it| it.fd == self.fd);
        ours.for_each(|user| user.must_undo = true);
    }
}

impl Drop for Nonblocking {
    fn drop(&mut self) {
        let mut users = USERS.lock().unwrap();
        let others = users.get_mut(&self.inode).expect("`set` added us");
        let place = others.iter().position(|it| it.fd == self.fd).expect("`set` added us");
        let this = others.swap_remove(place);
        if this.must_undo {
            let may_share = |other: &&mut User| this.found_it_set || other.found_it_set;
            match others.iter_mut().filter(may_share).find(|it| share_flags(this.fd, it.fd)) {
                Some(heir) => heir.must_undo = true,
                None => set_flags(this.fd, flags(this.fd) & !libc::O_NONBLOCK),
            }
        }
        if others.is_empty() {
            users.remove(&self.inode);
        }
    }
}

/// No portable call says so, but we can flip a flag on one and look at the other. `O_APPEND` means
/// nothing to a descriptor that can be polled.
fn share_flags(one: RawFd, other: RawFd) -> bool {
    let (ours, theirs) = (flags(one), flags(other));
    set_flags(one, ours ^ libc::O_APPEND);
    let has_changed = flags(other) != theirs;
    set_flags(one, ours);
    has_changed
}

fn flags(fd: RawFd) -> libc::c_int {
    // SAFETY: the call takes no pointer, and changes nothing.
    unsafe { libc::fcntl(fd, libc::F_GETFL) }
}

fn set_flags(fd: RawFd, flags: libc::c_int) {
    // SAFETY: the call takes no pointer, and the descriptor is open until its guard is dropped.
    unsafe { libc::fcntl(fd, libc::F_SETFL, flags) };
}
