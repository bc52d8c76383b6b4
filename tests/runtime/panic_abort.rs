//! Shutdown under each panic strategy: it unwinds parked tasks, or where it cannot, leaks them.
//!
//! The usual test harness needs unwinding, so this is a plain program. `.ci/run abort` builds it
//! with `-C panic=abort`.

mod support;
mod waits;

use support::*;

fn main() {
    if was_asked_to_list("shutdown") {
        return;
    }
    set_alarm();
    for runtime in [in_order(), procs(4)] {
        let drops = Count::default();
        let tasks = run(runtime, || waits::park_on_everything(&drops));
        assert_eq!(drops.get(), if cfg!(panic = "abort") { 0 } else { tasks.len() });
        for task in tasks {
            assert_mentions(message(task.join()), "shut down");
        }
    }
    // What the runtime owes is done either way.
    let ran = Count::default();
    let its_ran = ran.clone();
    run(procs(1), || {
        let context = netpoller::sync::Context::new();
        context.on_cancel(move || _ = (netpoller::sleep(ms(5)), its_ran.add()));
        context.cancel();
    });
    assert_eq!(ran.get(), 1);
    let fate = if cfg!(panic = "abort") { "leaked" } else { "unwound" };
    println!("shutdown {fate} every parked task: ok");
}
