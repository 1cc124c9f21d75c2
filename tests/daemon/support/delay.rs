//! A proxy that makes a peer seem far away, or cuts it off.

use std::time::Duration;

use futures_util::future::join;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep_until};

/// Returns an address that leads to `target` with `latency` each way, until the test ends.
pub async fn far_away(target: &str, latency: Duration) -> String {
    Link::with_latency(target, latency).await.address
}

pub struct Link {
    pub address: String,
    is_cut: watch::Sender<bool>,
}

impl Link {
    pub async fn to(target: &str) -> Self {
        Self::with_latency(target, Duration::ZERO).await
    }

    async fn with_latency(target: &str, latency: Duration) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let link = Self { address: listener.local_addr().unwrap().to_string(), is_cut: watch::Sender::new(false) };
        let (target, is_cut) = (target.to_owned(), link.is_cut.clone());
        tokio::spawn(async move {
            while let Ok((near, _)) = listener.accept().await {
                let Ok(far) = TcpStream::connect(&target).await else { continue };
                let [(from_near, to_near), (from_far, to_far)] = [near, far].map(|socket| {
                    socket.set_nodelay(true).unwrap();
                    socket.into_split()
                });
                let mut is_cut = is_cut.subscribe();
                tokio::spawn(async move {
                    tokio::select! {
                        biased;
                        Ok(_) = is_cut.wait_for(|&is_cut| is_cut) => {}
                        _ = join(forward(from_near, to_far, latency), forward(from_far, to_near, latency)) => {}
                    }
                });
            }
        });
        link
    }

    /// Drops each connection, with what is on its way, until `mend`.
    pub fn cut(&self) {
        self.is_cut.send_replace(true);
    }

    pub fn mend(&self) {
        self.is_cut.send_replace(false);
    }
}

async fn forward(mut from: OwnedReadHalf, mut to: OwnedWriteHalf, latency: Duration) {
    let (sender, mut in_flight) = mpsc::unbounded_channel();
    let read = async move {
        let mut buffer = vec![0; 65_536];
        while let Ok(length @ 1..) = from.read(&mut buffer).await {
            _ = sender.send((Instant::now() + latency, buffer[..length].to_vec()));
        }
    };
    let write = async move {
        while let Some((arrival, bytes)) = in_flight.recv().await {
            sleep_until(arrival).await;
            _ = to.write_all(&bytes).await;
        }
    };
    tokio::join!(read, write);
}
