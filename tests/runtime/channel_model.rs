//! Random operations on a channel, against a model that is too simple to be wrong.

use std::collections::VecDeque;

use fastrand::Rng;
use netpoller::sync::{Receiver, RecvError, SendError, Sender, channel};
use netpoller::{JoinHandle, select};

use crate::support::*;

/// The model is the first two fields. The others are the tasks that it says must be parked.
struct Check {
    capacity: usize,
    /// Every value that has been offered and not taken. Past `capacity`, their senders are waiting.
    offered: VecDeque<u32>,
    senders: VecDeque<JoinHandle<Result<(), SendError<u32>>>>,
    receivers: VecDeque<JoinHandle<Result<u32, RecvError>>>,
}

impl Check {
    fn send(&mut self, sender: &Sender<u32>, value: u32, random: &mut Rng) {
        let has_room = !self.receivers.is_empty() || self.offered.len() < self.capacity;
        let was_sent = match random.u8(..3) {
            0 => sender.try_send(value).is_ok(),
            1 => select! { send(sender, value) -> sent => sent.is_ok(), default => false },
            _ if has_room => sender.send(value).is_ok(),
            _ => {
                let (sender, selects) = (sender.clone(), random.bool());
                self.offered.push_back(value);
                return self.senders.push_back(parked(move || match selects {
                    true => select! { send(sender, value) -> sent => sent },
                    false => sender.send(value),
                }));
            }
        };
        assert_eq!(was_sent, has_room);
        match self.receivers.pop_front() {
            Some(first) => assert_eq!(first.join().unwrap(), Ok(value)),
            None => self.offered.extend(was_sent.then_some(value)),
        }
    }

    fn receive(&mut self, receiver: &Receiver<u32>, random: &mut Rng) {
        let expected = self.offered.pop_front();
        let got = match random.u8(..3) {
            0 => receiver.try_recv().ok(),
            1 => select! { recv(receiver) -> got => got.ok(), default => None },
            _ if expected.is_some() => receiver.recv().ok(),
            _ => {
                let (receiver, selects) = (receiver.clone(), random.bool());
                return self.receivers.push_back(parked(move || match selects {
                    true => select! { recv(receiver) -> got => got },
                    false => receiver.recv(),
                }));
            }
        };
        assert_eq!(got, expected);
        if let Some(first) = self.senders.pop_front() {
            assert_eq!(first.join().unwrap(), Ok(()));
        }
    }
}

#[test]
fn a_channel_is_one_queue_and_serves_its_waiters_in_order() {
    run(in_order(), || {
        for seed in 0..200 {
            println!("seed {seed}");
            let mut random = Rng::with_seed(seed);
            let capacity = random.usize(..4);
            let (sender, receiver) = channel(capacity);
            let (offered, senders, receivers) = Default::default();
            let mut check = Check { capacity, offered, senders, receivers };
            for value in 0..100 {
                match random.bool() {
                    true => check.send(&sender, value, &mut random),
                    false => check.receive(&receiver, &mut random),
                }
                assert!(!check.senders.iter().any(JoinHandle::is_finished));
                assert!(!check.receivers.iter().any(JoinHandle::is_finished));
            }
            if check.senders.is_empty() {
                drop(sender);
                assert!(join_all(check.receivers).iter().all(Result::is_err));
                assert!(receiver.iter().eq(check.offered));
            } else {
                drop(receiver);
                let returned = check.offered.into_iter().skip(capacity).map(SendError).map(Err);
                assert!(join_all(check.senders).into_iter().eq(returned));
            }
        }
    });
}
