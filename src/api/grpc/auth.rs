//! Who is calling the admin port, and whether they may.

use std::fmt;
use std::sync::Mutex;

use tonic::{Request, Status};
use tracing::warn;

use super::log_limit::LogLimit;
use crate::api::peer::Peer;
use crate::config::Rights;
use crate::daemon::{Daemon, Grant, RejectReason, Role, Submission};
use crate::lock::lock;
use crate::proto::GetStatusResponse;
use crate::state;

/// There is one log in a process, and so one limit.
static REFUSALS_LOGGED: Mutex<LogLimit> = Mutex::new(LogLimit::new());

/// Someone whose token has the role that a call needs. The call must still check which worlds it touches.
pub struct Caller<'a> {
    /// The token's name, or else the address.
    pub name: String,
    pub address: String,
    rights: Rights,
    daemon: &'a Daemon,
}

pub fn authorize<'a, T>(daemon: &'a Daemon, request: &Request<T>, needed: Role) -> Result<Caller<'a>, Status> {
    let peer = Peer::of(request.extensions());
    let address = peer.map_or_else(String::new, |peer| peer.origin.address.to_string());
    let token = bearer_token(request);
    let Some(Grant { name, rights }) = daemon.snapshots.files().secrets.tokens.grant(token) else {
        let why = match token {
            Some(_) => "the token is wrong",
            None => "a token is needed: send `authorization: Bearer …`, or give the CLI --token-file",
        };
        return Err(record_refusal(daemon, &address, &address, Status::unauthenticated(why)));
    };
    let caller = Caller { name: name.unwrap_or_else(|| address.clone()), address, rights, daemon };
    if caller.rights.role < needed {
        return Err(caller.deny("the ingest token may only report time, without force"));
    }
    if let Some(peer) = peer {
        peer.origin.note_authenticated();
    }
    Ok(caller)
}

impl Caller<'_> {
    pub fn submits(&self, request: state::Request) -> Submission {
        Submission { caller: self.to_string(), caller_name: self.name.clone(), request }
    }

    pub fn may_see(&self, world: &str) -> bool {
        self.rights.worlds.as_ref().is_none_or(|worlds| worlds.contains(world))
    }

    pub fn require_world(&self, world: &str) -> Result<(), Status> {
        if self.may_see(world) {
            return Ok(());
        }
        // A client chooses the name, so it is cut short.
        let world = format!("{world:.80}");
        Err(self.deny(format!("this token is not for the world {world:?}")))
    }

    /// For a call that affects every world.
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
        record_refusal(self.daemon, &self.name, &self.address, Status::permission_denied(why))
    }
}

/// For the log: the name and the address.
impl fmt::Display for Caller<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, address, .. } = self;
        if name == address { f.write_str(address) } else { write!(f, "{name} ({address})") }
    }
}

fn record_refusal(daemon: &Daemon, caller: &str, address: &str, refusal: Status) -> Status {
    daemon.metrics.count_refusal(RejectReason::Token);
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
