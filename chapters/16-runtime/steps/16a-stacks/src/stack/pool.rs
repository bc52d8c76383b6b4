//! Hands out stacks, and uses them again.
//!
//! `spawn` only *reserves* a stack, which is where it can fail. The task *takes* one when it first
//! runs, and gets the one that was used last. So a thousand short tasks that are spawned together
//! touch one stack between them.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex};

use super::slab::{Guards, StackSlab};
use super::{SIZE, Stack};

const STACKS_PER_SLAB: usize = 64;

pub struct StackPool {
    guards: Guards,
    stock: Mutex<Stock>,
}

#[derive(Default)]
struct Stock {
    /// The most recently used is last.
    free: VecDeque<Stack>,
    /// How many of those nobody has reserved.
    spare: usize,
}

impl StackPool {
    pub fn new(guards: Guards) -> StackPool {
        StackPool { guards, stock: Mutex::default() }
    }

    /// Makes sure that one later `take` will succeed.
    pub fn reserve(&self) -> io::Result<()> {
        let mut stock = self.stock.lock().unwrap();
        if stock.spare == 0 {
            // A slab takes a system call for each guard, and running tasks need the lock meanwhile.
            drop(stock);
            let slab = Arc::new(StackSlab::new(SIZE, STACKS_PER_SLAB, self.guards)?);
            stock = self.stock.lock().unwrap();
            for index in 0..STACKS_PER_SLAB {
                stock.free.push_front(Stack { slab: slab.clone(), index });
                stock.spare += 1;
            }
        }
        stock.spare -= 1;
        Ok(())
    }

    /// Turns a reservation into a stack.
    pub fn take(&self) -> Stack {
        self.stock.lock().unwrap().free.pop_back().expect("a stack was reserved")
    }

    pub fn give_back(&self, stack: Stack) {
        let mut stock = self.stock.lock().unwrap();
        stock.free.push_back(stack);
        stock.spare += 1;
    }
}
