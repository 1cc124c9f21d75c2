//! A subscriber's side of TLS. It does no I/O, so that the link still gets the kernel's stamps.

use std::io::{ErrorKind, Read, Write};
use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::{Result, bail};
use tokio_rustls::rustls::client::Resumption;
use tokio_rustls::rustls::{CipherSuite, ClientConfig, ClientConnection, NamedGroup, crypto, version};

use super::protocol::Protocol;
use super::verifier::SameCertificate;
use crate::certificate::Certificate;

/// Starts sessions with one server.
pub struct Connector {
    config: Arc<ClientConfig>,
    protocol: Protocol,
}

impl Connector {
    pub fn new(certificate: &Certificate, protocol: Protocol) -> Result<Self> {
        #[allow(deprecated, reason = "the daemon uses ring too")]
        let mut provider = crypto::ring::default_provider();
        // Servers differ in which cipher they prefer, so all get only the one that browsers ask for first.
        provider.cipher_suites.retain(|suite| suite.suite() == CipherSuite::TLS13_AES_128_GCM_SHA256);
        // It is what browsers offer first, and far cheaper than P-384, which this provider would offer.
        provider.kx_groups.retain(|group| group.name() == NamedGroup::X25519);
        let mut config = ClientConfig::builder_with_provider(provider.into())
            .with_protocol_versions(&[&version::TLS13])?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(SameCertificate(certificate.der.clone())))
            .with_no_client_auth();
        // Each player is a client of its own, with no ticket from another's session.
        config.resumption = Resumption::disabled();
        if protocol == Protocol::Grpc {
            config.alpn_protocols = vec![b"h2".into()];
        }
        Ok(Self { config: config.into(), protocol })
    }

    pub fn session(&self) -> Result<Session> {
        let mut connection = ClientConnection::new(self.config.clone(), Ipv4Addr::LOCALHOST.into())?;
        connection.set_buffer_limit(None);
        Ok(Session { connection, awaits_greeting: self.protocol.greets_before_tls() })
    }
}

pub struct Session {
    connection: ClientConnection,
    awaits_greeting: bool,
}

impl Session {
    /// Empties `plain`, and adds to `records` all that can be sent now.
    pub fn encrypt(&mut self, plain: &mut Vec<u8>, records: &mut Vec<u8>) -> Result<()> {
        if !plain.is_empty() {
            self.connection.writer().write_all(plain)?;
            plain.clear();
        }
        while !self.awaits_greeting && self.connection.wants_write() {
            self.connection.write_tls(records)?;
        }
        Ok(())
    }

    /// Adds to `plain` what the whole records hold, and keeps the rest.
    pub fn decrypt(&mut self, mut records: &[u8], plain: &mut Vec<u8>) -> Result<()> {
        if self.awaits_greeting {
            // The server says nothing more until it has our hello.
            self.awaits_greeting = !records.ends_with(b"\n");
            return Ok(());
        }
        while !records.is_empty() {
            self.connection.read_tls(&mut records)?;
            self.connection.process_new_packets()?;
            match self.connection.reader().read_to_end(plain) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Err(error.into()),
                Ok(_) => bail!("the server closed the TLS session"),
            }
        }
        Ok(())
    }
}
