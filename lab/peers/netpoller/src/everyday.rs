//! Programs of the shapes that people write every day. Each does about `count` operations with
//! `tasks` tasks, and returns how many it did. Go's and tokio's twins follow them line by line.

use std::io::{Read, Write};
use std::sync::Arc;
use std::time::Duration;

use common::{BRANCHES, CAPACITY, CONTENTS, MESSAGE, PRODUCERS, SMALL_JOB, TIMEOUT, crunch};
use netpoller::net::{TcpListener, TcpStream};
use netpoller::sync::{Mutex, channel};
use netpoller::{blocking, fs, select, sleep, spawn};

use crate::stackful::{echo, start, total};

fn small_job() -> u64 {
    u64::from(crunch(SMALL_JOB) != 0)
}

pub fn mutex(tasks: u64, count: u64) -> u64 {
    let (counter, each) = (Arc::new(Mutex::new(0)), count.div_ceil(tasks));
    let done = total(start(tasks, |_| {
        let counter = counter.clone();
        move || {
            (0..each).for_each(|_| *counter.lock() += 1);
            each
        }
    }));
    assert_eq!(*counter.lock(), done);
    done
}

pub fn pool(workers: u64, count: u64) -> u64 {
    let ((submit, jobs), each) = (channel(CAPACITY), count.div_ceil(PRODUCERS));
    let workers = start(workers, |_| {
        let jobs = jobs.clone();
        move || jobs.iter().map(|_| small_job()).sum()
    });
    for _ in 0..PRODUCERS {
        let submit = submit.clone();
        spawn(move || (0..each).for_each(|job| submit.send(job).unwrap()));
    }
    drop(submit);
    total(workers)
}

pub fn sleepers(tasks: u64, count: u64, time: fn(u64) -> Duration) -> u64 {
    let each = count.div_ceil(tasks);
    total(start(tasks, |index| {
        move || {
            (0..each).for_each(|_| sleep(time(index)));
            each
        }
    }))
}

pub fn timeouts(pairs: u64, count: u64) -> u64 {
    let each = count.div_ceil(pairs);
    total(start(pairs, |_| {
        let ((ping, pings), (pong, pongs)) = (channel(1), channel(1));
        spawn(move || pings.iter().try_for_each(|number: u64| pong.send(number + 1)));
        move || {
            (0..each).fold(0, |number, _| {
                ping.send(number).unwrap();
                select! {
                    recv(pongs) -> number => number.unwrap(),
                    timeout(TIMEOUT) => panic!("no answer came"),
                }
            })
        }
    }))
}

pub fn trees(leaves: u64, count: u64) -> u64 {
    /// Returns the number of tasks in it.
    fn tree(leaves: u64) -> u64 {
        if leaves <= 1 {
            1
        } else {
            1 + total(start(BRANCHES, |_| move || tree(leaves / BRANCHES)))
        }
    }
    let mut done = 0;
    while done < count {
        done += tree(leaves);
    }
    done
}

pub fn pipeline(stages: u64, count: u64) -> u64 {
    let (source, mut last) = channel(CAPACITY);
    spawn(move || (0..count).for_each(|_| source.send(0).unwrap()));
    for _ in 0..stages {
        let (output, next) = channel(CAPACITY);
        let input = std::mem::replace(&mut last, next);
        spawn(move || input.iter().for_each(|number| output.send(number + 1).unwrap()));
    }
    last.iter().sum::<u64>() / stages
}

pub fn select_loop(loops: u64, count: u64) -> u64 {
    let each = count.div_ceil(3 * loops);
    total(start(loops, |_| {
        move || {
            // The first senders stay here, since a closed channel would always be ready.
            let channels = [(); 3].map(|()| channel::<u64>(CAPACITY));
            for (sender, _) in &channels {
                let sender = sender.clone();
                spawn(move || (0..each).for_each(|_| sender.send(1).unwrap()));
            }
            let [(_, first), (_, second), (_, third)] = &channels;
            let next = |_| {
                select! {
                    recv(first) -> number => number.unwrap(),
                    recv(second) -> number => number.unwrap(),
                    recv(third) -> number => number.unwrap(),
                }
            };
            (0..3 * each).map(next).sum()
        }
    }))
}

pub fn bursts(tasks: u64, count: u64) -> u64 {
    let mut done = 0;
    while done < count {
        done += total(start(tasks, |_| small_job));
        sleep(common::LULL);
    }
    done
}

fn ask(mut stream: &TcpStream) -> u64 {
    let mut reply = [0; MESSAGE.len()];
    stream.write_all(&MESSAGE).unwrap();
    stream.read_exact(&mut reply).unwrap();
    u64::from(reply == MESSAGE)
}

pub fn requests(clients: u64, count: u64) -> u64 {
    let (listener, each) = (TcpListener::bind(common::ADDR).unwrap(), count.div_ceil(clients));
    let addr = listener.local_addr().unwrap();
    spawn(move || {
        for _ in 0..clients {
            let (stream, _) = listener.accept().unwrap();
            spawn(move || echo(stream, || {}));
        }
    });
    total(start(clients, |_| {
        move || {
            let stream = TcpStream::connect(addr).unwrap();
            stream.set_nodelay(true).unwrap();
            (0..each).map(|_| ask(&stream)).sum()
        }
    }))
}

pub fn connections(clients: u64, count: u64) -> u64 {
    let (listener, each) = (TcpListener::bind(common::ADDR).unwrap(), count.div_ceil(clients));
    let addr = listener.local_addr().unwrap();
    spawn(move || {
        for _ in 0..clients * each {
            let (mut stream, _) = listener.accept().unwrap();
            spawn(move || {
                let mut request = [0; MESSAGE.len()];
                stream.set_nodelay(true).unwrap();
                stream.read_exact(&mut request).unwrap();
                stream.write_all(&request).unwrap();
            });
        }
    });
    let visit = move |_| {
        let mut stream = TcpStream::connect(addr).unwrap();
        stream.set_nodelay(true).unwrap();
        let done = ask(&stream);
        // The server closes first, so that no client's port is left in TIME_WAIT.
        assert_eq!(stream.read(&mut [0]).unwrap(), 0);
        done
    };
    total(start(clients, |_| move || (0..each).map(visit).sum()))
}

pub fn files(tasks: u64, count: u64) -> u64 {
    let each = count.div_ceil(tasks);
    total(start(tasks, |index| {
        move || {
            let path = common::scratch_file(index);
            fs::write(&path, CONTENTS).unwrap();
            let done = (0..each).map(|_| u64::from(fs::read(&path).unwrap() == CONTENTS)).sum();
            blocking(|| std::fs::remove_file(&path)).unwrap();
            done
        }
    }))
}
