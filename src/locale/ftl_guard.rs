//! Finds what would crash Fluent's parser, before the parser sees it.

const MAX_DEPTH: usize = 64;

#[derive(Debug, thiserror::Error)]
pub enum ParserHazard {
    /// The parser recurses at each placeable and call, with no limit of its own.
    #[error("more than {MAX_DEPTH} brackets are open")]
    TooDeep,
    /// The parser panics if a character of several bytes stands in the place of a digit.
    #[error("syntax error: want 4 hex digits after \\u, and 6 after \\U")]
    ShortEscape { offset: usize },
}

impl ParserHazard {
    pub fn offset(&self) -> usize {
        match *self {
            Self::TooDeep => 0,
            Self::ShortEscape { offset } => offset,
        }
    }
}

/// What an open bracket holds, which decides what the next characters mean.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Enclosure {
    /// Only braces have a meaning here. The variants of a selector count as text too.
    Text,
    Expression,
    Arguments,
}

/// Scans one message or term. The scan is exact up to the first syntax error, which is where the parser stops.
pub fn check(entry: &str) -> Result<(), ParserHazard> {
    let mut open = Vec::new();
    let mut bytes = entry.bytes().enumerate().peekable();
    while let Some((_, byte)) = bytes.next() {
        let innermost = open.last().copied().unwrap_or(Enclosure::Text);
        match (innermost, byte) {
            (_, b'{') => open.push(Enclosure::Expression),
            (_, b'}') | (Enclosure::Arguments, b')') => _ = open.pop(),
            (Enclosure::Text, _) => {}
            (_, b'(') => open.push(Enclosure::Arguments),
            (_, b'"') => skip_string_literal(&mut bytes)?,
            (Enclosure::Expression, b'-') if matches!(bytes.peek(), Some((_, b'>'))) => {
                open.pop();
                open.push(Enclosure::Text);
            }
            _ => {}
        }
        if open.len() > MAX_DEPTH {
            return Err(ParserHazard::TooDeep);
        }
    }
    Ok(())
}

fn skip_string_literal(bytes: &mut impl Iterator<Item = (usize, u8)>) -> Result<(), ParserHazard> {
    while let Some((offset, byte)) = bytes.next() {
        match byte {
            b'"' | b'\n' => break,
            b'\\' => skip_escape(bytes, offset)?,
            _ => {}
        }
    }
    Ok(())
}

fn skip_escape(bytes: &mut impl Iterator<Item = (usize, u8)>, offset: usize) -> Result<(), ParserHazard> {
    let wanted_digits = match bytes.next() {
        Some((_, b'u')) => 4,
        Some((_, b'U')) => 6,
        _ => 0,
    };
    let digits = bytes.take(wanted_digits).filter(|(_, byte)| byte.is_ascii_hexdigit()).count();
    if digits == wanted_digits { Ok(()) } else { Err(ParserHazard::ShortEscape { offset }) }
}
