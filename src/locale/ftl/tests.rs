use fluent_syntax::ast;
use fluent_syntax::parser::parse_runtime;
use proptest::prelude::*;

use super::*;

fn fault_of(id: &str, text: &str) -> Option<String> {
    let file = parse(Path::new("a.ftl"), text).unwrap();
    file.entries_of(id)[0].fault().map(str::to_owned)
}

fn definitions(text: &str) -> Vec<ast::Entry<&str>> {
    let resource = parse_runtime(text).unwrap_or_else(|(partial, _)| partial);
    resource.body.into_iter().filter(|entry| !matches!(entry, ast::Entry::Junk { .. })).collect()
}

#[test]
fn brackets_in_text_and_strings_neither_open_nor_close() {
    let sad_variants = "[1] :( \"\n".repeat(100);
    for shallow in [format!("{{ $n ->\n{sad_variants} *[other] x\n }}"), "{ \"{(\\\"\" }".repeat(100)] {
        assert_eq!(fault_of("a", &format!("a = {shallow}")), None);
    }
    for opening in ["{", "{ $n ->\n *[other] ) ", "{ F(\"})\", ", "{ $n ->\n *[other] \" ", "{ -term("] {
        let fault = fault_of("a", &format!("a = {}", opening.repeat(5_000))).unwrap();
        assert_eq!(fault, "a.ftl:1: a: more than 64 brackets are open", "{opening}");
    }
}

#[test]
fn an_escape_that_lacks_digits_is_named_with_its_line() {
    for short in [r#"{ "\u00Aч" }"#, r#"{ "\U01F6時" }"#, r#"{ F(x: "\\\ué") }"#, r#"{ "\u12" }"#, r#"{ "\u"#] {
        let fault = fault_of("a", &format!("a = one\n  {short}")).unwrap();
        assert_eq!(fault, r"a.ftl:2: a: syntax error: want 4 hex digits after \u, and 6 after \U", "{short}");
    }
    for valid in [r#"{ "\u00A0ч\U01F319時" }"#, r#"{ "\\uч" }"#, r#""C:\uч""#, "{ $n ->\n *[other] \"\\uч\"\n }"] {
        assert_eq!(fault_of("a", &format!("a = {valid}")), None, "{valid}");
    }
}

#[test]
fn a_fault_spoils_only_its_own_entry() {
    for before in ["b = {", "b = \0", "# \0", "stray text", "b =\n\ttab", "404 = x"] {
        assert_eq!(fault_of("a", &format!("{before}\na = x\nstray text\n{before}")), None, "{before}");
    }
    assert_eq!(fault_of("a", "a = x\n\t\nb = y"), None);
}

#[test]
fn odd_spaces_are_named_with_their_line() {
    for (text, expected) in [
        ("table-604 = { $hour ->\n\t[1] a\n\t*[other] b\n}", "a.ftl:2: table-604: a tab"),
        ("table-604 =\n\t{ $hour }", "a.ftl:2: table-604: a tab"),
        ("\ntable-604 = one\n  two\n\tthree", "a.ftl:4: table-604: a tab"),
        ("a = b\ntable-604\t= x", "a.ftl:2: table-604: a tab"),
        ("table-604 = one\n\u{3000}two", "a.ftl:2: table-604: U+3000"),
    ] {
        assert_eq!(fault_of("table-604", text), Some(format!("{expected} stands where Fluent wants spaces")));
    }
}

#[test]
fn a_slip_in_a_clock_string_is_that_strings_fault() {
    for (text, expected) in [
        ("table-604 =\nStunde", "a.ftl:2: table-604: indent this line"),
        ("table-604 = Stunde\ndes { $branch }", "a.ftl:2: table-604: indent this line"),
        ("ok = OK\n table-604 = x", "a.ftl:2: table-604: it is indented"),
        ("ok = OK\n// Vorlage\nmehr\ntable-604: { $hour }", "a.ftl:4: table-604: syntax error"),
        ("ok = {\ntext\ntable-604: x", "a.ftl:3: table-604: syntax error"),
        ("table-604 = { -game.short }", "a.ftl:1: table-604: syntax error: a term's attribute can be used only"),
    ] {
        let fault = fault_of("table-604", text).unwrap();
        assert!(fault.starts_with(expected), "{fault}");
    }
}

#[test]
fn a_studios_own_numbers_are_not_taken_for_ours() {
    let file = parse(Path::new("badges.ftl"), "a = b\n1337 = Leet\n604 Main Street").unwrap();
    assert_eq!(Vec::from_iter(file.entries().iter().map(|entry| entry.id.as_str())), ["", "a"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, ..crate::testing::seeded() })]

    #[test]
    fn blocks_give_all_that_the_whole_file_gives_and_more_only_after_an_error(
        text in r#"(\na = |\n-b =|\n# |\n \.c = |\n|\n |\t|\{ \$n ->\n|\*\[x\]|\[1\]|\{ a \}|F\(|[{}()"=xé ]){0,24}"#,
    ) {
        let by_blocks: Vec<_> = blocks::split(&text).flat_map(|block| definitions(block.text)).collect();
        let whole = definitions(&text);
        prop_assert!(whole.iter().all(|definition| by_blocks.contains(definition)));
        prop_assert!(by_blocks == whole || parse_runtime(text.as_str()).is_err());
        prop_assert!(parse(Path::new("a.ftl"), &text).is_ok());
    }
}
