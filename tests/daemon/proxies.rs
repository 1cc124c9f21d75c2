//! The public port behind real proxies, with their default settings.

use std::net::TcpListener;
use std::process::Command;

use prost::Message;
use tokio::net::TcpStream;

use crate::follower::follow;
use crate::socket::Socket;
use crate::support::http1::{grpc_web_frame, line, open, open_grpc_web};
use crate::support::*;

/// `config` has `FRONT` and `BACK` for the two addresses, and is saved as `proxy.conf`.
async fn start_proxy(daemon: &Daemon, command: &str, config: &str) -> (Process, String) {
    let folder = &daemon.folder;
    let front = TcpListener::bind((folder.host, 0)).unwrap().local_addr().unwrap().to_string();
    folder.write("proxy.conf", config.replace("FRONT", &front).replace("BACK", &daemon.public));
    let (program, arguments) = command.split_once(' ').unwrap();
    let process = Process::spawn(Command::new(program).args(arguments.split(' ')).current_dir(folder.path("")));
    until("the proxy", async || TcpStream::connect(&front).await.is_ok()).await;
    (process, front)
}

async fn start_nginx(daemon: &Daemon, server: &str) -> (Process, String) {
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path tmp;"));
    let config = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {} server {{ {server} }} }}",
        temporary.concat()
    );
    start_proxy(daemon, "nginx -p . -e stderr -c proxy.conf", &config).await
}

async fn start_haproxy(daemon: &Daemon, server_options: &str) -> (Process, String) {
    let config = format!(
        "global\n maxconn 100\nlisten clock\n mode http\n bind FRONT\n timeout connect 5s\n timeout client 60s\n \
         timeout server 60s\n server shichen BACK {server_options}\n"
    );
    start_proxy(daemon, "haproxy -db -f proxy.conf", &config).await
}

async fn assert_http_streams_arrive(daemon: &Daemon, proxy: &str) {
    daemon.set(8, 0).await.unwrap();
    let mut clocks = open_grpc_web(proxy, "WatchClock", &[]).await;
    let mut events = open(proxy, "/v1/watch").await;
    for hour in [8, 9] {
        daemon.set(hour, 0).await.unwrap();
        let (_, message) = within("a clock", grpc_web_frame(&mut clocks)).await;
        assert_eq!(WatchClockResponse::decode(&*message).unwrap().clock.unwrap().hour, hour);
        assert!(line(&mut events).await.contains(&format!(r#""hour":{hour},"#)));
        line(&mut events).await;
    }
    let (status, changes) = http(proxy, "GET /v1/changes?count=1500", "host: clock\r\n").await;
    assert_eq!((status, changes.matches("serverTime").count()), (200, 1_500));
}

async fn assert_a_follower_follows(daemon: &Daemon, proxy: &String) {
    let follower = follow(&[proxy], "", "en").await;
    daemon.set(10, 0).await.unwrap();
    until("the follower", async || follower.now().hour() == 10).await;
}

/// As the viewer opens it, from the proxy's origin.
async fn assert_a_socket_opens(proxy: &str) {
    let mut socket = Socket::open(proxy, "", Some(&format!("http://{proxy}"))).await.unwrap();
    assert!(socket.json().await["labels"].is_object());
}

const SLOW: &str = "clock.time_scale = 0.001";

#[tokio::test]
#[ignore = "needs nginx"]
async fn streams_pass_through_nginx() {
    let daemon = Daemon::start(SLOW).await;
    let (_nginx, proxy) = start_nginx(&daemon, "listen FRONT; location / { proxy_pass http://BACK; }").await;
    assert_http_streams_arrive(&daemon, &proxy).await;
    let with_sockets = "listen FRONT; location / { proxy_pass http://BACK; proxy_http_version 1.1; \
        proxy_set_header Host $http_host; proxy_set_header Upgrade $http_upgrade; \
        proxy_set_header Connection $http_connection; }";
    let (_nginx, proxy) = start_nginx(&daemon, with_sockets).await;
    assert_http_streams_arrive(&daemon, &proxy).await;
    assert_a_socket_opens(&proxy).await;
    let (_nginx, proxy) = start_nginx(&daemon, "listen FRONT http2; location / { grpc_pass BACK; }").await;
    assert_a_follower_follows(&daemon, &proxy).await;
}

#[tokio::test]
#[ignore = "needs haproxy"]
async fn streams_pass_through_haproxy() {
    let daemon = Daemon::start(SLOW).await;
    let (_haproxy, proxy) = start_haproxy(&daemon, "").await;
    assert_http_streams_arrive(&daemon, &proxy).await;
    assert_a_socket_opens(&proxy).await;
    let (_haproxy, proxy) = start_haproxy(&daemon, "proto h2 ws h1").await;
    assert_a_socket_opens(&proxy).await;
    assert_http_streams_arrive(&daemon, &proxy).await;
    assert_a_follower_follows(&daemon, &proxy).await;
}

#[tokio::test]
#[ignore = "needs nginx"]
async fn the_command_line_says_when_a_proxy_does_not_pass_grpc() {
    let daemon = Daemon::start("").await;
    for (server, says) in [
        ("listen FRONT; location / { proxy_pass http://BACK; }", "if it is a proxy, it must pass gRPC"),
        ("listen FRONT http2; return 502;", "the answer is HTTP 502 Bad Gateway, not gRPC; check that the proxy"),
    ] {
        let (_nginx, proxy) = start_nginx(&daemon, server).await;
        shichen(&format!("now --addr {proxy}")).await.fails_with(says);
    }
}
