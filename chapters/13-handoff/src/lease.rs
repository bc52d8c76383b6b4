//! Where a worker leaves its processor while a task runs, and where sysmon can take it from.
//!
//! A thread that is stuck cannot hand anything over, so the processor has to be within another
//! thread's reach beforehand. The lock decides the race between sysmon and a call that returns
//! just then: exactly one of them ends up with the processor.

use std::mem;
use std::sync::Mutex;

use crate::processor::Processor;

#[derive(Default)]
pub struct Lease {
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    processor: Option<Processor>,
    call: Call,
}

/// Whether the task is inside `blocking`.
#[derive(Default)]
enum Call {
    #[default]
    None,
    Entered,
    /// Sysmon has seen this call once. That is cheaper than having every call read the clock.
    Noticed,
}

impl Lease {
    /// Lends `processor` to the task that is about to run.
    pub fn begin(&self, processor: Processor) {
        *self.state.lock().unwrap() = State { processor: Some(processor), ..State::default() };
    }

    /// Takes the processor back, unless sysmon has taken it.
    pub fn end(&self) -> Option<Processor> {
        mem::take(&mut *self.state.lock().unwrap()).processor
    }

    /// Calls `action`, which must not park. Sysmon cannot take the processor meanwhile.
    pub fn with_processor(&self, action: impl FnOnce(Option<&mut Processor>)) {
        action(self.state.lock().unwrap().processor.as_mut());
    }

    pub fn enter_call(&self) {
        self.state.lock().unwrap().call = Call::Entered;
    }

    /// Returns whether the processor is still here.
    pub fn leave_call(&self) -> bool {
        let mut state = self.state.lock().unwrap();
        state.call = Call::None;
        state.processor.is_some()
    }

    /// Takes the processor if the task is in the same call as when sysmon last asked: Go's `retake`.
    pub fn retake(&self) -> Option<Processor> {
        let mut state = self.state.lock().unwrap();
        match state.call {
            Call::None => None,
            Call::Entered => {
                state.call = Call::Noticed;
                None
            }
            Call::Noticed => state.processor.take(),
        }
    }
}
