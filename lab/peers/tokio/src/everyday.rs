//! The twins of netpoller's everyday programs.

use std::sync::Arc;
use std::time::Duration;

use common::{BRANCHES, CAPACITY, CONTENTS, MESSAGE, PRODUCERS, SMALL_JOB, TIMEOUT, crunch};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Mutex;
use tokio::sync::mpsc::channel;
use tokio::time::{sleep, timeout};
use tokio::{fs, select, spawn};

use crate::{Stall, echo, start, total};

fn small_job() -> u64 {
    u64::from(crunch(SMALL_JOB) != 0)
}

pub async fn mutex(tasks: u64, count: u64) -> u64 {
    let (counter, each) = (Arc::new(Mutex::new(0)), count.div_ceil(tasks));
    let done = total(start(tasks, |_| {
        let counter = counter.clone();
        async move {
            for _ in 0..each {
                *counter.lock().await += 1;
            }
            each
        }
    }))
    .await;
    assert_eq!(*counter.lock().await, done);
    done
}

pub async fn pool(workers: u64, count: u64) -> u64 {
    let ((submit, jobs), each) = (async_channel::bounded(CAPACITY), count.div_ceil(PRODUCERS));
    let workers = start(workers, |_| {
        let jobs = jobs.clone();
        async move {
            let mut done = 0;
            while jobs.recv().await.is_ok() {
                done += small_job();
            }
            done
        }
    });
    for _ in 0..PRODUCERS {
        let submit = submit.clone();
        spawn(async move {
            for job in 0..each {
                submit.send(job).await.unwrap();
            }
        });
    }
    drop(submit);
    total(workers).await
}

pub async fn sleepers(tasks: u64, count: u64, time: fn(u64) -> Duration) -> u64 {
    let each = count.div_ceil(tasks);
    total(start(tasks, |index| async move {
        for _ in 0..each {
            sleep(time(index)).await;
        }
        each
    }))
    .await
}

pub async fn timeouts(pairs: u64, count: u64) -> u64 {
    let each = count.div_ceil(pairs);
    total(start(pairs, |_| {
        let ((ping, mut pings), (pong, mut pongs)) = (channel::<u64>(1), channel(1));
        spawn(async move {
            while let Some(number) = pings.recv().await {
                pong.send(number + 1).await.unwrap();
            }
        });
        async move {
            let mut number = 0;
            for _ in 0..each {
                ping.send(number).await.unwrap();
                number = timeout(TIMEOUT, pongs.recv()).await.expect("no answer came").unwrap();
            }
            number
        }
    }))
    .await
}

pub async fn trees(leaves: u64, count: u64) -> u64 {
    /// Returns the number of tasks in it.
    #[expect(clippy::manual_async_fn, reason = "a recursive future must be declared `Send`")]
    fn tree(leaves: u64) -> impl Future<Output = u64> + Send {
        async move {
            if leaves <= 1 {
                1
            } else {
                1 + total(start(BRANCHES, |_| tree(leaves / BRANCHES))).await
            }
        }
    }
    let mut done = 0;
    while done < count {
        done += tree(leaves).await;
    }
    done
}

pub async fn pipeline(stages: u64, count: u64) -> u64 {
    let (source, mut last) = channel(CAPACITY);
    spawn(async move {
        for _ in 0..count {
            source.send(0).await.unwrap();
        }
    });
    for _ in 0..stages {
        let (output, next) = channel(CAPACITY);
        let mut input = std::mem::replace(&mut last, next);
        spawn(async move {
            while let Some(number) = input.recv().await {
                output.send(number + 1).await.unwrap();
            }
        });
    }
    let mut sum = 0;
    while let Some(number) = last.recv().await {
        sum += number;
    }
    sum / stages
}

pub async fn select_loop(loops: u64, count: u64) -> u64 {
    let each = count.div_ceil(3 * loops);
    total(start(loops, |_| async move {
        // The first senders stay here, since a closed channel would always be ready.
        let mut channels = [(); 3].map(|()| channel::<u64>(CAPACITY));
        for (sender, _) in &channels {
            let sender = sender.clone();
            spawn(async move {
                for _ in 0..each {
                    sender.send(1).await.unwrap();
                }
            });
        }
        let [(_, first), (_, second), (_, third)] = &mut channels;
        let mut done = 0;
        for _ in 0..3 * each {
            done += select! {
                number = first.recv() => number.unwrap(),
                number = second.recv() => number.unwrap(),
                number = third.recv() => number.unwrap(),
            };
        }
        done
    }))
    .await
}

pub async fn bursts(tasks: u64, count: u64) -> u64 {
    let mut done = 0;
    while done < count {
        done += total(start(tasks, |_| async { small_job() })).await;
        sleep(common::LULL).await;
    }
    done
}

async fn ask(stream: &mut TcpStream) -> u64 {
    let mut reply = [0; MESSAGE.len()];
    stream.write_all(&MESSAGE).await.unwrap();
    stream.read_exact(&mut reply).await.unwrap();
    u64::from(reply == MESSAGE)
}

pub async fn requests(clients: u64, count: u64) -> u64 {
    let listener = TcpListener::bind(common::ADDR).await.unwrap();
    let (addr, each) = (listener.local_addr().unwrap(), count.div_ceil(clients));
    spawn(async move {
        for _ in 0..clients {
            let (stream, _) = listener.accept().await.unwrap();
            spawn(echo(stream, Stall::InPlace(|| {})));
        }
    });
    total(start(clients, |_| async move {
        let (mut stream, mut done) = (TcpStream::connect(addr).await.unwrap(), 0);
        stream.set_nodelay(true).unwrap();
        for _ in 0..each {
            done += ask(&mut stream).await;
        }
        done
    }))
    .await
}

pub async fn connections(clients: u64, count: u64) -> u64 {
    let listener = TcpListener::bind(common::ADDR).await.unwrap();
    let (addr, each) = (listener.local_addr().unwrap(), count.div_ceil(clients));
    spawn(async move {
        for _ in 0..clients * each {
            let (mut stream, _) = listener.accept().await.unwrap();
            spawn(async move {
                let mut request = [0; MESSAGE.len()];
                stream.set_nodelay(true).unwrap();
                stream.read_exact(&mut request).await.unwrap();
                stream.write_all(&request).await.unwrap();
            });
        }
    });
    total(start(clients, |_| async move {
        let mut done = 0;
        for _ in 0..each {
            let mut stream = TcpStream::connect(addr).await.unwrap();
            stream.set_nodelay(true).unwrap();
            done += ask(&mut stream).await;
            assert_eq!(stream.read(&mut [0]).await.unwrap(), 0);
        }
        done
    }))
    .await
}

pub async fn files(tasks: u64, count: u64) -> u64 {
    let each = count.div_ceil(tasks);
    total(start(tasks, |index| async move {
        let (path, mut done) = (common::scratch_file(index), 0);
        fs::write(&path, CONTENTS).await.unwrap();
        for _ in 0..each {
            done += u64::from(fs::read(&path).await.unwrap() == CONTENTS);
        }
        fs::remove_file(&path).await.unwrap();
        done
    }))
    .await
}
