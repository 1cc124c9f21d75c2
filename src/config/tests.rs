use super::*;
use crate::clock::Span;
use crate::findings::Findings;

fn parse(file: &str, environment: &[(&str, &str)]) -> (Config, Vec<String>) {
    let environment = environment.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    let mut findings = Findings::default();
    let config = Config::parse(&Sources { file: Some("etc/s.toml".into()), environment }, file, &mut findings);
    (config, findings.errors)
}

fn parse_valid(file: &str, environment: &[(&str, &str)]) -> Config {
    let (config, errors) = parse(file, environment);
    assert_eq!(errors, [""; 0]);
    config
}

#[test]
fn the_shipped_file_states_the_defaults() {
    let mut shipped = parse_valid(include_str!("../../config/shichen.toml"), &[]);
    assert_eq!(shipped.locales.dir.take(), Some("etc/../locales".into()));
    assert_eq!(shipped, parse_valid("", &[]));
}

#[test]
fn later_layers_and_worlds_replace_both_forms_of_the_rate() {
    let file = "[clock]\nday_length = '2h'\nfrozen_at = '12:00'\ngame_offset = '-2h'\n[worlds.Eorzea]\nday_length = '70m'\n[worlds.plain]";
    let environment = [
        ("SHICHEN__CLOCK__TIME_SCALE", "'24'"),
        ("SHICHEN__WORLDS__EORZEA__SUNRISE", "5:00"),
        ("SHICHEN_PORT", "tcp://x"),
    ];
    let worlds = parse_valid(file, &environment).worlds;
    let rates: Vec<_> = worlds.iter().map(|(name, world)| (name.as_str(), world.formula.rate.mean().terms())).collect();
    assert_eq!(rates, [("Eorzea", (144, 7)), ("default", (24, 1)), ("plain", (24, 1))]);
    assert_eq!(worlds["Eorzea"].daylight.sunrise.to_string(), "05:00");
    assert_eq!((worlds["plain"].formula.frozen_at, worlds["plain"].formula.game_offset), (None, -Span::HOUR * 2));
}

#[test]
fn the_environment_gives_flags_and_lists() {
    let config = parse_valid("", &[("SHICHEN__SYNC__REQUIRED", "True"), ("SHICHEN__LOCALES__FALLBACK", "vi, en")]);
    assert!(config.sync.required);
    assert_eq!(config.locales.fallback.len(), 2);
    let (_, errors) = parse("", &[("SHICHEN__CLOCK__TIME_SCALE", "fast")]);
    assert!(errors[0].starts_with("SHICHEN__CLOCK__TIME_SCALE: clock.time_scale = \"fast\": want"), "{errors:?}");
}

#[test]
fn a_refusal_names_the_key_the_value_and_what_is_wanted() {
    for (file, expected) in [
        ("clock.timezone_bias = 8", "etc/s.toml: clock.timezone_bias = 8: want minutes west of UTC"),
        ("clock.timezone_bias = 8", "UTC+8 is -480"),
        ("clock.timezone_bias = -480.5", "= -480.5: want a whole number"),
        ("clock.time_scale = 0", "= 0: want game seconds per real second, from 0.001 to 10000"),
        ("clock.time_scale = nan", "= nan: want"),
        ("clock.time_scale = true", "= true: want"),
        ("clock.time_scale = 6\nclock.day_length = '4h'", "clock.time_scale is the same setting"),
        ("clock.day_length = 4", "want a number with a unit"),
        ("clock.dawn = ['22:00', '02:00']", "not across midnight"),
        ("clock.dawn = ['03:00', '19:00']", "want dawn to end (19:00) before dusk starts (18:00)"),
        ("clock.sunrise = '12:00'", "want a time before noon"),
        ("clock.frozen_at = '25:00'", "want a time of day"),
        ("clock.timescale = 6", "clock.timescale: unknown key; did you mean clock.time_scale?"),
        ("time_scale = 6", "did you mean clock.time_scale?"),
        ("[Clock]\ntime_scale = 6", "did you mean clock.time_scale?"),
        ("[nonsense]", "nonsense: unknown key"),
        ("clock = 6", "clock = 6: want a table"),
        ("[worlds.default]", "that world's table is [clock]"),
        ("[worlds.'a b']", "want a name"),
        ("server.max_subscribers = 1.6", "want a whole number"),
        ("server.heartbeat = '0s'", "want 100ms to 24h"),
        ("server.listen = '7604'", "want an address and a port"),
        ("server.tls = { cert = 'a' }", "want both files"),
        ("server.allowed_origins = ['example.com']", "is no origin"),
        ("admin.listen = '0.0.0.0:7605'", "needs admin.token_file"),
        ("admin.ingest_token_file = 'a'", "needs admin.token_file too"),
        ("state.dir = '~/x'", "~ is not expanded"),
        ("[cluster]", "cluster.nats_urls: want one URL or more"),
        ("cluster.nats_urls = ['nats://me:secret@host']", "cluster.nats_urls: URL 1 holds credentials"),
        ("\n[clock", "line 2"),
    ] {
        let (_, errors) = parse(file, &[]);
        assert!(
            matches!(&errors[..], [only] if only.contains(expected) && !only.contains("secret")),
            "{file}: {errors:?}"
        );
    }
}

#[test]
fn every_fault_is_listed() {
    assert_eq!(parse("clock.time_scale = 0\nsync.required = 2\nwhat = 2", &[]).1.len(), 3);
}

#[test]
fn a_pasted_file_reads_as_the_plain_one() {
    let pasted = "```toml\n[clock]\n\u{3000}time_scale\u{a0}=\u{a0}12\ndawn = [“04:00”,\u{a0}‘06:00’]\n[state]\ndir = \"a\u{a0}’\"\n```";
    let plain = "[clock]\ntime_scale = 12\ndawn = ['04:00', '06:00']\n[state]\ndir = 'a\u{a0}’'";
    assert_eq!(parse_valid(pasted, &[]), parse_valid(plain, &[]));
    assert!(parse("```toml\n\n[clock\n```", &[]).1[0].contains("line 3"));
}
