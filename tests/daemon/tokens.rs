//! Files of several tokens, and named tokens.

use serde_json::Value;

use crate::access::{bearing, is_admin};
use crate::support::*;

const NAMED: &str = "
    worlds.east = {}
    worlds.west = {}
    admin.tokens.ops = { file = 'ops.token', role = 'admin' }
    admin.tokens.anna = { file = 'anna.token', role = 'admin', worlds = ['east', 'north'] }
    admin.tokens.'game.eu' = { file = 'game.token', role = 'ingest' }
";

fn with_named_tokens() -> Folder {
    let folder = Folder::new(NAMED);
    for name in ["ops", "anna", "game"] {
        folder.write(&format!("{name}.token"), format!("s3cret-{name}\n"));
    }
    folder
}

async fn log_line(daemon: &Daemon, text: &str) -> Value {
    serde_json::from_str(&daemon.process.says(text).await).unwrap()
}

#[tokio::test]
async fn each_line_of_a_file_is_a_token_and_the_cli_sends_the_first() {
    let folder = Folder::new("admin.token_file = 'admin.token'");
    folder.write("admin.token", "\u{feff}old\r\n\r\n  \r\n\u{feff} new one \r\n");
    let daemon = folder.serve().await;
    assert!(is_admin(&daemon, "Bearer old").await && is_admin(&daemon, "Bearer new one").await);
    assert!(!is_admin(&daemon, "Bearer ").await);

    daemon.folder.write("admin.token", "new one");
    until("the old token to go", async || !is_admin(&daemon, "Bearer old").await).await;
    daemon.folder.write("own.token", "\r\nnew one\r\nold\r\n");
    daemon.cli("status --token-file own.token").await.ok();
    daemon.folder.write("own.token", "old\nnew one");
    daemon.cli("status --token-file own.token").await.fails_with("the token is wrong");
}

#[tokio::test]
async fn text_that_is_no_token_is_refused_and_not_repeated() {
    let too_many = "s3cret\n".repeat(101);
    let mut cases = vec![
        ("s3cret\n\n# s3cret-old", ":3: this looks like a comment"),
        ("-----BEGIN PRIVATE KEY-----\ns3cret", ":1: this looks like a comment or a heading"),
        ("first\ns3crét", ":2: want a token of printable ASCII"),
        (&too_many, ": more than the limit of 100 tokens"),
    ];
    let comments = "# revoked|#s3cret|\u{feff} # revoked\r\n|//s3cret|; revoked|-- revoked|/* s3cret */|<!-- s3cret -->|\
        REM s3cret|:: revoked|% revoked|=====|s3cret # Anna's";
    cases.extend(comments.split('|').map(|comment| (comment, ":1: this looks like a comment")));
    let placeholders = "${TOKEN}|$ADMIN_TOKEN|$(pwgen)|{{.token}}|<no value>|%TOKEN%|[tokens]|(revoked)|null|None";
    cases.extend(placeholders.split('|').map(|placeholder| (placeholder, ":1: this looks like a placeholder")));
    let table = |number| format!("admin.tokens.t{number:02} = {{ file = '{number}.token', role = 'admin' }}\n");
    let folder = Folder::new(&String::from_iter((0..cases.len()).map(table)));
    for (number, (text, _)) in cases.iter().enumerate() {
        folder.write(&format!("{number}.token"), text);
    }
    let output = folder.run("check").await;
    assert!(output.code == 1 && !output.err.contains("s3cr"), "{output:?}");
    for (number, (text, says)) in cases.iter().enumerate() {
        assert!(output.err.contains(&format!(" {number}.token{says}")), "{text}: {output:?}");
    }
}

#[tokio::test]
async fn a_comment_is_never_a_token_and_one_that_is_commented_out_stops_working() {
    let folder = Folder::new("admin.token_file = 'admin.token'");
    folder.write("admin.token", "# revoked\n");
    folder.run("serve").await.fails_with("admin.token:1: this looks like a comment");

    folder.write("admin.token", "/s3#cret;//--=\nsecond");
    let daemon = folder.serve().await;
    daemon.folder.write("own.token", "/s3#cret;//--=");
    daemon.folder.write("admin.token", "/s3#cret;//--=\n# second");
    daemon.cli("reload --token-file own.token").await.fails_with("admin.token:2: this looks like a comment");
    assert!(!is_admin(&daemon, "Bearer second").await && is_admin(&daemon, "Bearer /s3#cret;//--=").await);

    daemon.folder.write("admin.token", "# revoked\n");
    until("the last token to go", async || !is_admin(&daemon, "Bearer /s3#cret;//--=").await).await;
    for header in ["Bearer # revoked", "Bearer second", "Bearer "] {
        assert!(!is_admin(&daemon, header).await, "{header}");
    }
}

