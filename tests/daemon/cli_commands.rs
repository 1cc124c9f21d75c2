//! Commands to a world, and their history, on the command line.

use serde_json::Value;

use crate::support::*;

/// A daemon whose default world stands at noon, and whose server time has just been `MIDNIGHT`.
async fn paused_at_noon(config: &str) -> Daemon {
    let daemon = Daemon::start(config).await;
    for command in ["report --time 1700006400", "pause", "set noon"] {
        daemon.cli(command).await.ok();
    }
    daemon
}

pub async fn history(daemon: &Daemon, options: &str) -> Vec<Value> {
    daemon.cli(&format!("history --json {options}")).await.json()["entries"].as_array().unwrap().clone()
}

#[tokio::test]
async fn set_takes_a_period_and_advance_goes_both_ways() {
    let daemon = paused_at_noon("clock.dusk = ['19:00', '20:30']").await;
    let first_day = daemon.now("").await.day;
    for (command, days, time) in [
        ("set night", 0, "20:30"),
        ("set DUSK", 1, "19:00"),
        ("advance 8h", 2, "03:00"),
        ("advance -1d", 1, "03:00"),
        ("advance -w default -90m --over 10s", 1, "01:30"),
    ] {
        assert!(daemon.cli(command).await.ok().contains(time), "{command}");
        assert_eq!(daemon.now("").await.day - first_day, days, "{command}");
    }
    daemon.cli("set nihgt").await.fails_with("or morning, day, dusk or night");
    daemon.cli("advance 8").await.fails_with("want a number with a unit");
}

#[tokio::test]
async fn a_length_of_time_is_not_taken_for_a_time_of_day() {
    let daemon = paused_at_noon("").await;
    for length in ["+2h", "2h", "21H", "-30m", "−30m", "90min", "1d", "2h30m", "+2:00", "-02:00", "+14", "+2h30"] {
        daemon.cli(&format!("set {length}")).await.fails_with("use `shichen advance`");
    }
    for hold in ["hold +2h", "hold 2h --for 1h", "hold -30m --for 1h"] {
        daemon.cli(hold).await.fails_with("use `shichen advance`");
    }
    daemon.cli("set 21h").await.fails_with("write 21:00");
    assert_eq!(daemon.now("").await.hour, 12);

    for (time, shown) in [("21h30", "21:30"), ("03:30:00", "03:30"), ("2pm", "14:00"), ("0h", "00:00")] {
        assert!(daemon.cli(&format!("set {time}")).await.ok().contains(shown), "{time}");
    }
}

#[tokio::test]
async fn a_comma_that_could_group_thousands_or_begin_a_fraction_is_refused() {
    let daemon = paused_at_noon("").await;
    for command in ["advance 1,000h", "advance -1,000d", "hold 00:00 --for 1,000m", "set 18:00 --over 1,000s"] {
        daemon.cli(command).await.fails_with("could be");
    }
    assert!(daemon.cli("advance 1,5h").await.ok().contains("13:30"));
}

#[tokio::test]
async fn advance_and_reset_run_without_a_jump_when_given_time() {
    let daemon = Daemon::start("").await;
    let jump_id = daemon.now("").await.jump_id;
    for command in ["advance 8h --over 1h", "reset --over 1h"] {
        daemon.cli(command).await.ok();
        assert!(daemon.cli("status").await.ok().contains("in transition until"), "{command}");
        assert_eq!(daemon.now("").await.jump_id, jump_id, "{command}");
    }
    daemon.cli("pause --world=").await.fails_with("a value is required for '--world");
    daemon.cli("reset --sync --over 10s").await.fails_with("cannot be used with");
}

