//! Who is calling the admin port, and whether they may.

use tonic::{Request, Status};

use crate::api::peer::Peer;
use crate::daemon::{Daemon, RejectReason, Role};

/// Returns the caller's address, for the log.
pub fn authorize<T>(daemon: &Daemon, request: &Request<T>, needed: Role) -> Result<String, Status> {
    let token = bearer_token(request);
    let refusal = match daemon.view.setup().secrets.role_of(token) {
        Some(role) if role == needed || role == Role::Admin => {
            let Some(peer) = Peer::of(request.extensions()) else { return Ok(String::new()) };
            if let Some(authentication) = &peer.origin.authentication {
                authentication.confirm();
            }
            return Ok(peer.origin.address.to_string());
        }
        Some(_) => Status::permission_denied("the ingest token may only report time, without force"),
        None if token.is_some() => Status::unauthenticated("the token is wrong"),
        None => {
            Status::unauthenticated("a token is needed: send `authorization: Bearer …`, or give the CLI --token-file")
        }
    };
    daemon.metrics.count_refusal(RejectReason::Token);
    Err(refusal)
}

fn bearer_token<T>(request: &Request<T>) -> Option<&str> {
    let header = request.metadata().get("authorization")?.to_str().ok()?;
    let (scheme, token) = header.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") { Some(token.trim()) } else { None }
}
