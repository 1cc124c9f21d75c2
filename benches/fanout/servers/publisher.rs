//! Feeds a broker the clock at every tick.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::SystemTime;

use anyhow::Result;
use prost::Message;

use crate::load::Link;
use crate::recording::Recording;
use crate::tick::Tick;
use crate::wire::Publish;

/// It has a thread of its own, so that it is on time while the load is reading.
pub struct Publisher {
    stop: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Publisher {
    pub fn start(mut link: Link, mut wire: impl Publish + Send + 'static, recording: &Recording) -> Result<Self> {
        let recording = recording.clone();
        wire.handshake(&mut link.outbox);
        link.finish_handshake(&mut wire)?;
        let (stop, stopped) = mpsc::channel();
        let mut publish = move || -> Result<()> {
            let mut scratch = Link::scratch();
            let mut tick = Tick::next();
            loop {
                wire.publish(&recording.message(tick).encode_to_vec(), &mut link.outbox);
                let wait = tick.time().duration_since(SystemTime::now()).unwrap_or_default();
                if stopped.recv_timeout(wait) != Err(RecvTimeoutError::Timeout) {
                    return Ok(());
                }
                link.flush()?;
                link.receive(&mut wire, &mut scratch, |_, _, _| Ok(()))?;
                tick = tick + 1;
            }
        };
        // Its subscribers will show that nothing came. This says why.
        let thread = thread::spawn(move || publish().unwrap_or_else(|error| eprintln!("cannot publish: {error:#}")));
        Ok(Self { stop, thread: Some(thread) })
    }
}

impl Drop for Publisher {
    fn drop(&mut self) {
        _ = self.stop.send(());
        if let Some(thread) = self.thread.take() {
            _ = thread.join();
        }
    }
}
