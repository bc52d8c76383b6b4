//! Pipes, and any other descriptor that can be polled.

use std::io::{ErrorKind, IoSlice, IoSliceMut, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixDatagram;
use std::time::Instant;

use netpoller::io::{Pollable, pipe};
use netpoller::{dump, spawn};
use socket2::SockRef;

use crate::support::*;

#[test]
fn more_than_a_pipe_holds_goes_through_on_one_thread() {
    run(in_order(), || {
        let (reader, mut writer) = pipe().unwrap();
        spawn(move || writer.write_all(&pattern(1 << 20)).unwrap());
        assert!(read_all(reader).unwrap() == pattern(1 << 20));
    });
}

#[test]
fn a_parked_writer_hears_that_the_reader_has_gone() {
    run(in_order(), || {
        let (reader, mut writer) = pipe().unwrap();
        let writer = parked(move || kind(writer.write_all(&pattern(1 << 20))));
        assert_mentions(dump().unwrap(), "waiting for a descriptor");
        drop(reader);
        assert_eq!(writer.join().unwrap(), ErrorKind::BrokenPipe);
    });
}

#[test]
fn a_deadline_reaches_a_parked_read_and_can_be_lifted() {
    run(in_order(), || {
        let (reader, mut writer) = pipe().unwrap();
        let reader = std::sync::Arc::new(reader);
        let its_reader = reader.clone();
        let task = parked(move || kind(read_byte(&*its_reader)));
        reader.set_read_deadline(Some(Instant::now())).unwrap();
        assert_eq!(task.join().unwrap(), ErrorKind::TimedOut);
        reader.set_read_deadline(None).unwrap();
        writer.write_all(&[7]).unwrap();
        assert_eq!(read_byte(&*reader).unwrap(), 7);
    });
}

#[test]
fn any_call_can_be_retried() {
    run(in_order(), || {
        let (one, other) = UnixDatagram::pair().unwrap();
        let (one, other) = (Pollable::new(one).unwrap(), Pollable::new(other).unwrap());
        let receiver = parked(move || one.read_with(|socket| socket.recv(&mut [0; 8])).unwrap());
        other.write_with(|socket| socket.send(b"abc")).unwrap();
        assert_eq!(receiver.join().unwrap(), 3);
    });
}

#[test]
fn a_borrowed_descriptor_gets_its_flags_back_and_a_file_is_refused_untouched() {
    run(in_order(), || {
        let is_nonblocking = |fd: &dyn AsFd| SockRef::from(&fd.as_fd()).nonblocking().unwrap();
        let (reader, _writer) = std::io::pipe().unwrap();
        let mut pollable = Pollable::new(&reader).unwrap();
        assert!(is_nonblocking(&reader) && pollable.read(&mut []).is_ok());
        drop(pollable);
        assert!(!is_nonblocking(&reader));
        assert!(!is_nonblocking(&pipe().unwrap().1.into_inner()));

        let file = tempfile::tempfile().unwrap();
        assert_mentions(Pollable::new(&file).err().unwrap(), "regular file");
        assert!(!is_nonblocking(&file));
    });
}

#[test]
fn copies_of_a_descriptor_stay_nonblocking_until_the_last_is_dropped() {
    let is_nonblocking = |fd: &dyn AsFd| SockRef::from(&fd.as_fd()).nonblocking().unwrap();
    run(in_order(), || {
        for first_to_go in [0, 1] {
            let (reader, writer) = std::io::pipe().unwrap();
            let mut copies =
                Vec::from([(); 2].map(|()| Pollable::new(reader.try_clone().unwrap()).unwrap()));
            // The other end has the same inode, and flags of its own.
            let other_end = Pollable::new(&writer).unwrap();
            drop(copies.remove(first_to_go));
            assert!(is_nonblocking(&reader));
            copies[0].set_read_deadline(Some(Instant::now() + ms(5))).unwrap();
            assert_eq!(kind(read_byte(&copies[0])), ErrorKind::TimedOut);
            drop(copies);
            assert!(!is_nonblocking(&reader) && is_nonblocking(&other_end));
        }

        let (socket, _peer) = std::os::unix::net::UnixStream::pair().unwrap();
        let pollable = Pollable::new(socket.try_clone().unwrap()).unwrap();
        let stream = netpoller::net::UnixStream::from_std(socket).unwrap();
        drop(pollable);
        assert!(is_nonblocking(&stream));
    });
}

#[test]
fn a_reader_of_a_named_fifo_hears_that_the_last_writer_has_gone() {
    use std::os::unix::fs::OpenOptionsExt;
    let path = unused_path();
    nix::unistd::mkfifo(&*path, nix::sys::stat::Mode::S_IRWXU).unwrap();
    let reader = std::fs::File::options().read(true).custom_flags(libc::O_NONBLOCK).open(&path);
    let writer = std::fs::File::options().write(true).open(&path).unwrap();
    run(in_order(), || {
        let reader = Pollable::new(reader.unwrap()).unwrap();
        let task = parked(move || read_all(reader).unwrap());
        drop(writer);
        assert_eq!(task.join().unwrap(), b"");
    });
}

#[test]
fn a_buffer_of_more_than_two_gigabytes_is_taken_in_part() {
    fn check(mut writer: impl Write, mut reader: impl Read, huge: &mut [u8]) {
        assert!(writer.write(huge).unwrap() > 0 && reader.read(huge).unwrap() > 0);
        assert!(writer.write_vectored(&[IoSlice::new(&[]), IoSlice::new(huge)]).unwrap() > 0);
        let buffers = &mut [IoSliceMut::new(&mut []), IoSliceMut::new(huge)];
        assert!(reader.read_vectored(buffers).unwrap() > 0);
    }
    // Only the few pages that a read fills take any memory.
    let mut huge = vec![0; (1 << 31) + 1];
    run(procs(1), || {
        let ((reader, writer), (one, other)) = (pipe().unwrap(), tcp_pair());
        check(writer, reader, &mut huge);
        check(one, other, &mut huge);
    });
}
