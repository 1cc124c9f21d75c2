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
