use proptest::prelude::*;

use super::*;
use crate::clock::{Period, TimeOfDay};
use crate::locale::variables::TemplateInput;

/// What the table shows at 00:00, if it can be used.
fn load(table: &str) -> (Option<String>, Diagnostics) {
    let mut diagnostics = Diagnostics::default();
    let compiled =
        diagnostics.ok_or_record(parse(Path::new("t.stf"), table)).and_then(|file| check(file, &mut diagnostics));
    let text = compiled.and_then(|table| {
        let branch_name = table.branch_name(0)?;
        table.text(TemplateInput { branch_name, time: TimeOfDay::MIDNIGHT, period: Period::Night, world: "default" })
    });
    (text, diagnostics)
}

#[test]
fn reads_every_kind_of_token_comment_and_escape() {
    for (table, expected) in [
        ("1330 Rat,604;\"%s (%d)\"", "Rat (0)"),
        ("// 604 no\n/* 604\nno */604 (%s %02d) 1330 \"a // b\"", "a // b 00"),
        ("604 \"old\" 604 \"%s%%\" 1330 \"two\nlines\"", "two\nlines%"),
        (r#"604 "%s" 1330 "\r\n\t\v\\\'\101\18\q""#, "\n\n\t\u{b}\\'A\u{1}8q"),
        ("604 \"%s\" 1330 \"one \\\nline\" 5 \"ends in a backslash\\\"", "one line"),
        ("604 \"^ffCB4a%s^^ffffff ^xyz\" 1330 \"^000000A\"", "A^ffffff ^xyz"),
        ("604 \" {%s} { $hour } \" 1330 \"100%d\"", " {100%d} { $hour } "),
    ] {
        assert_eq!(load(table).0.as_deref(), Some(expected), "{table}");
    }
}

#[test]
fn damage_elsewhere_is_a_warning_with_its_line() {
    for damaged in ["7 \"stray\"\"", "7 \"say \"hi\" now\"", "7 \"unclosed", "junk", "7 \"a\" /* open", "7 \"a\" (open"]
    {
        let (text, diagnostics) = load(&format!("1 \"a\"\n{damaged}\n604 \"%s %d\"\n1330 \"Rat\"\n"));
        assert_eq!(text.as_deref(), Some("Rat 0"), "{damaged}");
        assert!(diagnostics.warnings[0].starts_with("t.stf:2: damage"), "{damaged}: {diagnostics:?}");
    }
    assert_eq!(load("603\n604 \"%s %d\"\n1330 \"Rat\"").0.as_deref(), Some("Rat 0"));
}

#[test]
fn a_fault_in_the_clocks_strings_is_an_error_that_names_the_id() {
    for line in ["604 \"%s%s\\r%02d:%02d\"", "604 \"%d %s\"", "604 \"100%\"", "604 \"a \"b\" %s\"", "604 \"%s %d"] {
        let (text, diagnostics) = load(&format!("1 \"a\"\n{line}\n1330 \"Rat\"\n"));
        assert_eq!(text, None);
        assert!(diagnostics.errors[0].starts_with("t.stf:2: 604: "), "{line}: {diagnostics:?}");
    }
}

/// Any text, as an .stf value that stands for exactly that text.
fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\042").replace('^', "^^").replace('\n', "\\r")
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn any_bytes_convert_to_valid_fluent_or_are_refused(
        bytes in prop::collection::vec(any::<u8>(), 0..200),
        syntax in r#"(604|1330|7|["()\\%^{}/*,; \n]|%s|%d|é|[0-9a-f]){0,40}"#,
    ) {
        for table in [String::from_utf8_lossy(&bytes).into_owned(), syntax] {
            let Ok(file) = parse(Path::new("t.stf"), &table) else { continue };
            for entry in file.entries() {
                if let Body::Fluent(text) = &entry.body {
                    prop_assert!(::fluent::FluentResource::try_new(text.clone()).is_ok());
                }
            }
        }
    }

    #[test]
    fn any_template_takes_at_most_the_two_arguments(template in r"(%|%s|%d|%02d|\PC){0,12}") {
        let pieces = value::parse_printf(&value::strip_colours(&value::unescape(&template))).unwrap_or_default();
        prop_assert!(pieces.iter().filter(|piece| matches!(piece, value::Piece::Variable(_))).count() <= 2);
    }

    #[test]
    fn a_converted_table_renders_as_printf_would(parts in prop::array::uniform4(r#"([ {}\[*.$"\\%^\n\t#-]|\PC){0,8}"#)) {
        let [before, between, after, branch] = &parts;
        let literal = |text: &str| escaped(text).replace('%', "%%");
        let template = format!("{}%s{}%02d{}", literal(before), literal(between), literal(after));
        let table = format!("604 \"{template}\"\n1330 \"{}x\"", escaped(branch));
        prop_assert_eq!(load(&table).0, Some(format!("{before}{branch}x{between}00{after}")));
    }
}