#[tokio::test]
async fn a_token_that_is_deleted_or_in_a_block_comment_stops_working_whatever_else_is_wrong_with_its_file() {
    let folder = Folder::new("admin.token_file = 'admin.token'");
    folder.write("admin.token", "first\nsecond\nthird");
    let daemon = folder.serve().await;
    for (text, revoked) in [(&b"# r\xe9voqu\xe9\nfirst\nthird"[..], "second"), (b"first\n/*\nthird\n*/", "third")] {
        daemon.folder.write("admin.token", text);
        until(revoked, async || !is_admin(&daemon, &format!("Bearer {revoked}")).await).await;
        assert!(is_admin(&daemon, "Bearer first").await);
    }
}

#[tokio::test]
async fn a_comment_is_not_taken_for_the_secret_of_nats() {
    let folder =
        Folder::new("cluster = { nats_urls = 'nats://127.0.0.1', token_file = 'a', user = 'me', password_file = 'b' }");
    folder.write("a", "# revoked");
    folder.write("b", "#production\ns3cret");
    let output = folder.run("check").await;
    assert_eq!(output.err.matches("it has a comment or a second line").count(), 2, "{output:?}");

    folder.write("a", "#s3cret");
    folder.write("b", "two words\r\n");
    folder.run("check").await.ok();
}

