//! What the two ports serve. Handlers validate, call the daemon, and convert.

mod commands;
mod dispatch;
mod errors;
mod grpc;
mod http;
mod large_reads;
mod peer;
mod ports;
mod requests;
mod response;
mod streaming;
mod unread;
mod wanted_changes;

pub use ports::Ports;
