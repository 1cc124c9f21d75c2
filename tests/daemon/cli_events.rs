//! Events on the command line.

use serde_json::Value;

use crate::consumer::{EVENTS, paused_at_lunch};
use crate::support::*;

#[tokio::test]
async fn events_lists_what_is_under_way_and_coming() {
    let folder = Folder::new(EVENTS);
    folder.write("locales/de/clock.ftl", "table-604 = Zeit\nclock-name-market = Markt\u{1b}[2J");
    let daemon = folder.serve().await;
    let expected = "\
2023-11-14T23:20:00Z  under way       until 2023-11-15T00:20:00Z  market/118055  Markt\\u{1b}[2J
2023-11-15T01:50:00Z  in  1h 50m 00s  until 2023-11-15T02:10:00Z  lunch/118056
";
    assert_eq!(daemon.cli("events --after 1700006400 --count 2 -l de").await.ok(), expected);
    let lunches = daemon.cli("events --after 1700006400 --event lunch --json").await.json()["occurrences"].clone();
    assert_eq!((lunches.as_array().unwrap().len(), &lunches[1]["id"]), (24, &"lunch/118057".into()));
    daemon.cli("events --event dinner").await.fails_with("dinner");

    assert!(daemon.cli("now --at 1700006400").await.ok().ends_with("local  events: market\n"));
    assert!(daemon.cli("now --at 1700010000").await.ok().ends_with("local\n"));
}

#[tokio::test]
async fn events_says_when_nothing_is_coming() {
    assert!(Daemon::start("").await.cli("events").await.ok().starts_with("no event is under way"));
    let printed = paused_at_lunch("").await.cli("events -n 2").await.ok();
    let lines: Vec<_> = printed.lines().collect();
    assert!(lines[0].contains("under way") && lines[0].ends_with("lunch/118056"), "{printed}");
    assert!(lines[1].contains("time stands") && lines[1].ends_with("market/118056"), "{printed}");
}

#[tokio::test]
async fn a_watcher_prints_each_edge_across_a_restart_and_no_heartbeat() {
    let mut daemon = paused_at_lunch("server.heartbeat = '100ms'").await;
    let mut watcher = daemon.spawn_cli("events --watch");
    watcher.says("state").await;
    let mut heartbeats = daemon.watch("", "").await;
    for _ in 0..4 {
        heartbeats.next().await;
    }
    daemon.restart().await;
    watcher.says("reconnecting").await;
    for (command, says) in [("advance 9h", "began"), ("advance -3h", "rewound"), ("advance 1003d", "state late")] {
        daemon.cli(command).await.ok();
        watcher.says(says).await;
    }
    watcher.signal(Signal::INT);
    assert!(watcher.exit().await.success());
    let output = watcher.output();
    let lines: Vec<_> = output.lines().filter(|line| !line.starts_with("warning")).collect();
    let expected = [
        "state       lunch/118056",
        "ended late  lunch/118056",
        "began late  market/118056",
        "rewound     nothing is under way",
        "state late  nothing is under way",
    ];
    assert_eq!(lines, expected);
}

#[tokio::test]
async fn a_watcher_goes_on_from_a_printed_cursor() {
    let daemon = paused_at_lunch("").await;
    let state: Value =
        serde_json::from_str(&daemon.spawn_cli("events --watch --json").says("KIND_STATE").await).unwrap();
    daemon.cli("advance 2h").await.ok();
    let watcher = daemon.spawn_cli(&format!("events --watch --json --cursor {}", state["cursor"].as_str().unwrap()));
    let edge: Value = serde_json::from_str(&watcher.says("KIND_").await).unwrap();
    assert_eq!([&edge["kind"], &edge["occurrence"]["id"]], ["KIND_ENDED", "lunch/118056"]);
    assert_eq!(edge["late"], true);
}

#[tokio::test]
async fn a_watcher_that_cannot_start_says_why() {
    let mut daemon = Daemon::start("").await;
    daemon.cli("events --watch --cursor damaged").await.fails_with("cursor");
    daemon.cli("events --watch --world mars").await.fails_with("no world is named");
    daemon.cli("events --cursor damaged").await.fails_with("--watch");
    daemon.process.kill();
    daemon.cli("events --watch").await.fails_with(&format!("no daemon serves at {}", daemon.public));
}
