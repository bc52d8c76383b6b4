//! The parts of the runtime that the copies import, and that loom cannot run. The paths are the
//! runtime's. A task is a loom thread here, time stands still, and no system call is made.

pub mod structures {
    pub(crate) use crate::primitives;
    pub use crate::unmutated::{timer_heap, wait_list, word};
}

pub mod state {
    pub use crate::unmutated::status;

    pub mod clock {
        pub type Moment = u64;

        pub const NEVER: Moment = Moment::MAX;

        pub fn now() -> Moment {
            100
        }

        pub fn has_passed(due: Moment) -> bool {
            due <= now()
        }
    }

    pub mod waker {
        use std::sync::Arc;

        use loom::sync::Notify;

        use crate::explore::Plain;

        pub type Waker = Arc<Waiter>;

        pub struct Waiter {
            /// Written by whoever makes the waker, and again by whoever uses it.
            pub memory: Plain,
            pub bell: Arc<Notify>,
        }
    }

    pub mod shared {
        use std::io;
        use std::os::fd::BorrowedFd;
        use std::sync::Arc;

        use crate::stand_ins::platform::poller::Token;

        pub struct Shared {
            pub netpoll: Netpoll,
        }

        /// The models deliver events themselves.
        pub struct Netpoll;

        impl Netpoll {
            /// Generic, since each copy has a `PollDesc` of its own.
            pub fn open<D: Default>(&self, _: BorrowedFd) -> io::Result<(Token, Arc<D>)> {
                Ok((0, Arc::default()))
            }

            pub fn as_waiter(&self, wait: impl FnOnce()) {
                wait()
            }

            pub fn forget(&self, _: BorrowedFd, _: Token) {}

            pub fn close(&self, _: BorrowedFd, _: Token) -> io::Result<()> {
                Ok(())
            }
        }
    }
}

pub mod scheduler {
    pub mod park {
        use std::sync::Arc;

        use loom::sync::Notify;

        use crate::explore::Plain;
        use crate::stand_ins::state::clock::{Moment, has_passed};
        use crate::stand_ins::state::status::Wait;
        use crate::stand_ins::state::waker::{Waiter, Waker};

        loom::thread_local! {
            /// Like a park word, it keeps a wake-up that comes early, and may wake for no reason.
            static BELL: Arc<Notify> = Arc::new(Notify::new());
        }

        pub fn waker() -> Waker {
            let memory = Plain::default();
            memory.touch();
            Arc::new(Waiter { memory, bell: BELL.with(Arc::clone) })
        }

        pub fn park_until(due: Moment, _: Wait) {
            if !has_passed(due) {
                BELL.with(Arc::clone).wait();
            }
        }

        pub fn safe_point() {}
    }

    pub mod ready {
        pub fn wake(waker: crate::stand_ins::state::waker::Waker) {
            waker.memory.touch();
            waker.bell.notify();
        }
    }

    pub mod shutdown {
        pub fn unwind_if_stopping() {}
    }
}

pub mod platform {
    pub mod descriptor {
        pub fn prepare(_: std::os::fd::BorrowedFd) -> std::io::Result<()> {
            Ok(())
        }
    }

    pub mod poller {
        pub type Token = u64;

        pub struct Event {
            pub readable: bool,
            pub writable: bool,
            pub is_odd: bool,
        }
    }
}

pub mod net {}

pub mod blocking {
    pub fn on_this_thread<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}

pub mod spawn {
    use std::io;
    use std::sync::Arc;

    use super::state::shared::{Netpoll, Shared};

    pub fn current_runtime(_purpose: &str) -> io::Result<Arc<Shared>> {
        Ok(Arc::new(Shared { netpoll: Netpoll }))
    }
}
