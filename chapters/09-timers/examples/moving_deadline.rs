//! A deadline belongs to the socket, not to the call, so it can be moved under a parked read.

use std::io::{self, Read};
use std::net;
use std::rc::Rc;
use std::time::{Duration, Instant};

use ch09_timers::net::TcpStream;
use ch09_timers::{run, sleep, spawn};

fn main() -> io::Result<()> {
    let silent_server = net::TcpListener::bind("127.0.0.1:0")?;
    let stream = net::TcpStream::connect(silent_server.local_addr()?)?;

    run(move || {
        let stream = Rc::new(TcpStream::from_std(stream)?);
        let start = Instant::now();
        let say = move |what: &str| println!("{:>4} ms  {what}", start.elapsed().as_millis());

        let movers_stream = stream.clone();
        spawn(move || {
            sleep(Duration::from_millis(50));
            say("another task moves the deadline to 300 ms");
            movers_stream.set_read_deadline(Some(start + Duration::from_millis(300))).unwrap();
        });

        stream.set_read_deadline(Some(start + Duration::from_millis(100)))?;
        say("reading, with a deadline at 100 ms");
        say(&format!("the read returns {:?}", (&*stream).read(&mut [0])));
        say(&format!("and so does the next: {:?}", (&*stream).read(&mut [0])));
        Ok(())
    })?
}
