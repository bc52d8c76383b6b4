//! The chapters' line server, on tokio.

use std::io;

use support::{Flag, Flags, Inbox, Work};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::spawn_blocking;
use tokio::time::sleep;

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

async fn serve(mut stream: TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (mut inbox, mut buffer) = (Inbox::new(), [0; 256]);
    while !inbox.is_finished() {
        let count = stream.read(&mut buffer).await?;
        inbox.fill(&buffer[..count])?;
        while let Some(request) = inbox.pop() {
            match request.work {
                Work::None => {}
                Work::Sleep(time) => sleep(time).await,
                Work::Block(time) => spawn_blocking(move || support::block(time)).await?,
                Work::Spin(time) => support::spin(time),
            }
            stream.write_all(&request.reply).await?;
        }
    }
    Ok(())
}
