use std::fmt::Debug;

use proptest::prelude::*;

use super::*;
use crate::clock::{Span, TimeScale};

#[track_caller]
fn assert_reads<T: Debug + PartialEq>(parse: impl Fn(&str) -> Result<T, String>, spellings: &str, expected: T) {
    for text in spellings.split('|') {
        assert_eq!(parse(text).as_ref(), Ok(&expected), "{text}");
    }
}

#[track_caller]
fn assert_refuses<T: Debug>(parse: impl Fn(&str) -> Result<T, String>, spellings: &str, says: &str) {
    for text in spellings.split('|') {
        let result = parse(text);
        assert!(result.as_ref().is_err_and(|why| why.contains(says)), "{text}: {result:?}");
    }
}

#[test]
fn times_of_day() {
    let parse = |text: &str| parse_time_of_day(text).map(|time| time.to_string());
    assert_reads(parse, "3:30|03:30:00|3:30am|3:30 A.M.|3h30|03：30", "03:30".into());
    assert_reads(parse, "21|21h|9pm|9 PM|9:00\u{202f}PM|09:00:00 pm", "21:00".into());
    assert_reads(parse, "0|24|24:00|24:00:00|12am|Midnight", "00:00".into());
    assert_reads(parse, "12:00|12pm|noon", "12:00".into());
    assert_refuses(parse, "9|09", r#""9am" or "9pm""#);
    assert_refuses(parse, "|24:01|25|13pm|0am|3:3|3:60|03:30:15|-1:00|6.5|1830|dusk", "want a time of day");
}

#[test]
fn spans() {
    assert_reads(parse_span, "0|0.0|-0|0s", Span::ZERO);
    assert_reads(parse_span, ".5d|0.5d|0.5 Days|0,5d|12h|720m|PT12H", Span::HOUR * 12);
    assert_reads(parse_span, "-1.5d|\u{2212}36h", -Span::HOUR * 36);
    assert_reads(parse_span, "0.5w", Span::HOUR * 84);
    assert_reads(parse_span, "29.530588853d|29d 12h 44m 2.8768992s", Span(2_551_442_876_899_200));
    assert_reads(parse_span, "0.00000000000125d|108ns", Span(108));
    assert_reads(parse_span, "400_000_000d 6h|400000000.25d|9600000006h", Span::days(400_000_000) + Span::HOUR * 6);
    assert_reads(parse_span, "-400000000d 6h", -Span::days(400_000_000) - Span::HOUR * 6);
    assert_refuses(parse_span, "1,000d|1,000 weeks", "1000 or 1.000");
    assert_refuses(parse_span, "30", r#""30s" or "30m""#);
    assert_refuses(
        parse_span,
        "|d|nan|0.5y|1h 0.5d|--1d|1.-5d|1d -2h|99999999999999999999d",
        "want a number with a unit",
    );
}

#[test]
fn biases() {
    assert_reads(
        parse_bias_minutes,
        "-480|\u{2212}480|-480.0|UTC+8|utc + 8|GMT+08:00|UTC+0800|+08:00|+0800|(UTC+08:00)",
        -480,
    );
    assert_reads(parse_bias_minutes, "UTC+5:30|UTC+5.5|+05:30", -330);
    assert_reads(parse_bias_minutes, "UTC-3:30|UTC\u{2212}03:30|-0330|210", 210);
    assert_reads(parse_bias_minutes, "UTC|gmt|Z|UTC+0|0", 0);
    assert_refuses(parse_bias_minutes, "|UTC8|8:00|+5.5|UTC+5.30|UTC+5:75|Etc/GMT+8|Asia/Shanghai", "want a whole");
}

#[test]
fn rates() {
    assert_reads(parse_rate, "1.5|1,5|3/2| 3 / 2 |x1.5|1.5×", 1.5);
    assert_reads(parse_rate, "0,125", 0.125);
    assert_refuses(parse_rate, "1,440", "1440 or 1.440");
    assert_refuses(parse_rate, "|fast|1/2/3|1,000,000", "want a number");
}

#[test]
fn addresses_and_origins() {
    let parse = |text: &str| parse_listen_address(text).map(|address| address.to_string());
    assert_reads(parse, ":7604|*:7604|:::7604|[::]:7604", "[::]:7604".into());
    assert_refuses(parse, "7604", r#""127.0.0.1:7604" for this host alone, or ":7604""#);
    assert_refuses(parse, ":|:70000|127.0.0.1", "want an address and a port");

    assert_reads(parse_origin, "https://a.example:443|HTTPS://A.example:443/", "https://a.example".into());
    assert_reads(parse_origin, "http://[::1]:80", "http://[::1]".into());
    assert_reads(parse_origin, "http://a.example:443", "http://a.example:443".into());
    assert_refuses(parse_origin, "a.example", r#""https://a.example" or "http://a.example""#);
    assert_refuses(parse_origin, "file://|file:///game/index.html", r#""null""#);
    assert_refuses(parse_origin, "|https://*.example|https://a.example/game", "want the likes of");
}

#[test]
fn frame_ancestors_are_sources_that_cannot_end_their_directive() {
    assert_reads(parse_frame_ancestor, "https://*.a.example| HTTPS://*.A.example/", "https://*.a.example".into());
    assert_reads(parse_frame_ancestor, "http://localhost:*", "http://localhost:*".into());
    assert_reads(parse_frame_ancestor, "app://launcher", "app://launcher".into());
    assert_reads(parse_frame_ancestor, "self|'SELF'", "'self'".into());
    assert_refuses(parse_frame_ancestor, "*.a.example", r#""https://*.a.example" or"#);
    assert_refuses(parse_frame_ancestor, "null|file:///game/index.html", r#"needs "*""#);
    assert_refuses(parse_frame_ancestor, "none|'none'", "list none");
    let malformed = "|https://|https://a.example;script-src|https://a.example https://b.example|https://a.*.example|\
        https://a.example/game|http://[::1]|https://a.example:http|https://é.example|https://a\n.example";
    assert_refuses(parse_frame_ancestor, malformed, "want the likes of");
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn a_span_is_read_back_as_it_was_written(nanos in any::<i128>(), shift in 40..127) {
        let span = Span(nanos >> shift);
        prop_assert_eq!(parse_span(&crate::format::write_span(span)), Ok(span));
    }

    #[test]
    fn a_fraction_is_exact(game in 1..=100_000_i128, real in 1..=100_000_i128) {
        let rate = parse_rate(&format!("{game}/{real}")).unwrap();
        prop_assert_eq!(TimeScale::closest_to(rate), TimeScale::ratio(Span(game), Span(real)));
    }
}
