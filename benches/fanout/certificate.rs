//! The one certificate that every server with TLS presents.

use std::fs;
use std::net::Ipv4Addr;
use std::path::Path;

use anyhow::Result;
use rcgen::{CertificateParams, KeyPair, PKCS_ECDSA_P256_SHA256};
use tokio_rustls::rustls::pki_types::CertificateDer;

pub const CERTIFICATE_FILE: &str = "cert.pem";
pub const KEY_FILE: &str = "key.pem";

/// Self-signed, for the loopback address, with an ECDSA P-256 key.
pub struct Certificate {
    pub der: CertificateDer<'static>,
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
