//! Health, and shutting down.

use std::os::unix::net::UnixDatagram;

use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus::{self, NotServing, ServiceUnknown, Serving};

use crate::support::*;

fn of(service: &str) -> HealthCheckRequest {
    HealthCheckRequest { service: service.into() }
}

/// Checks that both ports, both protocols and the command agree.
async fn assert_health(daemon: &Daemon, liveness: ServingStatus, readiness: ServingStatus) {
    for mut health in daemon.health() {
        for (service, status) in [("liveness", liveness), ("", readiness), ("shichen.v1.ClockService", readiness)] {
            assert_eq!(health.check(of(service)).await.unwrap().into_inner().status(), status, "{service}");
        }
    }
    for (path, command, status) in
        [("GET /healthz", "health --liveness", liveness), ("GET /readyz", "health", readiness)]
    {
        let found = (http(&daemon.public, path, "").await.0, daemon.cli(command).await.code);
        assert_eq!(found, if status == Serving { (200, 0) } else { (503, 1) }, "{path}");
    }
}

#[tokio::test]
async fn readiness_can_wait_for_the_first_report() {
    let daemon = Daemon::start("sync.required = true").await;
    let [mut health, _] = daemon.health();
    let mut watch = health.watch(of("")).await.unwrap().into_inner();
    assert_health(&daemon, Serving, NotServing).await;
    daemon.report(MIDNIGHT, false).await.unwrap();
    assert_health(&daemon, Serving, Serving).await;
    for status in [NotServing, Serving] {
        assert_eq!(watch.message().await.unwrap().unwrap().status(), status);
    }

    assert_refused(health.check(of("other")).await, Code::NotFound, "liveness");
    let unknown = health.watch(of("other")).await.unwrap().into_inner().message().await;
    assert_eq!(unknown.unwrap().unwrap().status(), ServiceUnknown);
}

#[tokio::test]
#[ignore = "needs strace"]
async fn liveness_fails_while_the_clocks_owner_is_stuck() {
    let daemon = Folder::new("").with_stalling_disk().serve().await;
    daemon.folder.break_disk();
    let watching = async {
        until("liveness to fail", async || http(&daemon.public, "GET /healthz", "").await.0 == 503).await;
        assert_health(&daemon, NotServing, NotServing).await;
        assert_eq!(daemon.now("").await.time_scale, 6.0, "readers go on");
        daemon.folder.mend_disk();
    };
    let (command, ()) = tokio::join!(daemon.set(9, 0), watching);
    assert_refused(command, Code::Unavailable, "cannot be saved");
    until("liveness to return", async || http(&daemon.public, "GET /healthz", "").await.0 == 200).await;
}

#[tokio::test]
async fn shutdown_says_not_serving_ends_streams_and_waits_for_no_silent_peer() {
    let shut_down_by = async |signal| {
        let mut daemon = Daemon::start("server.shutdown_grace = '2s'\nserver.handshake_timeout = '1h'").await;
        let mut silent = TcpStream::connect(&daemon.public).await.unwrap();
        silent.write_all(b"POST /shichen.v1.ClockService/GetClock HTTP/1.1\r\ncontent-type: application/grpc-web\r\ncontent-length: 9\r\n\r\n").await.unwrap();
        let mut stream = daemon.watch("", "").await;
        let mut health = daemon.health()[0].watch(of("")).await.unwrap().into_inner();
        assert_eq!(health.message().await.unwrap().unwrap().status(), Serving);

        daemon.process.signal(signal);
        assert_eq!(health.message().await.unwrap().unwrap().status(), NotServing);
        assert_refused(stream.end().await, Code::Unavailable, "shutting down");
        assert_eq!(daemon.process.exit().await.code(), Some(0));
        daemon.process.says("not waiting for the last peers").await;
    };
    tokio::join!(shut_down_by(Signal::TERM), shut_down_by(Signal::INT));
}

#[tokio::test]
async fn systemd_hears_ready_watchdog_and_stopping() {
    let mut folder = Folder::new("");
    let socket = UnixDatagram::bind(folder.path("notify")).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    folder.set("NOTIFY_SOCKET", &folder.path("notify").to_string_lossy().clone());
    folder.set("STATE_DIRECTORY", &folder.path("var").to_string_lossy().clone());
    folder.unset("SHICHEN__STATE__DIR");
    folder.prelude = "export WATCHDOG_USEC=3000000000 WATCHDOG_PID=$$";
    let daemon = folder.serve().await;
    let hear = || {
        let mut message = [0; 64];
        let length = socket.recv(&mut message).unwrap();
        String::from_utf8_lossy(&message[..length]).trim().to_owned()
    };
    assert_eq!([hear(), hear()], ["READY=1", "WATCHDOG=1"]);
    daemon.process.signal(Signal::TERM);
    assert_eq!(hear(), "STOPPING=1");
    assert!(daemon.folder.path("var/lock").exists());
}
