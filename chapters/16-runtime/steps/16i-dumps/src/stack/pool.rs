//! Hands out stacks, and uses them again.
//!
//! `spawn` only *reserves* a stack, which is where it can fail. The task *takes* one when it first
//! runs, and gets the one that was used last. So a thousand short tasks that are spawned together
//! touch one stack between them.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::{io, mem};

use super::Stack;
use super::slab::{Guards, StackSlab};
use crate::platform::memory::PAGE;

/// The size of a slab, and also the most that is kept when it is not being used.
const SLAB_BYTES: usize = 16 << 20;

pub struct StackPool {
    stack_size: usize,
    stacks_per_slab: usize,
    guards: Guards,
    stock: Mutex<Stock>,
}

#[derive(Default)]
struct Stock {
    /// The most recently used is last.
    free: VecDeque<Stack>,
    /// How many of those nobody has reserved.
    spare: usize,
    /// The shortest that `free` has been since the last trim. So many at its front went unused.
    fewest_free: usize,
}

impl StackPool {
    pub fn new(stack_size: usize, guards: Guards) -> StackPool {
        let stack_size = stack_size.next_multiple_of(*PAGE);
        let stacks_per_slab = (SLAB_BYTES / stack_size).clamp(1, 64);
        StackPool { stack_size, stacks_per_slab, guards, stock: Mutex::default() }
    }

    /// Makes sure that one later `take` will succeed.
    pub fn reserve(&self) -> io::Result<()> {
        let mut stock = self.stock.lock().unwrap();
        if stock.spare == 0 {
            // A slab takes a system call for each guard, and running tasks need the lock meanwhile.
            drop(stock);
            let map = |guards| StackSlab::new(self.stack_size, self.stacks_per_slab, guards);
            // What worked at the start may not now: locked memory takes no mark in the page table.
            let slab = Arc::new(map(self.guards).or_else(|_| map(Guards::Mprotect))?);
            stock = self.stock.lock().unwrap();
            for index in 0..self.stacks_per_slab {
                stock.free.push_front(Stack { slab: slab.clone(), index, is_dirty: false });
                stock.spare += 1;
            }
        }
        stock.spare -= 1;
        Ok(())
    }

    /// Turns a reservation into a stack.
    pub fn take(&self) -> Stack {
        let mut stock = self.stock.lock().unwrap();
        let stack = stock.free.pop_back().expect("a stack was reserved");
        stock.fewest_free = stock.fewest_free.min(stock.free.len());
        stack
    }

    pub fn give_back(&self, stack: Stack) {
        let mut stock = self.stock.lock().unwrap();
        stock.free.push_back(stack);
        stock.spare += 1;
    }

    /// Frees the memory of the stacks that have gone unused since the last call. Returns whether
    /// another call might free more.
    pub fn trim(&self) -> bool {
        let mut stock = self.stock.lock().unwrap();
        let count = stock.fewest_free.min(stock.spare).saturating_sub(self.stacks_per_slab);
        let mut unused: Vec<_> = stock.free.drain(..count).collect();
        stock.spare -= count;
        // A million stacks take about a second.
        drop(stock);
        unused.sort_unstable_by_key(|stack| stack.addresses().start);
        let mut kept = Vec::new();
        while let Some(last) = unused.last() {
            let others = unused.partition_point(|stack| !Arc::ptr_eq(&stack.slab, &last.slab));
            let mut of_one_slab = unused.split_off(others);
            // Dropping a whole slab unmaps it, and only that frees its page tables.
            if of_one_slab.len() < self.stacks_per_slab {
                kept.append(&mut of_one_slab);
            }
        }
        for stack in kept.iter_mut().filter(|stack| stack.is_dirty) {
            // SAFETY: no frame lives on a stack that is free.
            unsafe { stack.discard_below(stack.addresses().end) };
            stack.is_dirty = false;
        }
        let Stock { free, spare, fewest_free } = &mut *self.stock.lock().unwrap();
        let is_more = (*spare).min(free.len()) > self.stacks_per_slab;
        *spare += kept.len();
        kept.into_iter().for_each(|stack| free.push_front(stack));
        free.shrink_to(2 * free.len());
        *fewest_free = free.len();
        is_more
    }

    /// Drops every stack that is neither reserved nor taken.
    pub fn free_all(&self) {
        let mut stock = self.stock.lock().unwrap();
        let spare = mem::take(&mut stock.spare);
        stock.free.drain(..spare);
    }
}
