//! This must not compile, and only for want of `unsafe`. `.ci/run contract` checks that.

fn main() -> std::io::Result<()> {
    netpoller::Runtime::new().run(|| ())
}
