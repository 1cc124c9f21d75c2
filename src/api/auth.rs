//! Who is calling the admin port, and whether they may.

use std::sync::Mutex;

use tonic::{Request, Status};
use tracing::warn;

use super::PeerConnection;
use crate::clock::{Monotonic, Span};
use crate::config::{Rights, Role};
use crate::daemon::{Daemon, Grant, Refusal, RejectReason, SnapshotAt};
use crate::lock::lock;
use crate::proto::GetStatusResponse;
use crate::state::{Caller, Rejection};

const REFUSALS_LOGGED_IN_A_MINUTE: u32 = 10;

/// There is one log in a process, and so one limit.
static REFUSALS_LOGGED: Mutex<LogLimit> = Mutex::new(LogLimit::new());

/// Someone whose token has the role that a call needs. The call must still check which worlds it touches.
pub struct Authorized<'a> {
    pub caller: Caller,
    rights: Rights,
    daemon: &'a Daemon,
}

pub fn authorize<'a, T>(daemon: &'a Daemon, request: &Request<T>, needed: Role) -> Result<Authorized<'a>, Status> {
    let peer = &PeerConnection::of(request.extensions())?.peer;
    let address = peer.address.to_string();
    let token = bearer_token(request);
    let Some(Grant { name, rights }) = daemon.snapshots.files().secrets.tokens.grant(token) else {
        let why = match token {
            Some(_) => "the token is wrong",
            None => "a token is needed: send `authorization: Bearer …`, or give the CLI --token-file",
        };
        return Err(record_refusal(daemon, &address, &address, Status::unauthenticated(why)));
    };
    let caller = Caller { name: name.unwrap_or_else(|| address.clone()), address };
    let authorized = Authorized { caller, rights, daemon };
    if authorized.rights.role < needed {
        return Err(authorized.deny("the ingest token may only report time, without force"));
    }
    peer.load.note_authenticated();
    Ok(authorized)
}

impl Authorized<'_> {
    pub fn may_see(&self, world: &str) -> bool {
        self.rights.cover(world)
    }

    pub fn require_world(&self, world: &str) -> Result<(), Status> {
        if self.may_see(world) {
            return Ok(());
        }
        // A client chooses the name, so it is cut short.
        let world = format!("{world:.80}");
        Err(self.deny(format!("this token is not for the world {world:?}")))
    }

    /// The same for a world that must be there.
    pub fn require_known_world(&self, world: &str, now: &SnapshotAt) -> Result<(), Status> {
        self.require_world(world)?;
        now.id_of(world).map(drop).map_err(|refusal| self.visible_part_of_refusal(refusal))
    }

    pub fn visible_part_of_refusal(&self, mut refusal: Refusal) -> Status {
        if let (Refusal::Rejected(Rejection::UnknownWorld(unknown)), Some(_)) = (&mut refusal, &self.rights.worlds) {
            unknown.hint.clear();
        }
        refusal.into()
    }

    /// This is for a call that affects every world.
    pub fn require_all_worlds(&self) -> Result<(), Status> {
        match self.rights.worlds {
            None => Ok(()),
            Some(_) => Err(self.deny("this token is only for some worlds, and this call affects them all")),
        }
    }

    /// Leaves out other worlds, and the config's errors and warnings, which may name them.
    pub fn visible_part_of(&self, mut status: GetStatusResponse) -> GetStatusResponse {
        if self.rights.worlds.is_some() {
            status.worlds.retain(|world| world.clock.as_ref().is_some_and(|clock| self.may_see(&clock.world)));
            status.errors.clear();
            status.warnings.clear();
        }
        status
    }

    fn deny(&self, why: impl Into<String>) -> Status {
        record_refusal(self.daemon, &self.caller.name, &self.caller.address, Status::permission_denied(why))
    }
}

fn record_refusal(daemon: &Daemon, caller: &str, address: &str, refusal: Status) -> Status {
    daemon.metrics.count_refusal(RejectReason::token);
    let admitted = lock(&REFUSALS_LOGGED).admit(daemon.snapshots.host.now());
    if let Some(not_logged) = admitted {
        warn!(caller, address, error = refusal.message(), not_logged, "access refused");
    }
    refusal
}

fn bearer_token<T>(request: &Request<T>) -> Option<&str> {
    let header = request.metadata().get("authorization")?.to_str().ok()?;
    let (scheme, token) = header.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") { Some(token.trim()) } else { None }
}

/// Limits the log lines that strangers can cause, so that they cannot crowd out the others.
struct LogLimit {
    window_end: Monotonic,
    lines_left: u32,
    left_out: u64,
}

impl LogLimit {
    const fn new() -> Self {
        Self { window_end: Monotonic(0), lines_left: 0, left_out: 0 }
    }

    /// If a line may be logged now, this returns how many were left out since the last one.
    fn admit(&mut self, now: Monotonic) -> Option<u64> {
        if now >= self.window_end {
            self.window_end = now + Span::MINUTE;
            self.lines_left = REFUSALS_LOGGED_IN_A_MINUTE;
        }
        if self.lines_left == 0 {
            self.left_out += 1;
            return None;
        }
        self.lines_left -= 1;
        Some(std::mem::take(&mut self.left_out))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_window_tells_what_the_last_one_left_out() {
        let mut limit = LogLimit::new();
        let at = |seconds| Monotonic(0) + Span::seconds(seconds);
        assert_eq!((0..60).filter_map(|second| limit.admit(at(second))).collect::<Vec<_>>(), [0; 10]);
        assert_eq!([limit.admit(at(60)), limit.admit(at(60))], [Some(50), Some(0)]);
    }
}
