//! The public port and the admin port.

use std::sync::Arc;

use anyhow::Context;

use super::dispatch::{Dispatcher, Port};
use crate::config::Config;
use crate::daemon::Daemon;
use crate::transport::{Listener, Server};

/// Descriptors that subscribers cannot take, so that the state file, reloads and the admin port go on working.
const RESERVED_DESCRIPTORS: usize = 32;

/// Both ports, bound but not yet answering.
pub struct Ports {
    pub public: Listener,
    pub admin: Listener,
}

impl Ports {
    pub fn bind(config: &Config) -> anyhow::Result<Self> {
        let bind = |key, address| {
            Listener::bind(address, config.server.keepalive)
                .with_context(|| format!("{key}: cannot listen on {address}"))
        };
        Ok(Self {
            public: bind("server.listen", config.server.listen)?,
            admin: bind("admin.listen", config.admin.listen)?,
        })
    }

    pub fn serve(self, daemon: &Arc<Daemon>, descriptor_limit: u64) -> anyhow::Result<Server> {
        let descriptors = usize::try_from(descriptor_limit).unwrap_or(usize::MAX);
        let for_subscribers = descriptors.saturating_sub(RESERVED_DESCRIPTORS).max(descriptors / 4);
        let server = Server::default();
        server.serve(self.public, Dispatcher::new(Port::Public, daemon)?, for_subscribers);
        server.serve(self.admin, Dispatcher::new(Port::Admin, daemon)?, usize::MAX);
        Ok(server)
    }
}
