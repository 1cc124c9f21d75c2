//! From an address as people write it to a gRPC endpoint.

use std::time::Duration;

use tonic::transport::Endpoint;

use super::error::Error;

/// `authority_pem` is trusted instead of the system's authorities, and makes a bare `HOST:PORT` mean TLS.
pub fn parse(address: &str, authority_pem: Option<&[u8]>, connect_timeout: Duration) -> Result<Endpoint, Error> {
    let scheme = if authority_pem.is_some() { "https" } else { "http" };
    let url = if address.contains("://") { address.to_owned() } else { format!("{scheme}://{address}") };
    let is_whole = |endpoint: &Endpoint| {
        let uri = endpoint.uri();
        matches!(uri.scheme_str(), Some("http" | "https")) && (uri.port().is_some() || address.contains("://"))
    };
    let endpoint = Endpoint::from_shared(url).ok().filter(is_whole);
    let endpoint = endpoint
        .ok_or_else(|| Error(format!("the address is {address:?}: want HOST:PORT, or an http:// or https:// URL")))?;
    let endpoint = endpoint.connect_timeout(connect_timeout);
    if endpoint.uri().scheme_str() == Some("https") { secure(endpoint, authority_pem) } else { Ok(endpoint) }
}

#[cfg(feature = "tls")]
fn secure(endpoint: Endpoint, authority_pem: Option<&[u8]>) -> Result<Endpoint, Error> {
    use tonic::transport::{Certificate, ClientTlsConfig};
    let tls = match authority_pem {
        Some(pem) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)),
        None => ClientTlsConfig::new().with_native_roots(),
    };
    endpoint.tls_config(tls).map_err(|error| Error(format!("cannot set up TLS: {}", root_cause(&error))))
}

#[cfg(not(feature = "tls"))]
fn secure(endpoint: Endpoint, _: Option<&[u8]>) -> Result<Endpoint, Error> {
    Err(Error(format!("{} needs shichen's feature `tls`", endpoint.uri())))
}

/// tonic's own messages say only "transport error".
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
