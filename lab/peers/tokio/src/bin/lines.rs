//! The chapters' line server, on tokio.

use std::io;

use support::{Flag, Flags, MAX_LINE, Request, Work};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::spawn_blocking;
use tokio::time::sleep;

/// The longest line, its CRLF, and one byte more.
const TOO_LONG: usize = MAX_LINE + 3;

fn main() -> io::Result<()> {
    let flags = Flags::parse(&[Flag::Procs]);
    let listener = support::listen(&flags.addr);
    listener.set_nonblocking(true)?;
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    runtime.worker_threads(flags.procs).enable_all().build()?.block_on(async {
        let listener = TcpListener::from_std(listener)?;
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(serve(stream))),
                Err(_) => sleep(support::ACCEPT_PAUSE).await,
            }
        }
    })
}

async fn serve(stream: TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (mut stream, mut line) = (BufReader::new(stream), Vec::new());
    while (&mut stream).take(TOO_LONG as u64).read_until(b'\n', &mut line).await? > 0 {
        if line.len() == TOO_LONG {
            return stream.write_all(&Request::too_long().reply).await;
        }
        let request = Request::parse(&line);
        match request.work {
            Work::None => {}
            Work::Sleep(time) => sleep(time).await,
            Work::Block(time) => spawn_blocking(move || support::block(time)).await?,
            Work::Spin(time) => support::spin(time),
        }
        stream.write_all(&request.reply).await?;
        line.clear();
    }
    Ok(())
}
