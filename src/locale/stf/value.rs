//! What is inside an .stf value: escapes, colour codes and printf conversions.

use std::iter::Peekable;
use std::str::Chars;

/// The printf conversions that may format an argument, without their `%`, each with its Fluent variable.
type Conversions = &'static [(&'static str, &'static str)];

const BRANCH_CONVERSIONS: Conversions = &[("s", "branch"), ("ls", "branch")];
const HOUR_CONVERSIONS: Conversions = &[("d", "hour"), ("i", "hour"), ("u", "hour"), ("02d", "hh"), (".2d", "hh")];

#[derive(Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    Variable(&'static str),
}

/// `\r` is the game's line break, so it becomes `\n` too.
pub fn unescape(value: &str) -> String {
    let mut chars = value.chars().peekable();
    let mut text = String::new();
    while let Some(c) = chars.next() {
        let unescaped = match c {
            '\\' => match chars.next() {
                None | Some('\n') => continue,
                Some('n' | 'r') => '\n',
                Some('t') => '\t',
                Some('v') => '\u{b}',
                Some(first @ '0'..='7') => read_octal(first, &mut chars),
                Some(other) => other,
            },
            _ => c,
        };
        text.push(if unescaped == '\r' { '\n' } else { unescaped });
    }
    text
}

/// Reads an escape of up to three octal digits, the first of which has been read already.
fn read_octal(first: char, chars: &mut Peekable<Chars>) -> char {
    let value_of = |digit: char| u32::from(digit) - u32::from('0');
    let mut code = value_of(first);
    for _ in 0..2 {
        let Some(digit) = chars.next_if(|digit| digit.is_digit(8)) else { break };
        code = code * 8 + value_of(digit);
    }
    // Every code up to 0o777 is a character.
    char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// Drops `^RRGGBB`, and reads `^^` as `^`.
pub fn strip_colours(value: &str) -> String {
    let mut text = String::new();
    let mut rest = value;
    while let Some((before, after)) = rest.split_once('^') {
        text.push_str(before);
        rest = match after.split_at_checked(6) {
            Some((code, beyond)) if code.bytes().all(|byte| byte.is_ascii_hexdigit()) => beyond,
            _ => {
                text.push('^');
                after.strip_prefix('^').unwrap_or(after)
            }
        };
    }
    text + rest
}

/// The game gives the template the branch and then the hour. It may leave the later ones unused.
pub fn parse_printf(template: &str) -> Result<Vec<Piece>, String> {
    let mut arguments = [BRANCH_CONVERSIONS, HOUR_CONVERSIONS].into_iter();
    let mut pieces = Vec::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('%') {
        pieces.push(Piece::Text(before.to_owned()));
        if let Some(beyond) = after.strip_prefix('%') {
            pieces.push(Piece::Text("%".to_owned()));
            rest = beyond;
            continue;
        }
        let conversions = arguments.next().unwrap_or(&[]);
        let Some((conversion, variable)) = conversions.iter().find(|(conversion, _)| after.starts_with(conversion))
        else {
            return Err(format!(
                "{template:?} wants other arguments than the branch (%s) and then the hour (%d or %02d)"
            ));
        };
        pieces.push(Piece::Variable(variable));
        rest = &after[conversion.len()..];
    }
    pieces.push(Piece::Text(rest.to_owned()));
    Ok(pieces)
}
