//! Channels that the runtime feeds, and not a program.

use std::sync::Arc;
use std::sync::mpsc::RecvError;
use std::time::Instant;

use super::Receiver;
use crate::wait_list::Key;

/// What stands behind such a channel. It is dropped with the last of the receivers.
pub trait Source<T>: Send + Sync {
    /// The result of a receive, if the source has one. Otherwise the channel itself is asked.
    fn try_recv(&self) -> Option<Result<T, RecvError>> {
        None
    }

    /// When a receiver that is about to park must look again, though nobody wakes it. If the source
    /// keeps a queue of its receivers, `place` is this one's place in it.
    fn due(&self, _place: &mut Option<Key>) -> Option<Instant> {
        None
    }

    /// Takes a receiver out of that queue.
    fn leave(&self, _place: Key) {}
}

impl<T> Receiver<T> {
    /// Puts `source` behind this new receiver, and so behind its clones.
    pub(crate) fn with_source(mut self, source: impl Source<T> + 'static) -> Receiver<T> {
        Arc::get_mut(&mut self.0).expect("it is new").source = Some(Box::new(source));
        self
    }
}

/// One call's dealings with its channel's source, if there is one.
pub struct Watch<'a, T> {
    source: Option<&'a dyn Source<T>>,
    place: Option<Key>,
}

impl<T> Watch<'_, T> {
    pub fn new(receiver: &Receiver<T>) -> Watch<'_, T> {
        Watch { source: receiver.0.source.as_deref(), place: None }
    }

    pub fn try_recv(&self) -> Option<Result<T, RecvError>> {
        self.source?.try_recv()
    }

    pub fn due(&mut self) -> Option<Instant> {
        self.source?.due(&mut self.place)
    }

    pub fn leave(&mut self) {
        if let (Some(source), Some(place)) = (self.source, self.place.take()) {
            source.leave(place);
        }
    }
}

impl<T> Drop for Watch<'_, T> {
    fn drop(&mut self) {
        self.leave();
    }
}
