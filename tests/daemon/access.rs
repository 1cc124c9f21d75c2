//! Tokens and TLS.

use tonic::Request;

use crate::support::*;

const TOKENS: &str = "admin.token_file = 'admin.token'\nadmin.ingest_token_file = 'ingest.token'\n";
const PUBLIC_TLS: &str = "server.tls = { cert = 'cert.pem', key = 'key.pem' }";

fn with_tokens(config: &str) -> Folder {
    let mut folder = Folder::new(&format!("{TOKENS}{config}"));
    folder.write("admin.token", "\u{feff} s3cret-admin\r\n");
    folder.write("ingest.token", "s3cret-ingest\n");
    folder.set("RUST_LOG", "shichen=trace");
    folder
}

pub fn bearing<T>(authorization: &str, message: T) -> Request<T> {
    let mut request = Request::new(message);
    request.metadata_mut().insert("authorization", authorization.parse().unwrap());
    request
}

#[tokio::test]
async fn each_token_may_do_only_its_part() {
    let daemon = with_tokens("").serve().await;
    let pause = async |authorization| daemon.control().pause(bearing(authorization, PauseRequest::default())).await;
    assert_refused(daemon.report(MIDNIGHT, false).await, Code::Unauthenticated, "a token is needed");
    assert_refused(daemon.control().get_status(GetStatusRequest {}).await, Code::Unauthenticated, "a token is needed");
    assert_refused(daemon.control().reload(ReloadRequest {}).await, Code::Unauthenticated, "a token is needed");
    assert_refused(daemon.control().reset_sync(ResetSyncRequest {}).await, Code::Unauthenticated, "a token is needed");
    for wrong in ["Bearer s3cret-admi", "Bearer s3cret-admin2", "Bearer ", "s3cret-admin"] {
        assert_refused(pause(wrong).await, Code::Unauthenticated, "token");
    }
    assert_refused(pause("Bearer s3cret-ingest").await, Code::PermissionDenied, "only report time");
    daemon.cli("report --force --token-file ingest.token").await.fails_with("without force");
    assert_eq!(daemon.now("").await.time_scale, 6.0);

    daemon.cli("report --token-file ingest.token").await.ok();
    daemon.cli("report --force --token-file admin.token").await.ok();
    pause("bearer s3cret-admin").await.unwrap();
    daemon.folder.run(&format!("health --addr {}", daemon.admin)).await.ok();
    daemon.process.says(r#""command":"pause""#).await;
    assert!(!daemon.process.output().contains("s3cret"));
}

pub async fn is_admin(daemon: &Daemon, authorization: &str) -> bool {
    daemon.control().get_status(bearing(authorization, GetStatusRequest {})).await.is_ok()
}

#[tokio::test]
async fn a_token_in_both_files_has_the_lesser_role_and_the_log_says_so() {
    let daemon = with_tokens("").serve().await;
    daemon.folder.write("ingest.token", "s3cret-admin");
    daemon.process.says("that token may only report time").await;
    assert!(!is_admin(&daemon, "Bearer s3cret-admin").await);
    daemon.cli("report --token-file admin.token").await.ok();
}

#[tokio::test]
async fn a_token_can_be_rotated_but_not_emptied() {
    let daemon = with_tokens("").serve().await;
    let accepts = async |authorization| is_admin(&daemon, authorization).await;
    daemon.folder.write("admin.token", "rotated");
    until("the new token", async || accepts("Bearer rotated").await).await;
    assert!(!accepts("Bearer s3cret-admin").await);

    daemon.folder.write("admin.token", " \n");
    daemon.process.says("admin.token: the file is empty").await;
    assert!(accepts("Bearer rotated").await && !accepts("Bearer ").await);
    daemon.folder.run("check").await.fails_with("admin.token_file: admin.token: the file is empty");

    daemon.folder.write("shichen.toml", "[broken");
    daemon.folder.write("admin.token", "third");
    until("a rotation under a broken config", async || accepts("Bearer third").await).await;
    assert!(!accepts("Bearer rotated").await);
}

#[tokio::test]
async fn a_reporter_goes_on_through_the_rotation_of_its_token() {
    let daemon = with_tokens("").serve().await;
    daemon.folder.write("own.token", "wrong");
    daemon.cli("report --every 50ms --token-file own.token").await.fails_with("the token is wrong");
    daemon.folder.write("own.token", "s3cret-ingest");
    let reporter = daemon.spawn_cli("report --every 50ms --token-file own.token");
    reporter.says("stepped").await;

    daemon.folder.write("ingest.token", "rotated");
    reporter.says("the token is wrong; trying again").await;
    let count_reports = async || daemon.metric(r#"shichen_reports_total{outcome="adjusted"}"#).await;
    let before = count_reports().await;
    daemon.folder.write("own.token", "rotated");
    until("another report", async || count_reports().await > before).await;
}

#[tokio::test]
async fn a_token_is_revoked_while_other_secrets_are_broken() {
    let folder = with_tokens(PUBLIC_TLS);
    let (cert, key) = certificate("localhost");
    folder.write("cert.pem", cert);
    folder.write("key.pem", key);
    let daemon = folder.serve().await;
    daemon.folder.write("key.pem", "broken");
    daemon.folder.write("ingest.token", "");
    daemon.folder.write("admin.token", "second");
    until("the old token to go", async || !is_admin(&daemon, "Bearer s3cret-admin").await).await;
    assert!(is_admin(&daemon, "Bearer second").await);
    daemon.cli("status").await.fails_with("a token is needed");

    daemon.folder.write("third.token", "third");
    daemon.folder.write("shichen.toml", format!("{TOKENS}{PUBLIC_TLS}").replace("'admin.token'", "'third.token'"));
    until("a token in another file", async || is_admin(&daemon, "Bearer third").await).await;

    daemon.folder.write("third.token", "s3cret-ingest");
    until("the third token to go", async || !is_admin(&daemon, "Bearer third").await).await;
    assert!(!is_admin(&daemon, "Bearer s3cret-ingest").await, "the ingest token gains nothing");
}

#[tokio::test]
async fn a_config_that_names_a_missing_secret_waits_for_it() {
    let daemon = Daemon::start("").await;
    daemon.folder.write("shichen.toml", "admin.token_file = 'admin.token'\nclock.time_scale = 12");
    assert!(daemon.reload().await.errors[0].contains("admin.token: No such file"));
    assert_eq!(daemon.now("").await.time_scale, 6.0);
    daemon.folder.write("admin.token", "first");
    until("the config", async || daemon.now("").await.time_scale == 12.0).await;
    assert!(is_admin(&daemon, "Bearer first").await && !is_admin(&daemon, "Bearer other").await);
}

#[tokio::test]
async fn slow_locales_hold_up_neither_a_token_nor_the_config() {
    let daemon = with_tokens("").serve().await;
    // Reading these takes minutes.
    daemon.folder.write("huge.ftl", String::from_iter((0..400_000).map(|id| format!("m{id} = {{ $a }}{{ $b }}\n"))));
    daemon.folder.write("de/clock.ftl", "table-604 = Zeit");
    for file in 0..1_000 {
        std::fs::hard_link(daemon.folder.path("huge.ftl"), daemon.folder.path(&format!("de/{file}.ftl"))).unwrap();
    }
    daemon.folder.rename("de", "locales/de");
    for (token, time_scale, fallback) in [("second", 12.0, "[]"), ("third", 24.0, "['ja']"), ("fourth", 48.0, "[]")] {
        let config = format!("{TOKENS}clock.time_scale = {time_scale}\nlocales.fallback = {fallback}");
        daemon.folder.write("admin.token", token);
        daemon.folder.write("shichen.toml", config);
        until("the token", async || is_admin(&daemon, &format!("Bearer {token}")).await).await;
        until("the config", async || daemon.now("").await.time_scale == time_scale).await;
    }
    assert_eq!(daemon.clock_in("", "de").await.locale, "und", "the locale is still being read");
}

#[tokio::test]
async fn a_certificate_that_is_not_valid_now_is_warned_of_and_its_expiry_is_exported() {
    let write_certificate = |folder: &Folder, first_year, last_year| {
        let mut parameters = rcgen::CertificateParams::new([folder.host.to_string()]).unwrap();
        parameters.not_before = rcgen::date_time_ymd(first_year, 1, 1);
        parameters.not_after = rcgen::date_time_ymd(last_year, 1, 1);
        let key = rcgen::KeyPair::generate().unwrap();
        folder.write("cert.pem", parameters.self_signed(&key).unwrap().pem());
        folder.write("key.pem", key.serialize_pem());
    };
    let folder = Folder::new(PUBLIC_TLS);
    write_certificate(&folder, 2000, 2001);
    let expired = "server.tls: the certificate expired at 2001-01-01T00:00:00Z";
    assert!(folder.run("check").await.err.contains(expired));
    let daemon = folder.serve().await;
    daemon.process.says(expired).await;
    let expiry = daemon.metric(r#"shichen_certificate_expiry_timestamp_seconds{setting="server.tls"}"#).await;
    assert_eq!(expiry, 978_307_200.0);
    daemon.cli("now --ca-file cert.pem").await.fails_with("is refused: it expired at 2001-01-01T00:00:00Z");

    write_certificate(&daemon.folder, 2200, 2201);
    daemon.process.says("not valid until 2200-01-01").await;
    daemon.cli("now --ca-file cert.pem").await.fails_with("is refused: it is not valid until 2200-01-01T00:00:00Z");
    write_certificate(&daemon.folder, 2000, 2201);
    until("the warning to go", async || daemon.status().await.warnings.is_empty()).await;
}

#[tokio::test]
async fn both_ports_speak_tls() {
    let folder = with_tokens(
        "server.tls = { cert = 'cert.pem', key = 'key.pem' }\nadmin.tls = { cert = 'cert.pem', key = 'key.pem' }",
    );
    let [(cert, key), (other_cert, other_key)] = [(); 2].map(|()| certificate(&folder.host.to_string()));
    for (name, pem) in [("cert.pem", &cert), ("key.pem", &key), ("ca.pem", &cert), ("other.pem", &other_cert)] {
        folder.write(name, pem);
    }
    let daemon = folder.serve().await;
    let watcher = daemon.spawn_cli("watch --ca-file ca.pem");
    daemon.cli("set 9:00 --ca-file ca.pem --token-file admin.token").await.ok();
    watcher.says("09:0").await;
    daemon.spawn_cli("events --watch --ca-file ca.pem").says("nothing is under way").await;
    daemon.cli("now").await.fails_with("https://");
    daemon.cli("pause --token-file admin.token").await.fails_with("https://");
    daemon.cli("health").await.ok();
    for (path, status) in [("GET /healthz", 200), ("GET /readyz", 200), ("GET /metrics", 503)] {
        assert_eq!(http(&daemon.admin, path, "").await.0, status, "only probes do without TLS");
    }
    daemon.cli("now --ca-file other.pem").await.fails_with("no trusted authority has signed it; name yours with");

    daemon.folder.write("cert.pem", other_cert);
    daemon.folder.run("check").await.fails_with("key.pem does not go with cert.pem");
    daemon.folder.write("key.pem", other_key);
    until("the new certificate", async || daemon.cli("now --ca-file other.pem").await.code == 0).await;
    daemon.cli("set 10:00 --ca-file other.pem --token-file admin.token").await.ok();
    watcher.says("10:0").await;
}

#[tokio::test]
async fn neither_the_public_port_nor_a_web_page_can_control_the_clock() {
    let mut daemon = Daemon::start("server.allowed_origins = ['*']").await;
    let web = "content-type: application/grpc-web+proto\r\norigin: https://example.com\r\ncontent-length: 0\r\n";
    let path = "POST /shichen.v1.AdminService/Pause";
    assert_eq!(http(&daemon.public, path, web).await.0, 404);
    assert!(http(&daemon.admin, path, web).await.1.contains("grpc-status: 7\r\n"));
    let mut from_a_page = Request::new(PauseRequest::default());
    from_a_page.metadata_mut().insert("origin", "https://example.com".parse().unwrap());
    assert_eq!(daemon.control().pause(from_a_page).await.unwrap_err().code(), Code::PermissionDenied);

    daemon.admin = daemon.public.clone();
    assert_refused(daemon.set(9, 0).await, Code::Unimplemented, "on the admin one");
    assert_refused(daemon.report(MIDNIGHT, true).await, Code::Unimplemented, "on the admin one");
    assert_eq!(daemon.now("").await.time_scale, 6.0);
}
