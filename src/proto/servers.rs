//! The generated gRPC servers, and the descriptors that reflection and JSON need.

pub use generated::*;

/// An encoded `FileDescriptorSet`.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

#[allow(dead_code, clippy::all, clippy::restriction)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/servers/shichen.v1.rs"));
}
