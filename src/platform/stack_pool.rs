//! Hands out stacks, reuses them, and gives memory back after a burst.
//!
//! `spawn` only *reserves* a stack, which is where it can fail. The task *takes* one when it first
//! runs, and gets the one that was used last. So a thousand short tasks that are spawned together
//! touch one stack between them.
//!
//! A free stack is *warm* if it has been used lately, and otherwise *cold*.

use std::collections::BTreeSet;
use std::io;
use std::mem::{self, ManuallyDrop};
use std::ops::Range;
use std::sync::Mutex;

use slab::Slab;

pub use super::stack_slab::Guards;
use super::stack_slab::{PAGE, StackSlab};

/// The size of a slab, and also the most that stays warm when it is not being used.
const SLAB_BYTES: usize = 16 << 20;

/// The right to use one stack. If it is dropped and not given back, the stack is leaked.
pub struct Stack {
    top: *mut usize,
    slab: u32,
    index: u32,
}

// SAFETY: it is an address that nobody else uses, and memory belongs to no thread.
unsafe impl Send for Stack {}

impl Stack {
    /// Copies `frame` to the top, and returns the stack pointer that goes with it.
    pub fn preload<const N: usize>(&mut self, frame: [usize; N]) -> *mut usize {
        const { assert!(N < 512, "a frame must fit in the smallest stack") };
        // SAFETY: the stack is ours, and its top is aligned to a page.
        unsafe {
            self.top.cast::<[usize; N]>().sub(1).write(frame);
            self.top.sub(N)
        }
    }

    /// The addresses of the guard, given the pool's stack size.
    pub fn guard(&self, stack_size: usize) -> Range<usize> {
        let bottom = self.top.addr() - stack_size;
        bottom - *PAGE..bottom
    }
}

pub struct StackPool {
    pub stack_size: usize,
    stacks_per_slab: usize,
    guards: Guards,
    stock: Mutex<Stock>,
}

#[derive(Default)]
struct Stock {
    shelves: Slab<Shelf>,
    /// The most recently used is last.
    warm: Vec<Stack>,
    /// The shortest that `warm` has been since the last trim. Those at the bottom went unused.
    fewest_warm: usize,
    /// The shelves that have a cold stack. The first is used first, so that the last can empty.
    with_cold: BTreeSet<usize>,
    /// How many free stacks nobody has reserved.
    spare: usize,
    trim_is_due: bool,
}

/// A slab, and a bit for each of its stacks.
struct Shelf {
    /// Dropped only when all of it is cold. A task that was leaked may be borrowed from for ever.
    slab: ManuallyDrop<StackSlab>,
    cold: u64,
    /// Those that have been used since their pages were last given back.
    touched: u64,
}

impl StackPool {
    pub fn new(stack_size: usize, guards: Guards) -> StackPool {
        let stack_size = stack_size.next_multiple_of(*PAGE);
        let stacks_per_slab = (SLAB_BYTES / stack_size).clamp(1, u64::BITS as usize);
        StackPool { stack_size, stacks_per_slab, guards, stock: Mutex::default() }
    }

    /// Makes sure that one later `take` will succeed.
    pub fn reserve(&self) -> io::Result<()> {
        let mut stock = self.stock.lock().unwrap();
        if stock.spare == 0 {
            // A slab takes a system call for each guard, and running tasks need the lock meanwhile.
            drop(stock);
            let slab = StackSlab::new(self.stack_size, self.stacks_per_slab, self.guards)?;
            let shelf =
                Shelf { slab: ManuallyDrop::new(slab), cold: self.whole_slab(), touched: 0 };
            stock = self.stock.lock().unwrap();
            let key = stock.shelves.insert(shelf);
            stock.with_cold.insert(key);
            stock.spare += self.stacks_per_slab;
        }
        stock.spare -= 1;
        Ok(())
    }

    /// Makes up to `most` reservations without mapping anything, and returns how many.
    pub fn reserve_spares(&self, most: usize) -> usize {
        let mut stock = self.stock.lock().unwrap();
        let count = stock.spare.min(most);
        stock.spare -= count;
        count
    }

    /// Undoes `count` reservations. The result is as for `give_back`.
    pub fn cancel(&self, count: usize) -> bool {
        self.add_spares(&mut self.stock.lock().unwrap(), count)
    }