#[tokio::test]
async fn a_hold_is_shown_by_status_and_cancelled_by_its_printed_id() {
    let daemon = Daemon::start("").await;
    daemon.cli("report --time 1700006400").await.ok();
    let printed = daemon.cli("hold 9pm --from 2023-11-16T08:00:00+08:00 --for 2h --over 30s").await.ok();
    let coming = printed.trim_end();
    let line = format!("{coming}: at 21:00 from 2023-11-16T00:00:00Z until 2023-11-16T02:00:00Z, over 30s, coming");
    assert!(daemon.cli("status").await.ok().contains(&line));
    assert!(daemon.cli("now --at 2023-11-16T01:00:00Z").await.ok().contains("21:00"));

    let begun = daemon.cli("hold 03:00 --for 1h --over 1s --json").await.json();
    until("the world to stand", async || daemon.cli("now").await.ok().contains("03:00  morning  DN 1.00  paused"))
        .await;
    daemon.cli(&format!("hold --cancel {coming}")).await.ok();
    let status = daemon.cli("status").await.ok();
    let holds: Vec<_> = status.lines().filter(|line| line.starts_with("  hold")).collect();
    assert!(matches!(holds[..], [only] if only.contains(begun["holdId"].as_str().unwrap())), "{status}");
    assert!(holds[0].ends_with("under way"), "{status}");

    daemon.cli(&format!("hold --cancel {coming}")).await.fails_with("hold");
    daemon.cli("hold 03:00").await.fails_with("--for");
    daemon.cli("hold 03:00 --cancel 1").await.fails_with("cannot be used with");
}

#[tokio::test]
async fn every_command_carries_its_reason_and_its_request_id() {
    let daemon = Daemon::start("").await;
    let hold_id = daemon.cli("hold 00:00 --from 2100-01-01T00:00:00Z --for 1h").await.ok();
    let cancel = format!("hold --cancel {hold_id}");
    let commands = ["set 9:00", "advance 1h", "pause", "resume", "speed 12", "reset", &cancel, "hold 1:00 --for 1h"];
    for (number, command) in commands.iter().enumerate() {
        daemon.cli(&format!("{command} --reason why-{number} --request-id id-{number}")).await.ok();
        let entry = &history(&daemon, "--count 1").await[0];
        assert_eq!(entry["reason"], format!("why-{number}"));
        assert_eq!(entry["requestId"], format!("id-{number}"));
    }
    daemon.cli("pause --request-id=").await.fails_with("a value is required");
    daemon.cli("pause --request-id id-0").await.fails_with("given before, with another command");
}

#[tokio::test]
async fn only_a_repeated_request_id_makes_a_command_act_once() {
    let daemon = paused_at_noon("").await;
    for (command, time) in [
        ("advance 1h", "13:00"),
        ("advance 1h", "14:00"),
        ("advance 1h --request-id once", "15:00"),
        ("advance 1h --request-id once", "15:00"),
    ] {
        assert!(daemon.cli(command).await.ok().contains(time), "{command}");
    }
}

#[tokio::test]
async fn history_lists_all_worlds_unless_one_is_named() {
    let unused = Daemon::start("").await;
    assert_eq!(unused.cli("history").await.ok(), "the history is empty; for a created world's, add --world\n");
    assert_eq!(unused.cli("history -w default").await.ok(), "the history is empty\n");
    let daemon = paused_at_noon("worlds.east = {}").await;
    daemon.cli("advance 1d --reason raid --request-id r1").await.ok();
    daemon.cli("pause --world east").await.ok();

    let printed = daemon.cli("history -n 2").await.ok();
    let [east, default] = printed.lines().collect::<Vec<_>>()[..] else { panic!("{printed}") };
    assert!(east.contains("Z  east     127.") && east.contains("pause"), "{east}");
    assert!(default.contains("day 118056 12:00 -> day 118057 12:00  r1") && default.ends_with("  raid"), "{default}");
    assert!(history(&daemon, "--world east").await.iter().all(|entry| entry["world"] == "east"));
    daemon.cli("history --world mars").await.fails_with("no world is named");
}

#[tokio::test]
async fn reasons_ids_and_callers_cannot_drive_the_terminal_or_forge_a_line() {
    let mut folder = Folder::new(r#"admin.tokens."a\u001b[1m" = { file = 'token', role = 'admin' }"#);
    folder.write("token", "s3cret");
    folder.set("SHICHEN_TOKEN_FILE", "token");
    let daemon = folder.serve().await;
    let words = ["pause", "--addr", &daemon.admin, "--reason", "b\u{1b}[2J\nc\u{9b}", "--request-id", "d\u{1b}[3m\r"];
    daemon.folder.run_words(&words).await.ok();
    for command in ["history", "history --json"] {
        let printed = daemon.cli(command).await.ok();
        assert!(["[1m", "[2J", "[3m"].iter().all(|text| printed.contains(text)), "{printed:?}");
        assert!(!printed.trim_end().contains(char::is_control), "{printed:?}");
    }
}
