//! Finds beforehand what would crash Fluent's parser.

const MAX_DEPTH: usize = 64;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// The parser recurses at each placeable and call, with no limit of its own.
    #[error("more than {MAX_DEPTH} brackets are open")]
    TooDeep,
    /// The parser panics if a character of several bytes stands in the place of a digit.
    #[error("syntax error: want 4 hex digits after \\u, and 6 after \\U")]
    ShortEscape { offset: usize },
}

impl Fault {
    pub fn offset(&self) -> usize {
        match *self {
            Self::TooDeep => 0,
            Self::ShortEscape { offset } => offset,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    /// Only braces have a meaning here. The variants of a selector count as text too.
    Text,
    Expression,
    Arguments,
}

/// `entry` is one message or term. The scan is exact up to its first syntax error, where the parser stops.
pub fn check(entry: &str) -> Result<(), Fault> {
    let mut open = Vec::new();
    let mut bytes = entry.bytes().enumerate().peekable();
    while let Some((_, byte)) = bytes.next() {
        let context = open.last().copied().unwrap_or(Context::Text);
        match (context, byte) {
            (_, b'{') => open.push(Context::Expression),
            (_, b'}') | (Context::Arguments, b')') => _ = open.pop(),
            (Context::Text, _) => {}
            (_, b'(') => open.push(Context::Arguments),
            (_, b'"') => skip_string_literal(&mut bytes)?,
            (Context::Expression, b'-') if matches!(bytes.peek(), Some((_, b'>'))) => {
                open.pop();
                open.push(Context::Text);
            }
            _ => {}
        }
        if open.len() > MAX_DEPTH {
            return Err(Fault::TooDeep);
        }
    }
    Ok(())
}

fn skip_string_literal(bytes: &mut impl Iterator<Item = (usize, u8)>) -> Result<(), Fault> {
    while let Some((offset, byte)) = bytes.next() {
        match byte {
            b'"' | b'\n' => break,
            b'\\' => skip_escape(bytes, offset)?,
            _ => {}
        }
    }
    Ok(())
}

fn skip_escape(bytes: &mut impl Iterator<Item = (usize, u8)>, offset: usize) -> Result<(), Fault> {
    let wanted_digits = match bytes.next() {
        Some((_, b'u')) => 4,
        Some((_, b'U')) => 6,
        _ => 0,
    };
    let digits = bytes.take(wanted_digits).filter(|(_, byte)| byte.is_ascii_hexdigit()).count();
    if digits == wanted_digits { Ok(()) } else { Err(Fault::ShortEscape { offset }) }
}
