//! The one certificate that every server with TLS presents, and a subscriber's side of TLS.

use std::fs;
use std::io::{ErrorKind, Read, Write};
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use rcgen::{CertificateParams, KeyPair, PKCS_ECDSA_P256_SHA256};
use tokio_rustls::rustls::client::Resumption;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::{
    CertificateError, CipherSuite, ClientConfig, ClientConnection, DigitallySignedStruct, Error, NamedGroup,
    SignatureScheme, crypto, version,
};

use crate::load::Protocol;

pub const CERTIFICATE_FILE: &str = "cert.pem";
pub const KEY_FILE: &str = "key.pem";

/// Self-signed, for the loopback address, with an ECDSA P-256 key.
pub struct Certificate {
    der: CertificateDer<'static>,
    pem: String,
    key_pem: String,
}

impl Certificate {
    pub fn generate() -> Result<Self> {
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
        let signed = CertificateParams::new([Ipv4Addr::LOCALHOST.to_string()])?.self_signed(&key)?;
        Ok(Self { der: signed.der().clone(), pem: signed.pem(), key_pem: key.serialize_pem() })
    }

    pub fn write_to(&self, folder: &Path) -> Result<()> {
        fs::write(folder.join(CERTIFICATE_FILE), &self.pem)?;
        fs::write(folder.join(KEY_FILE), &self.key_pem)?;
        Ok(())
    }
}

/// The line that makes the daemon's public port use the files in its folder.
pub fn daemon_setting() -> String {
    format!("server.tls = {{ cert = '{CERTIFICATE_FILE}', key = '{KEY_FILE}' }}\n")
}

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

    pub fn session(&self) -> Result<TlsSession> {
        let mut connection = ClientConnection::new(self.config.clone(), Ipv4Addr::LOCALHOST.into())?;
        connection.set_buffer_limit(None);
        Ok(TlsSession { connection, awaits_greeting: self.protocol.greets_before_tls() })
    }
}

/// It does no I/O, so that the link still gets the kernel's stamps.
pub struct TlsSession {
    connection: ClientConnection,
    awaits_greeting: bool,
}

impl TlsSession {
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

/// Accepts the benchmark's own certificate, without checking any signature.
///
/// Checking takes longer than signing. Real players each have a core for it, but here it would make the load slower
/// than the server, and so spread out a storm of handshakes. The server's work is the same either way.
#[derive(Debug)]
struct SameCertificate(CertificateDer<'static>);

impl ServerCertVerifier for SameCertificate {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if *presented != self.0 {
            return Err(CertificateError::UnknownIssuer.into());
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Err(Error::General("the load speaks only TLS 1.3".into()))
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        vec![SignatureScheme::ECDSA_NISTP256_SHA256]
    }
}