    /// Turns a reservation into a stack.
    pub fn take(&self) -> Stack {
        let mut stock = self.stock.lock().unwrap();
        let stack = stock.warm.pop().unwrap_or_else(|| stock.take_cold());
        stock.fewest_warm = stock.fewest_warm.min(stock.warm.len());
        stack
    }

    /// Returns whether someone must now be told to start calling `trim`.
    ///
    /// # Safety
    ///
    /// The stack must be from this pool, and nothing may be living on it.
    pub unsafe fn give_back(&self, stack: Stack) -> bool {
        let mut stock = self.stock.lock().unwrap();
        stock.warm.push(stack);
        self.add_spares(&mut stock, 1)
    }

    pub fn trim_is_due(&self) -> bool {
        self.stock.lock().unwrap().trim_is_due
    }

    /// Frees the memory of the stacks that have gone unused since the last call.
    pub fn trim(&self) {
        let mut stock = self.stock.lock().unwrap();
        let unused = stock.fewest_warm.saturating_sub(self.stacks_per_slab);
        stock.cool(unused);
        stock.trim_is_due = stock.warm.len() > self.stacks_per_slab;
        drop(stock);
        self.free_cold_stacks();
    }

    /// Frees everything that is neither reserved nor taken.
    pub fn free_all(&self) {
        let mut stock = self.stock.lock().unwrap();
        let all = stock.warm.len();
        stock.cool(all);
        drop(stock);
        self.free_cold_stacks();
    }

    fn add_spares(&self, stock: &mut Stock, count: usize) -> bool {
        stock.spare += count;
        stock.spare > self.stacks_per_slab && !mem::replace(&mut stock.trim_is_due, true)
    }

    fn free_cold_stacks(&self) {
        let keys = self.stock.lock().unwrap().with_cold.clone();
        // The lock is taken for one shelf at a time, since a million stacks take about a second.
        for key in keys {
            let mut stock = self.stock.lock().unwrap();
            if stock.shelves[key].cold == self.whole_slab() && stock.spare >= self.stacks_per_slab {
                // Unmapping frees the page tables too, which `madvise` would keep.
                let shelf = stock.shelves.remove(key);
                stock.with_cold.remove(&key);
                stock.spare -= self.stacks_per_slab;
                drop(stock);
                drop(ManuallyDrop::into_inner(shelf.slab));
            } else {
                stock.shelves[key].forget_cold_contents();
            }
        }
    }

    fn whole_slab(&self) -> u64 {
        u64::MAX >> (u64::BITS as usize - self.stacks_per_slab)
    }
}

impl Drop for StackPool {
    /// A task that outlasted shutdown may have given its stack back since.
    fn drop(&mut self) {
        self.free_all();
    }
}

impl Stock {
    fn take_cold(&mut self) -> Stack {
        let key = *self.with_cold.first().expect("a stack was reserved");
        let shelf = &mut self.shelves[key];
        let index = shelf.cold.trailing_zeros();
        shelf.cold &= !(1 << index);
        shelf.touched |= 1 << index;
        if shelf.cold == 0 {
            self.with_cold.remove(&key);
        }
        Stack { top: shelf.slab.top(index as usize).as_ptr().cast(), slab: key as u32, index }
    }

    /// Calls the `count` least recently used of the warm stacks cold.
    fn cool(&mut self, count: usize) {
        for stack in self.warm.drain(..count) {
            let shelf = &mut self.shelves[stack.slab as usize];
            if shelf.cold == 0 {
                self.with_cold.insert(stack.slab as usize);
            }
            shelf.cold |= 1 << stack.index;
        }
        self.warm.shrink_to(2 * self.warm.len());
        self.fewest_warm = self.warm.len();
    }
}

impl Shelf {
    fn forget_cold_contents(&mut self) {
        let stale = self.cold & self.touched;
        self.touched &= !stale;
        for index in (0..u64::BITS as usize).filter(|index| stale & (1 << index) != 0) {
            // SAFETY: a cold stack is not in use, and `&mut` means that nobody can take it now.
            unsafe { self.slab.forget_contents(index) };
        }
    }
}
