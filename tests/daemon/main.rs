//! Black-box tests: the real binary, over its ports, files and signals.

#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::disallowed_methods)]

mod access;
mod cli;
mod clock;
mod cluster;
mod cluster_setups;
mod cluster_worlds;
mod control;
mod follower;
mod games;
mod health;
mod host;
mod http;
mod ingest;
mod limits;
mod overload;
mod oversized;
mod packaging;
mod plan;
mod proxies;
mod reload;
mod settings;
mod state;
mod support;
mod tags;
mod template;
mod trees;
mod upgrade;
