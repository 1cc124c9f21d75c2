//! The floor: one `write` for each subscriber, and no protocol but a length.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;

use anyhow::Result;
use prost::Message;

use crate::recording::Recording;
use crate::tick::Tick;
use crate::wire::framed;

pub fn serve(listener: TcpListener, recording: Recording) -> Result<()> {
    let (joined, newcomers) = mpsc::channel();
    let greeting = framed(&recording.message(Tick::next()).encode_to_vec());
    thread::spawn(move || {
        let mut subscribers = Vec::<TcpStream>::new();
        loop {
            let message = framed(&recording.message(Tick::wait()).encode_to_vec());
            subscribers.extend(newcomers.try_iter());
            subscribers.retain_mut(|subscriber| subscriber.write_all(&message).is_ok());
        }
    });
    loop {
        let (mut subscriber, _) = listener.accept()?;
        if subscriber.write_all(&greeting).is_ok() {
            joined.send(subscriber)?;
        }
    }
}
