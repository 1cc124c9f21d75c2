//! The headers of the viewer, the widget and the script. `tests/web` tries them in browsers.

use crate::support::*;

fn header<'a>(response: &'a str, name: &str) -> Option<&'a str> {
    let head = response.split_once("\r\n\r\n").unwrap().0;
    head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
}

#[tokio::test]
async fn a_file_that_a_browser_has_is_not_sent_again() {
    let daemon = Daemon::start("").await;
    let (_, page) = http(&daemon.public, "GET /", "").await;
    assert_eq!(header(&page, "cache-control"), Some("no-cache"));
    let has_page = format!("if-none-match: \"other\", W/{}\r\n", header(&page, "etag").unwrap());
    let (status, again) = http(&daemon.public, "GET /", &has_page).await;
    assert!(status == 304 && again.ends_with("\r\n\r\n"), "{again}");
    assert_eq!(http(&daemon.public, "GET /viewer/main.js", &has_page).await.0, 200);
}

#[tokio::test]
async fn any_origin_may_load_the_script() {
    let daemon = Daemon::start("").await;
    let (_, script) = http(&daemon.public, "GET /shichen.js", "origin: https://other.example\r\n").await;
    assert_eq!(header(&script, "access-control-allow-origin"), Some("*"));
    assert!(script.contains("shichen-clock"));
}

#[tokio::test]
async fn the_settings_say_who_may_frame_the_widget_and_nothing_else() {
    for (setting, ancestors) in [
        ("[]", Some("'self'")),
        ("'https://A.example/, https://*.b.example'", Some("'self' https://a.example https://*.b.example")),
        ("['https://a.example', '*']", None),
    ] {
        let daemon = Daemon::start(&format!("server.frame_ancestors = {setting}")).await;
        for (request, expected) in [("GET /widget?world=default", ancestors), ("GET /", Some("'self'"))] {
            let (_, page) = http(&daemon.public, request, "").await;
            let policy = header(&page, "content-security-policy").unwrap();
            assert!(policy.starts_with("default-src 'none';"));
            assert_eq!(policy.split_once("frame-ancestors ").map(|(_, sources)| sources.trim()), expected);
        }
    }
}
