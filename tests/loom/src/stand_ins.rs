//! The parts of the runtime that the copies import, and that loom cannot run. The paths are the
//! runtime's. A task is a loom thread here, and no system call is made.

pub use crate::unmutated::wait_list;

pub mod clock {
    use std::time::Instant;

    /// The models' deadlines are all in the past.
    pub fn has_passed(deadline: Option<Instant>) -> bool {
        deadline.is_some()
    }
}

pub mod task {
    pub enum Phase {
        Hurrying,
        Leaking,
    }

    pub mod status {
        #[derive(Clone, Copy)]
        pub enum WaitReason {
            Accept,
            Connect,
            Read,
            Write,
            SocketLock,
            Mutex,
        }
    }

    pub mod waker {
        use std::sync::Arc;

        use loom::sync::Notify;

        use crate::explore::Plain;

        pub struct Waker {
            /// Written by whoever makes the waker, and again by whoever uses it.
            pub memory: Plain,
            pub bell: Arc<Notify>,
        }
    }
}

pub mod scheduler {
    use std::io;
    use std::os::fd::BorrowedFd;
    use std::sync::{Arc, Weak};

    use super::platform::poller::Token;

    /// What a model does in place of the OS.
    pub trait Os: Send + Sync {
        /// Says whether it could.
        fn start_worker(self: Arc<Self>) -> bool;
        fn interrupt_poller(&self);
        fn has_reserve(&self) -> bool;
    }

    #[derive(Default)]
    pub struct Scheduler {
        pub netpoll: Netpoll,
        pub threads: Threads,
    }

    #[derive(Default)]
    pub struct Threads {
        pub reserve: Reserve,
    }

    #[derive(Default)]
    pub struct Reserve(pub Option<Weak<dyn Os>>);

    impl Reserve {
        pub fn is_empty(&self) -> bool {
            !self.0.as_ref().and_then(Weak::upgrade).is_some_and(|os| os.has_reserve())
        }
    }

    /// The models deliver events themselves.
    #[derive(Default)]
    pub struct Netpoll(pub Option<Weak<dyn Os>>);

    pub fn current(_purpose: &str) -> io::Result<Arc<Scheduler>> {
        Ok(Arc::default())
    }

    impl Scheduler {
        pub fn start_worker(&self) -> io::Result<()> {
            self.netpoll
                .os()
                .start_worker()
                .then_some(())
                .ok_or(io::ErrorKind::QuotaExceeded.into())
        }
    }

    impl Netpoll {
        /// Generic, since each copy has a `PollDesc` of its own.
        pub fn open<D: Default>(&self, _: BorrowedFd) -> io::Result<(Token, Arc<D>)> {
            Ok((0, Arc::default()))
        }

        pub fn as_waiter(&self, wait: impl FnOnce()) {
            wait()
        }

        pub fn close(&self, _: BorrowedFd, _: Token) {}

        pub fn replace_with_placeholder(&self, _: BorrowedFd) -> io::Result<()> {
            Ok(())
        }

        pub fn interrupt(&self) {
            self.os().interrupt_poller();
        }

        fn os(&self) -> Arc<dyn Os> {
            self.0.as_ref().and_then(Weak::upgrade).expect("this model has an OS")
        }
    }

    pub mod processor {
        #[derive(Default)]
        #[repr(align(16))]
        pub struct Processor(pub crate::explore::Plain);
    }

    pub mod park {
        use std::sync::Arc;
        use std::time::Instant;

        use loom::sync::Notify;

        use crate::explore::Plain;
        use crate::stand_ins::clock::has_passed;
        use crate::stand_ins::task::status::WaitReason;
        use crate::stand_ins::task::waker::Waker;

        loom::thread_local! {
            /// Like a waker's slot, it keeps a wake-up that comes early, and may wake for no reason.
            static BELL: Arc<Notify> = Arc::new(Notify::new());
        }

        pub fn waker() -> Arc<Waker> {
            let memory = Plain::default();
            memory.touch();
            Arc::new(Waker { memory, bell: BELL.with(Arc::clone) })
        }

        pub fn wake(waker: Arc<Waker>) {
            waker.memory.touch();
            waker.bell.notify();
        }

        pub fn park_until(deadline: Option<Instant>, _: WaitReason) {
            if !has_passed(deadline) {
                BELL.with(Arc::clone).wait();
            }
        }
    }

    /// No model shuts down.
    pub mod shutdown {
        pub const GRACE: std::time::Duration = std::time::Duration::ZERO;
    }

    pub mod preempt {
        pub fn has_news() -> bool {
            false
        }

        pub fn safe_point() {}

        pub fn safe_point_holding<T>(held: T) -> T {
            held
        }

        pub mod grace {
            pub fn not_before<T>(_: crate::stand_ins::task::Phase, call: impl FnOnce() -> T) -> T {
                call()
            }

            pub fn safe_point_from(_: crate::stand_ins::task::Phase) {}

            pub fn after_write(count: usize, _length: usize) -> usize {
                count
            }

            pub fn is_stopping() -> bool {
                false
            }
        }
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
            pub is_exceptional: bool,
        }
    }

    pub mod process {
        pub fn without_forking<T>(open: impl FnOnce() -> T) -> T {
            open()
        }
    }
}

pub mod nonblocking {
    pub struct Nonblocking;

    impl Nonblocking {
        pub fn set(_: std::os::fd::BorrowedFd, _undo: bool) -> std::io::Result<Nonblocking> {
            Ok(Nonblocking)
        }
    }
}

pub mod netpoll {}

pub mod blocking {
    pub fn on_this_thread<T>(call: impl FnOnce() -> T) -> T {
        call()
    }
}
