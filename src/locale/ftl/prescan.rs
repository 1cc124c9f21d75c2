//! Fluent's parser recurses at each placeable and call, with no limit of its own. This finds its depth beforehand.

pub const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    /// Only braces have a meaning here. The variants of a selector count as text too.
    Text,
    Expression,
    Arguments,
}

/// `entry` is one message or term. The count is exact up to its first syntax error, where the parser stops.
pub fn is_too_deep(entry: &str) -> bool {
    let mut open = Vec::new();
    let mut bytes = entry.bytes().peekable();
    while let Some(byte) = bytes.next() {
        let context = open.last().copied().unwrap_or(Context::Text);
        match (context, byte) {
            (_, b'{') => open.push(Context::Expression),
            (_, b'}') | (Context::Arguments, b')') => _ = open.pop(),
            (Context::Text, _) => {}
            (_, b'(') => open.push(Context::Arguments),
            (_, b'"') => skip_string_literal(&mut bytes),
            (Context::Expression, b'-') if bytes.peek() == Some(&b'>') => {
                open.pop();
                open.push(Context::Text);
            }
            _ => {}
        }
        if open.len() > MAX_DEPTH {
            return true;
        }
    }
    false
}

fn skip_string_literal(bytes: &mut impl Iterator<Item = u8>) {
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => return,
            b'\\' => _ = bytes.next(),
            _ => {}
        }
    }
}
