//! Reading text files, and making text safe to print.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

const MAX_FILE_MIB: u64 = 16;

/// Reads UTF-8, or UTF-16 with a BOM, with `\n` for line ends. The error names the file.
pub fn read_file(path: &Path) -> Result<String, String> {
    let name = path.display();
    let bytes = read_bounded(path).map_err(|error| format!("{name}: {error}"))?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    // UTF-16 without its BOM often passes for UTF-8 that is full of NULs.
    match text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER)) {
        None => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        Some(offset) => Err(format!(
            "{name}:{}: these bytes are not UTF-8, or UTF-16 with a BOM; save the file as UTF-8",
            line_at(&text, offset)
        )),
    }
}

fn read_bounded(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    let limit = MAX_FILE_MIB << 20;
    let mut bytes = Vec::new();
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::Error::other(format!("larger than the limit of {MAX_FILE_MIB} MiB")));
    }
    Ok(bytes)
}

/// The number of the line that holds byte `offset`, from 1.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// Escapes control characters, so that users' text cannot drive a terminal or forge a log line.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}
