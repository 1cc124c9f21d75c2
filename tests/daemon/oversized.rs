//! Files that would crash or stall a parser, saved under a serving daemon.

use crate::support::*;

const STILL: &str = "clock.frozen_at = '00:00'\n";

fn selector(variable: &str, variants: usize, text: &str) -> String {
    let variants: String = (1..variants).map(|key| format!(" [{key}] {text}\n")).collect();
    format!("{{ ${variable} ->\n{variants} *[other] {text}\n }}")
}

async fn assert_refused_at_a_reload(daemon: &Daemon, path: &str, text: &str, says: &str) {
    daemon.folder.write(path, text);
    let errors = daemon.reload().await.errors;
    assert!(errors.iter().any(|error| error.contains(path) && error.contains(says)), "want {says:?}: {errors:?}");
    let clock = daemon.clock_in("", "de").await;
    assert_eq!((clock.text.as_str(), clock.time_scale), ("Zeit", 0.0));
}

async fn serve() -> Daemon {
    let folder = Folder::new(STILL);
    folder.write("locales/de/clock.ftl", "table-604 = Zeit");
    folder.serve().await
}

#[tokio::test]
async fn a_config_is_refused_by_the_limit_that_it_passes() {
    let daemon = serve().await;
    let key = ["a"; 40].join(".");
    let short_key = ["a"; 10].join(".");
    let long_table = format!("[{}]\n", "a".repeat(1 << 20));
    for (text, says) in [
        (format!("{key} = {}1{}", format!("{{ {key} = ").repeat(40), " }".repeat(40)), "limit of 16 levels"),
        (format!("a = {}1{}", format!("{{\n{short_key} =\n").repeat(70), "}".repeat(70)), "limit of 16 levels"),
        (format!("```\na = {}", "[".repeat(100_000)), "limit of 16 levels"),
        (format!("a = [{}]", "1,".repeat(500_000)), "limit of 500000 values"),
        (long_table + &String::from_iter((0..20_000).map(|key| format!("k{key} = 1\n"))), "aaaa"),
    ] {
        assert_refused_at_a_reload(&daemon, "shichen.toml", &text, says).await;
    }
}

#[tokio::test]
async fn a_locale_is_refused_by_the_limit_that_it_passes() {
    let daemon = serve().await;
    let references = "{ long }".repeat(99);
    for (text, says) in [
        (format!("table-604 = {}", "{ $hour ->\n *[other] ) ".repeat(5_000)), "more than 64 brackets"),
        (format!("table-604 = {}", "{$x}".repeat(100_000)), "limit of 256 KiB"),
        (format!("table-604 = {}", "{$x}".repeat(60_000)), "unknown variable"),
        (format!("table-604 = {references}\nlong = {}", "x".repeat(15_000_000)), "limit of 256 KiB"),
        (format!("table-604 = {references}\nlong = {}", "x\n ".repeat(80_000)), "limit of 4 MiB"),
        (format!("table-604 = {}", selector("minute", 20_000, "x")), "limit of 500 variants"),
        (format!("table-604 = {references}\nlong = {}", selector("minute", 60, "x")), "limit of 500 variants"),
    ] {
        assert_refused_at_a_reload(&daemon, "locales/de/clock.ftl", &text, says).await;
    }
}

#[tokio::test]
async fn an_escape_that_lacks_a_digit_is_a_syntax_error() {
    let daemon = serve().await;
    let text = r#"table-604 = { $hour }{ "\u00Aч" }"#;
    assert_refused_at_a_reload(&daemon, "locales/de/clock.ftl", text, "1: table-604: syntax error: want 4 hex").await;
}

#[tokio::test]
async fn a_template_may_spell_out_each_minute_of_the_day() {
    let daemon = serve().await;
    let template = selector("hour", 24, &selector("minute", 60, "Mitternacht"));
    daemon.folder.write("locales/de/clock.ftl", format!("table-604 = {template}"));
    assert_eq!(daemon.reload().await.errors, [""; 0]);
    assert_eq!(daemon.clock_in("", "de").await.text, "Mitternacht");
}
