//! A proxy that makes a daemon seem far away.

use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

/// Returns an address that leads to `target` with `latency` each way, until the test ends.
pub async fn far_away(target: &str, latency: Duration) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let target = target.to_owned();
    tokio::spawn(async move {
        while let Ok((near, _)) = listener.accept().await {
            let Ok(far) = TcpStream::connect(&target).await else { continue };
            let [(from_near, to_near), (from_far, to_far)] = [near, far].map(|socket| {
                socket.set_nodelay(true).unwrap();
                socket.into_split()
            });
            tokio::spawn(forward(from_near, to_far, latency));
            tokio::spawn(forward(from_far, to_near, latency));
        }
    });
    address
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
