//! The least of each protocol that a well-behaved client needs, with no I/O.
//!
//! Client libraries differ in cost by more than the servers do, so the load uses none.

mod etcd;
mod grpc;
mod http1;
mod http2;
mod nats;
mod protocol;
mod redis;

pub use self::grpc::{Framed, Grpc, framed};
pub use self::http1::Http1;
pub use self::nats::Nats;
pub use self::protocol::{Publish, Wire};
pub use self::redis::Redis;
