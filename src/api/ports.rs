//! The public port and the admin port.

use std::sync::Arc;

use anyhow::Context;

use super::dispatch::{Dispatcher, Port};
use crate::config::Config;
use crate::daemon::Daemon;
use crate::transport::{BoundPort, Capacity, OpenPorts};

/// Descriptors that no connection can take, so that the state file and reloads go on working.
const DESCRIPTORS_FOR_FILES: usize = 24;
/// Connections without a token get one part in this many of the descriptors, within the bounds below.
const ANONYMOUS_DIVISOR: usize = 32;
const MIN_ANONYMOUS: usize = 8;
const MAX_ANONYMOUS: usize = 4_096;

/// Both ports, bound but not yet answering.
pub struct Ports {
    pub public: BoundPort,
    pub admin: BoundPort,
}

impl Ports {
    pub fn bind(config: &Config) -> anyhow::Result<Self> {
        let bind = |key, address| {
            BoundPort::bind(address, config.server.keepalive)
                .with_context(|| format!("{key}: cannot listen on {address}"))
        };
        Ok(Self {
            public: bind("server.listen", config.server.listen)?,
            admin: bind("admin.listen", config.admin.listen)?,
        })
    }

    pub fn serve(self, daemon: &Arc<Daemon>, descriptor_limit: u64) -> anyhow::Result<OpenPorts> {
        let descriptors = usize::try_from(descriptor_limit).unwrap_or(usize::MAX);
        let anonymous = (descriptors / ANONYMOUS_DIVISOR).clamp(MIN_ANONYMOUS, MAX_ANONYMOUS);
        // The admin port's connections that have a token get as much room as those that have none.
        let reserved = DESCRIPTORS_FOR_FILES + 2 * anonymous;
        let for_subscribers = descriptors.saturating_sub(reserved).max(descriptors / 4);
        let server = OpenPorts::default();
        server.serve(self.public, Dispatcher::new(Port::Public, daemon)?, Capacity::Total(for_subscribers));
        server.serve(self.admin, Dispatcher::new(Port::Admin, daemon)?, Capacity::Anonymous(anonymous));
        Ok(server)
    }
}
