//! Sockets, TLS, connections and their limits. What is said over a connection is up to a [`Service`].

mod anonymous;
mod closer;
mod connection;
mod handshake;
mod http1;
mod http2;
mod listener;
mod service;
mod socket;

pub use listener::{Capacity, Listener, Server};
pub use service::{Answer, Event, Limits, LongLived, Origin, Service};
