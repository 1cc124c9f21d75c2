//! The admin port over plain HTTP, and who is kept off it.

use prost::Message;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::*;

const JSON: &str = "content-type: application/json\r\n";
const PAUSE: &str = "AdminService/Pause";

/// The status and the body. Each of `headers` ends with CRLF.
async fn post(daemon: &Daemon, method: &str, headers: &str, body: &[u8]) -> (u16, Vec<u8>) {
    let mut socket = TcpStream::connect(&daemon.admin).await.unwrap();
    let head = format!("POST /shichen.v1.{method} HTTP/1.0\r\n{headers}content-length: {}\r\n\r\n", body.len());
    socket.write_all(&[head.as_bytes(), body].concat()).await.unwrap();
    let mut response = Vec::new();
    within(method, socket.read_to_end(&mut response)).await.unwrap();
    let body = response.split_off(response.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap() + 4);
    (String::from_utf8(response).unwrap()[9..12].parse().unwrap(), body)
}

pub async fn call(daemon: &Daemon, method: &str, headers: &str, body: impl ToString) -> (u16, Value) {
    let (status, body) = post(daemon, method, &format!("{JSON}{headers}"), body.to_string().as_bytes()).await;
    (status, serde_json::from_slice(&body).unwrap())
}

#[tokio::test]
#[ignore = "needs curl"]
async fn curl_gives_a_command_as_json() {
    let folder = Folder::new("admin.token_file = 'admin.token'");
    folder.write("admin.token", "s3cret");
    let daemon = folder.serve().await;
    for (version, hour) in [("--http1.1", 22), ("--http2-prior-knowledge", 23)] {
        let url = format!("http://{}/shichen.v1.AdminService/SetTimeOfDay", daemon.admin);
        let mut curl = tokio::process::Command::new("curl");
        curl.args([
            &url,
            version,
            "--noproxy",
            "*",
            "--oauth2-bearer",
            "s3cret",
            "--json",
            &format!(r#"{{"hour": {hour}}}"#),
        ]);
        let reply: Value = serde_json::from_slice(&within("curl", curl.output()).await.unwrap().stdout).unwrap();
        assert_eq!((&reply["clock"]["hour"], daemon.now("").await.hour), (&json!(hour), hour));
    }
}

#[tokio::test]
async fn both_services_take_json_or_protobuf_and_errors_have_connects_form() {
    let daemon = Daemon::start("").await;
    let report = json!({ "serverTime": "2023-11-15T00:00:00Z", "timezone_bias_minutes": 0 });
    assert_eq!(call(&daemon, "IngestService/ReportServerTime", "", report).await.1["outcome"], "OUTCOME_STEPPED");
    let hold = format!("\u{feff}{}\r\n", json!({ "period": "PERIOD_NIGHT", "duration": "60s", "requestId": "once" }));
    let (status, reply) = call(&daemon, "AdminService/Hold", "connect-timeout-ms: 30000\r\n", hold).await;
    let (_, body) = post(&daemon, "AdminService/GetStatus", "content-type: application/proto\r\n", b"").await;
    let holds = GetStatusResponse::decode(&*body).unwrap().worlds.remove(0).holds;
    assert_eq!((status, reply["holdId"].as_str()), (200, Some(&*holds[0].hold_id)));

    for (method, body, wanted) in [
        (PAUSE, "{}", (400, "failed_precondition", "is under way")),
        (PAUSE, r#"{"wrold": "b"}"#, (400, "invalid_argument", "wrold")),
        (PAUSE, "", (400, "invalid_argument", "no PauseRequest in JSON")),
        (PAUSE, "{} {}", (400, "invalid_argument", "trailing")),
        (PAUSE, r#"{"world": "b"}"#, (404, "not_found", "no world is named")),
        (PAUSE, &" ".repeat(200_000), (400, "out_of_range", "over 65536 bytes")),
        ("AdminService/CreateWorld", r#"{"world": "default"}"#, (409, "already_exists", "has this name")),
        ("AdminService/CreateWorld", r#"{"lifetime": "2h"}"#, (400, "invalid_argument", "lifetime: failed to parse")),
        ("AdminService/Backup", "{}", (501, "unimplemented", "no such unary method")),
        ("AdminService/Nap", "{}", (501, "unimplemented", "no such unary method")),
    ] {
        let (status, error) = call(&daemon, method, "", body).await;
        assert!((status, error["code"].as_str().unwrap()) == (wanted.0, wanted.1), "{method} {body:.20}: {error}");
        assert!(error["message"].as_str().unwrap().contains(wanted.2), "{error}");
    }
}

#[tokio::test]
async fn no_other_origin_no_foreign_host_and_no_form_can_give_a_command() {
    let daemon = Daemon::start("server.allowed_origins = ['*']").await;
    let host = format!("host: {}\r\n", daemon.admin);
    for headers in [
        format!("{host}origin: https://game.example\r\n"),
        format!("{host}origin: http://{}\r\n", daemon.public),
        format!("{host}origin: null\r\n"),
        format!("{host}sec-fetch-site: same-site\r\nsec-fetch-dest: document\r\n"),
        "host: game.example\r\norigin: http://game.example\r\nsec-fetch-site: same-origin\r\n".into(),
        "host: 127.0.0.1.game.example\r\n".into(),
        "host: 0.0.0.0:7605\r\n".into(),
    ] {
        let (status, error) = call(&daemon, PAUSE, &headers, "{}").await;
        assert_eq!((status, error["code"].as_str()), (403, Some("permission_denied")), "{headers}");
    }
    for form in
        ["text/plain", "application/x-www-form-urlencoded", "multipart/form-data", "text/plain; application/json"]
    {
        assert_eq!(post(&daemon, PAUSE, &format!("content-type: {form}\r\n"), b"{}").await.0, 415, "{form}");
    }
    assert_eq!(post(&daemon, PAUSE, "", b"{}").await.0, 415);
    let preflight = format!("{host}origin: https://game.example\r\naccess-control-request-method: POST\r\n");
    let (status, response) = http(&daemon.admin, "OPTIONS /shichen.v1.AdminService/Pause", &preflight).await;
    assert!(status == 403 && !response.contains("access-control"), "{response}");
    assert_eq!(http(&daemon.admin, "GET /shichen.v1.AdminService/Pause", "").await.0, 405);
    let endpoint = tonic::transport::Endpoint::from_shared(format!("http://{}", daemon.admin)).unwrap();
    let channel = endpoint.origin("http://game.example".parse().unwrap()).connect_lazy();
    let mut through_a_name = admin_service_client::AdminServiceClient::new(channel);
    assert_refused(through_a_name.pause(PauseRequest::default()).await, Code::PermissionDenied, "only to localhost");
    assert_eq!(
        (daemon.now("").await.time_scale, daemon.metric(r#"shichen_refusals_total{reason="origin"}"#).await),
        (6.0, 9.0)
    );

    for own in ["LocalHost:7605", "[::1]:7605", "127.0.0.9"] {
        assert_eq!(
            call(&daemon, PAUSE, &format!("host: {own}\r\norigin: http://{own}\r\n"), "{}").await.0,
            200,
            "{own}"
        );
    }
    for (path, status) in [("/healthz", 200), ("/readyz", 200), ("/metrics", 403), ("/console", 403)] {
        assert_eq!(http(&daemon.admin, &format!("GET {path}"), "host: 10.1.2.3:7605\r\n").await.0, status, "{path}");
    }
}

#[tokio::test]
async fn a_link_may_lead_to_the_console_but_no_page_may_frame_or_load_anything() {
    let daemon = Daemon::start("").await;
    let from_elsewhere = |kind| format!("sec-fetch-site: cross-site\r\nsec-fetch-dest: {kind}\r\n");
    let (status, page) = http(&daemon.admin, "GET /console", &from_elsewhere("document")).await;
    assert!(status == 200 && page.contains("frame-ancestors 'none'") && page.contains("default-src 'none'"), "{page}");
    for path in ["/console", "/metrics", "/healthz", "/nothing"] {
        assert_eq!(http(&daemon.admin, &format!("GET {path}"), &from_elsewhere("iframe")).await.0, 403);
        assert!(http(&daemon.admin, &format!("GET {path}"), "").await.1.contains("x-frame-options: DENY"));
    }
    assert_eq!(http(&daemon.public, "GET /console", "").await.0, 404);
}

#[tokio::test]
async fn a_token_counts_only_as_a_bearer_header_and_only_for_its_worlds() {
    let folder =
        Folder::new("worlds.east = {}\nadmin.tokens.anna = { file = 'anna', role = 'admin', worlds = ['east'] }");
    folder.write("anna", "s3cret");
    let daemon = folder.serve().await;
    let (bearer, east) = ("host: gm.example\r\nauthorization: Bearer s3cret\r\n", json!({ "world": "east" }));
    let in_a_url = format!("{PAUSE}?access_token=s3cret&authorization=Bearer%20s3cret");
    assert_eq!(call(&daemon, &in_a_url, "cookie: authorization=Bearer s3cret\r\n", &east).await.0, 401);
    assert_eq!(call(&daemon, PAUSE, &format!("{bearer}origin: https://game.example\r\n"), &east).await.0, 403);
    for (method, body) in [("Pause", "{}"), ("GetWorld", "{}"), ("Preview", r#"{"pause": {}}"#), ("Reload", "{}")] {
        assert_eq!(call(&daemon, &format!("AdminService/{method}"), bearer, body).await.0, 403, "{method}");
    }
    assert_eq!([daemon.now("").await.time_scale, daemon.now("east").await.time_scale], [6.0; 2]);
    assert_eq!(call(&daemon, PAUSE, bearer, &east).await.0, 200);
}

#[tokio::test]
async fn removing_the_last_token_locks_the_port_until_a_restart() {
    let folder = Folder::new("admin.token_file = 'admin.token'");
    folder.write("admin.token", "s3cret");
    let mut daemon = folder.serve().await;
    let statuses = async |daemon: &Daemon| {
        [call(daemon, PAUSE, "", "{}").await.0, call(daemon, PAUSE, "authorization: Bearer s3cret\r\n", "{}").await.0]
    };
    for config in ["# None", "admin.token_file = 'admin.token'", "clock.time_scale = 7"] {
        daemon.folder.write("shichen.toml", config);
        let wanted = [401, if config.contains("token") { 200 } else { 401 }];
        until("the reload", async || statuses(&daemon).await == wanted).await;
    }
    daemon.process.says("no admin token is left").await;
    daemon.restart().await;
    assert_eq!(statuses(&daemon).await, [200, 200]);
}
