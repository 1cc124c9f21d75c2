//! The command line when a command's answer does not come.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::cli_commands::history;
use crate::support::*;

/// A proxy that passes each command to the world `lossy` on, but hangs up instead of passing some answers back.
struct LossyProxy {
    address: String,
    losses_left: Arc<AtomicUsize>,
}

impl LossyProxy {
    async fn start(target: &str, losses: usize) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let losses_left = Arc::new(AtomicUsize::new(losses));
        let target = target.to_owned();
        let counter = losses_left.clone();
        tokio::spawn(async move {
            loop {
                let (client, _) = listener.accept().await.unwrap();
                tokio::spawn(relay(client, TcpStream::connect(&target).await.unwrap(), counter.clone()));
            }
        });
        Self { address, losses_left }
    }

    async fn cli(&self, command: &str) -> (i32, String) {
        let output = shichen(&format!("{command} --world lossy --addr {}", self.address)).await;
        (output.code, output.err)
    }
}

async fn relay(mut client: TcpStream, mut daemon: TcpStream, losses_left: Arc<AtomicUsize>) -> std::io::Result<()> {
    let names_the_world = |bytes: &[u8]| bytes.windows(5).any(|window| window == b"lossy");
    let take_a_loss = || losses_left.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| left.checked_sub(1));
    let mut has_sent_command = false;
    loop {
        let mut request = Vec::with_capacity(65_536);
        let mut answer = Vec::with_capacity(65_536);
        let length = tokio::select! {
            read = client.read_buf(&mut request) => read?,
            read = daemon.read_buf(&mut answer) => read?,
        };
        has_sent_command |= names_the_world(&request);
        if length == 0 || (has_sent_command && names_the_world(&answer) && take_a_loss().is_ok()) {
            return Ok(());
        }
        daemon.write_all(&request).await?;
        client.write_all(&answer).await?;
    }
}

async fn lossy_world_paused_at_noon() -> Daemon {
    let daemon = Daemon::start("worlds.lossy = {}").await;
    daemon.cli("pause --world lossy").await.ok();
    daemon.cli("set noon --world lossy").await.ok();
    daemon
}

#[tokio::test]
async fn a_command_whose_answers_are_lost_is_repeated_and_acts_once() {
    let daemon = lossy_world_paused_at_noon().await;
    let proxy = LossyProxy::start(&daemon.admin, 2).await;
    let (code, errors) = proxy.cli("advance 1h").await;
    assert_eq!((code, proxy.losses_left.load(Ordering::SeqCst)), (0, 0), "{errors}");
    assert_eq!(daemon.now("lossy").await.hour, 13);
    let request_id = history(&daemon, "").await[0]["requestId"].as_str().unwrap().to_owned();
    assert!(errors.contains(&format!("trying again as request {request_id}")), "{errors}");
}

#[tokio::test]
async fn giving_up_prints_the_id_with_which_a_retry_is_safe() {
    let daemon = lossy_world_paused_at_noon().await;
    let (code, errors) = LossyProxy::start(&daemon.admin, usize::MAX).await.cli("advance 1h").await;
    let (_, option) = errors.split_once("may have taken effect: to repeat it safely, add ").expect(&errors);
    assert_eq!(code, 1);
    daemon.cli(&format!("advance 1h --world lossy {option}")).await.ok();
    assert_eq!(daemon.now("lossy").await.hour, 13);
}

#[tokio::test]
async fn a_command_is_repeated_while_the_state_cannot_be_saved() {
    let daemon = lossy_world_paused_at_noon().await;
    daemon.folder.rename("state", "gone");
    let refused = daemon.cli("advance 1h --world lossy").await;
    assert!(!refused.err.contains("may have taken effect"), "{refused:?}");
    refused.fails_with("error: nothing changed");

    let mut command = daemon.spawn_cli("advance 1h --world lossy");
    command.says("trying again").await;
    daemon.folder.rename("gone", "state");
    assert!(command.exit().await.success());
    assert_eq!(daemon.now("lossy").await.hour, 13);
}

#[tokio::test]
async fn a_refusal_is_not_repeated() {
    let daemon = Daemon::start("").await;
    daemon.cli("pause --world mars").await.fails_with("no world is named");
    assert_eq!(daemon.metric(r#"shichen_commands_total{result="error"}"#).await, 1.0);
    daemon.folder.run(&format!("advance 1h --addr {}", daemon.public)).await.fails_with("on the admin one");
}
