//! An HTTP/2 connection, over TLS where the settings ask for it.

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use bytes::Bytes;
use h2::client::SendRequest;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use tokio_rustls::rustls::{ClientConfig, RootCertStore};

use crate::error::{Error, Result};
use crate::settings::Settings;

/// HTTP/2's default of 64 kB would allow only that much for each round trip.
const WINDOW: u32 = 16 << 20;

pub async fn connect(settings: &Settings) -> Result<SendRequest<Bytes>> {
    let name = (settings.host.clone(), settings.port);
    let found = tokio::task::spawn_blocking(move || name.to_socket_addrs()).await.map_err(Error::connection)?;
    // What `localhost` stands for is up to the resolver.
    let is_safe = |address: &SocketAddr| settings.uses_tls || settings.headers.is_empty() || address.ip().is_loopback();
    let addresses: Vec<SocketAddr> = found.map_err(Error::connection)?.filter(is_safe).collect();
    let socket = TcpStream::connect(&addresses[..]).await.map_err(Error::connection)?;
    socket.set_nodelay(true).map_err(Error::connection)?;
    if !settings.uses_tls {
        return handshake(socket).await;
    }
    let name = ServerName::try_from(settings.host.clone()).map_err(tls_error)?;
    let connector = TlsConnector::from(Arc::new(tls_configuration(settings)?));
    handshake(connector.connect(name, socket).await.map_err(tls_error)?).await
}

async fn handshake(socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) -> Result<SendRequest<Bytes>> {
    let mut builder = h2::client::Builder::new();
    builder.initial_window_size(WINDOW).initial_connection_window_size(WINDOW).enable_push(false);
    let (sender, connection) = builder.handshake(socket).await.map_err(Error::connection)?;
    tokio::spawn(connection);
    Ok(sender)
}

fn tls_configuration(settings: &Settings) -> Result<ClientConfig> {
    let certificates = |path: &str| -> Result<Vec<CertificateDer<'static>>> {
        CertificateDer::pem_file_iter(path).and_then(Iterator::collect).map_err(|_| unreadable(path))
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match &settings.authorities_file {
        Some(path) => certificates(path)?,
        None => rustls_native_certs::load_native_certs().certs,
    });
    #[expect(deprecated, reason = "it lacks post-quantum key exchange, but the other provider takes minutes to build")]
    let builder = ClientConfig::builder_with_provider(Arc::new(ring::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().map_err(tls_error)?.with_root_certificates(roots);
    let mut configuration = match &settings.identity_file {
        Some(path) => {
            let key = PrivateKeyDer::from_pem_file(path).map_err(|_| unreadable(path))?;
            builder.with_client_auth_cert(certificates(path)?, key).map_err(tls_error)?
        }
        None => builder.with_no_client_auth(),
    };
    configuration.alpn_protocols = vec![b"h2".to_vec()];
    Ok(configuration)
}

/// The parser's own message may quote a line of a private key.
fn unreadable(path: &str) -> Error {
    Error::Tls(format!("'{path}' is missing, or is not a PEM file with what it should hold"))
}

fn tls_error(error: impl ToString) -> Error {
    Error::Tls(error.to_string())
}
