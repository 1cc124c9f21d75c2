//! Refuses TOML that is too deep or too large before it is parsed.
//!
//! The parser limits dotted keys and brackets each by itself. Together they can overflow the stack, which aborts the
//! process.

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use crate::text::line_at;

/// Counts brackets and the dots in keys. A table's header is measured apart from the keys below it.
const MAX_DEPTH: usize = 16;
const MAX_VALUES: usize = 500_000;

pub fn check(text: &str) -> Result<(), String> {
    // The depth just inside each open bracket.
    let mut open_brackets = Vec::new();
    let mut depth = 0;
    let mut values = 0;
    for token in Source::new(text).lex() {
        match token.kind() {
            TokenKind::Dot => depth += 1,
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => {
                depth += 1;
                open_brackets.push(depth);
            }
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => _ = open_brackets.pop(),
            TokenKind::Comma => depth = open_brackets.last().copied().unwrap_or(0),
            // Within brackets, a key's value may stand on a later line.
            TokenKind::Newline if open_brackets.is_empty() => depth = 0,
            _ => {}
        }
        if matches!(token.kind(), TokenKind::Equals | TokenKind::Comma | TokenKind::LeftSquareBracket) {
            values += 1;
        }
        if depth > MAX_DEPTH {
            let line = line_at(text, token.span().start());
            return Err(format!("line {line}: nested deeper than the limit of {MAX_DEPTH} levels"));
        }
        if values > MAX_VALUES {
            return Err(format!("more than the limit of {MAX_VALUES} values"));
        }
    }
    Ok(())
}