#[tokio::test]
async fn a_named_token_has_its_role_and_the_log_has_its_name_and_address() {
    let daemon = with_named_tokens().serve().await;
    daemon.cli("pause").await.fails_with("a token is needed");
    daemon.cli("pause --token-file game.token").await.fails_with("only report time");
    daemon.cli("report --token-file game.token").await.ok();
    daemon.cli("pause --token-file ops.token").await.ok();
    for (text, name) in [("report applied", "game.eu"), (r#""command":"pause""#, "ops")] {
        let line = daemon.process.says(text).await;
        assert!(line.contains(&format!(r#""caller":"{name}"#)) && line.contains("127."), "{line}");
    }
}

#[tokio::test]
async fn a_token_for_some_worlds_neither_moves_nor_sees_the_others() {
    let daemon = with_named_tokens().serve().await;
    let as_anna = async |command| daemon.cli(&format!("{command} --token-file anna.token")).await;
    as_anna("pause --world east").await.ok();
    as_anna("pause --world west").await.fails_with(r#"not for the world "west""#);
    as_anna("pause --world mars").await.fails_with(r#"not for the world "mars""#);
    as_anna("weather --reset --world west").await.fails_with(r#"not for the world "west""#);
    let unnamed_world = daemon.control().pause(bearing("Bearer s3cret-anna", PauseRequest::default())).await;
    assert_refused(unnamed_world, Code::PermissionDenied, r#"not for the world "default""#);
    for command in ["reload", "reset --sync", "report", "report --force"] {
        as_anna(command).await.fails_with("this call affects them all");
    }
    assert_eq!([daemon.now("east").await.time_scale, daemon.now("west").await.time_scale], [0.0, 6.0]);
    assert_eq!(daemon.metric(r#"shichen_refusals_total{reason="token"}"#).await, 8.0);

    daemon.cli("set 9:00 --world west --token-file ops.token").await.ok();
    let history = as_anna("history --json").await.json()["entries"].clone();
    assert_eq!(history.as_array().unwrap().len(), 1, "{history}");
    assert_eq!([&history[0]["world"], &history[0]["caller"]], ["east", "anna"]);
    as_anna("history --world west").await.fails_with("not for the world");

    let status = as_anna("status").await.ok();
    assert!(status.contains("east:") && !["west", "default", "north"].iter().any(|world| status.contains(world)));
    let whole_status = daemon.cli("status --token-file ops.token").await.ok();
    assert!(whole_status.contains("west:"), "{whole_status}");
    assert!(whole_status.contains(r#"admin.tokens.anna.worlds: no world is named "north""#), "{whole_status}");
}

#[tokio::test]
async fn each_named_token_keeps_its_own_last_good_version() {
    let daemon = with_named_tokens().serve().await;
    daemon.folder.write("anna.token", "");
    daemon.folder.write("ops.token", "rotated");
    until("the old token to go", async || !is_admin(&daemon, "Bearer s3cret-ops").await).await;
    daemon.process.says("admin.tokens.anna.file: anna.token: the file is empty").await;
    assert!(is_admin(&daemon, "Bearer s3cret-anna").await);

    let may_pause = async |world: &str| {
        let request = PauseRequest { world: world.into(), ..Default::default() };
        daemon.control().pause(bearing("Bearer s3cret-anna", request)).await.is_ok()
    };
    daemon.folder.write("shichen.toml", NAMED.replace("'east', 'north'", "'west'"));
    until("the new rights", async || may_pause("west").await).await;
    assert!(!may_pause("east").await);

    daemon.folder.write("shichen.toml", NAMED.replace("admin.tokens.anna", "# admin.tokens.anna"));
    until("the removed token to go", async || !is_admin(&daemon, "Bearer s3cret-anna").await).await;
}

#[tokio::test]
#[ignore = "needs faketime"]
async fn a_file_that_stays_empty_or_missing_for_a_minute_revokes_its_tokens() {
    let mut folder = with_named_tokens();
    folder.shift_wall_clock(0);
    let mut daemon = folder.serve().await;
    daemon.folder.write("anna.token", "");
    daemon.folder.rename("ops.token", "gone.token");
    daemon.process.says("anna.token: the file is empty").await;
    daemon.process.says("admin.tokens.ops.file").await;
    let count_admins = async |daemon: &Daemon| {
        u8::from(is_admin(daemon, "Bearer s3cret-anna").await) + u8::from(is_admin(daemon, "Bearer s3cret-ops").await)
    };
    assert_eq!(count_admins(&daemon).await, 2);
    daemon.folder.shift_wall_clock(60);
    until("both tokens to go", async || count_admins(&daemon).await == 0).await;
    daemon.folder.rename("gone.token", "ops.token");
    until("one to be back", async || count_admins(&daemon).await == 1).await;
}

#[tokio::test]
async fn a_token_under_two_names_may_do_only_what_both_allow() {
    let daemon = with_named_tokens().serve().await;
    daemon.folder.write("ops.token", "s3cret-ops\ns3cret-anna");
    daemon.process.says("that token may only do what both allow").await;
    daemon.cli("pause --world west --token-file anna.token").await.fails_with("not for the world");
    daemon.cli("pause --world east --token-file anna.token").await.ok();
    daemon.cli("pause --world west --token-file ops.token").await.ok();
    daemon.folder.run("check").await.fails_with("admin.tokens.ops.file: it holds a token of admin.tokens.anna.file");
}

#[tokio::test]
async fn a_mistake_in_a_named_token_is_named() {
    let named = "[admin.tokens]
        a = { file = 'token' }
        b = { file = 'token', role = 'root' }
        c = { role = 'admin', token = 's3cret' }
        d = { file = 'token', role = 'admin', world = 'x' }
        e = { file = 'token', role = 'admin', worlds = [] }
        f = 's3cret'";
    let of_named = [
        r#"admin.tokens.a.role: missing; want "admin" or "ingest""#,
        r#"admin.tokens.b.role = "root": want "admin" or "ingest""#,
        "admin.tokens.c.file: missing",
        "did you mean admin.tokens.d.worlds?",
        "admin.tokens.e.worlds: this could mean no world or all of them",
        "admin.tokens.f: want a table",
    ];
    for (config, messages) in [
        (named, &of_named[..]),
        ("admin.tokens.a = { file = 'token', role = 'ingest' }", &["needs admin.token_file too"]),
        ("admin.ingest_token_file = 'token'", &["needs admin.token_file too"]),
        ("admin.tokens = ['s3cret']", &["want a table"]),
    ] {
        let folder = Folder::new(config);
        folder.write("token", "s3cret");
        let output = folder.run("check").await;
        assert!(output.code == 1 && !output.err.contains("s3cret"), "{output:?}");
        assert!(messages.iter().all(|says| output.err.contains(says)), "want {messages:?}: {output:?}");
    }
}

#[tokio::test]
async fn a_named_admin_token_from_the_environment_is_enough_for_an_open_address() {
    let mut folder = Folder::new("admin.ingest_token_file = 'ingest.token'");
    folder.write("ingest.token", "one");
    folder.write("ops.token", "other");
    folder.set("SHICHEN__ADMIN__LISTEN", ":7605");
    folder.set("SHICHEN__ADMIN__TOKENS__OPS__FILE", "ops.token");
    folder.set("SHICHEN__ADMIN__TOKENS__OPS__ROLE", "Admin");
    folder.run("check").await.ok();
}

#[tokio::test]
async fn all_refusals_are_counted_and_a_few_are_logged_without_the_token() {
    let daemon = with_named_tokens().serve().await;
    daemon.cli("reload --token-file anna.token").await.fails_with("affects them all");
    let denied = log_line(&daemon, "access refused").await;
    assert_eq!(denied["caller"], "anna");
    assert!(denied["address"].as_str().unwrap().starts_with("127."));

    for _ in 0..30 {
        assert!(!is_admin(&daemon, "Bearer s3cret-mistyped").await);
    }
    daemon.cli("pause --token-file ops.token").await.ok();
    daemon.process.says(r#""command":"pause""#).await;
    assert_eq!(daemon.metric(r#"shichen_refusals_total{reason="token"}"#).await, 31.0);
    let log = daemon.process.output();
    assert_eq!(log.matches("access refused").count(), 10);
    assert!(!log.contains("s3cret"));
}
