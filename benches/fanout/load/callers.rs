//! Callers that each wait for the answer to one command before they send the next, all on one thread.
//!
//! Unlike the subscribers they block in `epoll_wait`, since a sleep between polls would set their pace.

use std::net::SocketAddr;
use std::time::Instant;

use anyhow::{Result, ensure};
use nix::sys::epoll::{Epoll, EpollCreateFlags, EpollEvent, EpollFlags};

use super::{EVENTS_PER_POLL, Link};
use crate::proto::AdvanceRequest;
use crate::recording::ms;
use crate::wire::SendCommand;

const ANSWER_TIMEOUT_MS: u16 = 30_000;

/// Which worlds get the commands, of those that `world_name` names.
#[derive(Clone, Copy)]
pub enum Aim {
    /// Each caller keeps to the world with its own number.
    OwnWorld,
    /// Each command goes to the next of this many worlds.
    NextWorldOf(u32),
}

pub fn world_name(number: u32) -> String {
    format!("w{number}")
}

pub struct Callers<W> {
    epoll: Epoll,
    callers: Vec<Caller<W>>,
    aim: Aim,
    sent: u32,
    pub last_command: Option<AdvanceRequest>,
}

struct Caller<W> {
    link: Link,
    wire: W,
    sent_at: Instant,
    answers: u32,
}

impl<W: SendCommand> Callers<W> {
    /// Each caller has a connection of its own.
    pub fn connect(address: SocketAddr, count: u32, aim: Aim, new_wire: fn() -> W) -> Result<Self> {
        let epoll = Epoll::new(EpollCreateFlags::EPOLL_CLOEXEC)?;
        let connect = |index: u32| {
            let (mut link, mut wire) = (Link::connect(address)?, new_wire());
            link.needs_stamps = false;
            wire.handshake(&mut link.outbox);
            let interest = EpollFlags::EPOLLIN | EpollFlags::EPOLLOUT | EpollFlags::EPOLLET;
            epoll.add(&link, EpollEvent::new(interest, index.into()))?;
            Ok(Caller { link, wire, sent_at: Instant::now(), answers: 0 })
        };
        let callers = (0..count).map(connect).collect::<Result<_>>()?;
        Ok(Self { epoll, callers, aim, sent: 0, last_command: None })
    }

    /// Each caller goes on until `is_done`, which is told how many answers that caller has had.
    /// Returns each command's milliseconds, and fails if one is refused.
    pub fn run_until(&mut self, is_done: impl Fn(u32) -> bool) -> Result<Vec<f64>> {
        let mut waiting = self.callers.len();
        (0..waiting).try_for_each(|index| self.send(index))?;
        let mut events = [EpollEvent::empty(); EVENTS_PER_POLL];
        let mut scratch = Link::scratch();
        let mut latencies_ms = Vec::new();
        while waiting > 0 {
            let ready = self.epoll.wait(&mut events, ANSWER_TIMEOUT_MS)?;
            ensure!(ready > 0, "{waiting} commands had no answer in {ANSWER_TIMEOUT_MS} ms");
            for index in events[..ready].iter().map(|event| event.data() as usize) {
                let Caller { link, wire, sent_at, answers } = &mut self.callers[index];
                let answers_before = *answers;
                link.receive(wire, &mut scratch, |_, _, _| {
                    *answers += 1;
                    latencies_ms.push(ms(sent_at.elapsed()));
                    Ok(())
                })?;
                if *answers == answers_before {
                    continue;
                }
                if is_done(*answers) {
                    waiting -= 1;
                } else {
                    self.send(index)?;
                }
            }
        }
        Ok(latencies_ms)
    }

    fn send(&mut self, index: usize) -> Result<()> {
        self.sent += 1;
        let command = self.last_command.insert(AdvanceRequest {
            world: world_name(match self.aim {
                Aim::OwnWorld => index as u32,
                Aim::NextWorldOf(worlds) => self.sent % worlds,
            }),
            by: Some(prost_types::Duration { seconds: 3_600, nanos: 0 }),
            // Like those of the command line, the ids are in no order.
            request_id: format!("{:016x}", fastrand::u64(..)),
            reason: "the players have slept".into(),
            ..Default::default()
        });
        let Caller { link, wire, sent_at, .. } = &mut self.callers[index];
        wire.send_command(command, &mut link.outbox);
        *sent_at = Instant::now();
        link.flush()
    }
}
