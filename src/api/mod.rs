//! What the two ports serve. Handlers validate, call the daemon, and convert.

mod dispatch;
mod grpc;
mod http;
mod peer;
mod ports;
mod requests;
mod streaming;

pub use ports::Ports;
