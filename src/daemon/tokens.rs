//! The tokens of the admin port, and what each may do.

use std::collections::HashMap;
use std::path::Path;

use subtle::ConstantTimeEq;

use crate::clock::{Span, UnixTime};
use crate::config::{Rights, Role, TokenFile};
use crate::text::{read_file, read_file_leniently};

/// Each call is compared with every token.
const MAX_TOKENS_IN_A_FILE: usize = 100;
const BLANK_FILE_KEEPS_FOR: Span = Span::MINUTE;
/// How comments begin in common languages. `--` also covers the first line of a PEM file.
const COMMENT_MARKS: [&str; 6] = ["#", "//", "/*", ";", "--", "<!--"];

/// This is not `Debug`, so that it cannot end up in a log.
#[derive(Default, PartialEq)]
pub struct Tokens {
    /// Otherwise everyone is an admin.
    pub(super) are_required: bool,
    pub(super) files: Vec<TokensInFile>,
}

pub(super) struct TokensInFile {
    pub file: TokenFile,
    pub tokens: Vec<String>,
    /// Set while the file is missing or empty.
    pub kept_until: Option<UnixTime>,
}

impl PartialEq for TokensInFile {
    fn eq(&self, other: &Self) -> bool {
        (&self.file, &self.tokens) == (&other.file, &other.tokens)
    }
}

/// Who holds a token, and what they may do.
pub struct Grant {
    pub name: Option<String>,
    pub rights: Rights,
}

impl Tokens {
    /// A token that is in several files has only the rights that they all give.
    pub fn grant(&self, presented: Option<&str>) -> Option<Grant> {
        if !self.are_required {
            return Some(Grant { name: None, rights: Rights::ALL });
        }
        let presented = presented?.as_bytes();
        let matches = |token: &String| bool::from(token.as_bytes().ct_eq(presented));
        let grants = self.files.iter().filter(|it| it.tokens.iter().any(matches)).map(|it| &it.file);
        let grants = grants.map(|file| Grant { name: file.name.clone(), rights: file.rights.clone() });
        // Nothing tells which of the two holders is calling, so neither is named.
        grants.reduce(|first, second| Grant { name: None, rights: first.rights.shared_with(&second.rights) })
    }

    /// The tokens that go on working while a file has an error. `None` if this setting did not name that file before.
    ///
    /// A file that is missing or empty may be half saved, so it keeps them all for a while. One with text keeps those
    /// that still have a line to themselves, because a token that was deleted or commented out must stop working.
    pub(super) fn kept_for(&self, broken: &TokenFile, now: UnixTime) -> Option<TokensInFile> {
        let last_good = self.files.iter().find(|it| it.file.key == broken.key && it.file.path == broken.path)?;
        let text = read_file_leniently(&broken.path).unwrap_or_default();
        let opens_a_block = |line: &str| ["/*", "<!--"].iter().any(|mark| line.contains(mark));
        let lines = Vec::from_iter(lines_of(&text).map(|(_, line)| line).take_while(|line| !opens_a_block(line)));
        let is_blank = lines_of(&text).next().is_none();
        let deadline = last_good.kept_until.unwrap_or(now + BLANK_FILE_KEEPS_FOR);
        let kept_until = (is_blank && now < deadline && !last_good.tokens.is_empty()).then_some(deadline);
        let is_kept = |token: &&String| kept_until.is_some() || lines.contains(&token.as_str());
        let tokens = last_good.tokens.iter().filter(is_kept).cloned().collect();
        Some(TokensInFile { file: broken.clone(), tokens, kept_until })
    }

    /// Whether a blank file has kept its tokens for long enough.
    pub(super) fn are_overdue(&self, now: UnixTime) -> bool {
        self.files.iter().any(|it| it.kept_until.is_some_and(|deadline| deadline <= now))
    }

    /// An error for each token that is in two files.
    pub(super) fn duplicates(&self) -> Vec<String> {
        let mut first_files: HashMap<&str, &TokenFile> = HashMap::new();
        let mut errors = Vec::new();
        for TokensInFile { file, tokens, .. } in &self.files {
            for token in tokens {
                let first = *first_files.entry(token).or_insert(file);
                if first.key != file.key {
                    errors.push(describe_duplicate(first, file));
                }
            }
        }
        errors
    }
}

fn describe_duplicate(first: &TokenFile, second: &TokenFile) -> String {
    let rights = first.rights.shared_with(&second.rights);
    let limit = match rights {
        Rights { role: Role::Ingest, worlds: None } => "may only report time",
        _ => "may only do what both allow",
    };
    format!(
        "{}: it holds a token of {}; want one of its own. Until the two differ, that token {limit}",
        second.key, first.key
    )
}

/// The file's tokens, one a line. There is at least one. No error repeats any of the text.
pub fn read_tokens(path: &Path) -> Result<Vec<String>, String> {
    let text = read_file(path)?;
    let file = path.display();
    let lines = Vec::from_iter(lines_of(&text).take(MAX_TOKENS_IN_A_FILE + 1));
    if lines.is_empty() {
        return Err(format!("{file}: the file is empty"));
    }
    if lines.len() > MAX_TOKENS_IN_A_FILE {
        return Err(format!("{file}: more than the limit of {MAX_TOKENS_IN_A_FILE} tokens"));
    }
    for (number, line) in &lines {
        let fits_a_header = line.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic());
        if !fits_a_header {
            return Err(format!("{file}:{number}: want a token of printable ASCII"));
        }
        if has_comment(line) {
            return Err(format!(
                "{file}:{number}: this looks like a comment or a heading; want only tokens, and replace one to revoke it"
            ));
        }
        if is_placeholder(line) {
            return Err(format!("{file}:{number}: this looks like a placeholder that was not filled in; want a token"));
        }
    }
    Ok(lines.into_iter().map(|(_, token)| token.to_owned()).collect())
}

/// The lines that have text, trimmed, each with its number.
fn lines_of(text: &str) -> impl Iterator<Item = (usize, &str)> {
    // Files that were joined together may each bring a BOM.
    let trimmed = text.lines().map(|line| line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}'));
    (1..).zip(trimmed).filter(|(_, line)| !line.is_empty())
}

/// Whether `line` is what a failed deploy leaves, such as `${TOKEN}`, `<no value>` or `null`. Anyone could guess that.
fn is_placeholder(line: &str) -> bool {
    let text = line.strip_prefix('$').unwrap_or(line);
    let is_in_brackets = [('{', '}'), ('(', ')'), ('[', ']'), ('<', '>'), ('%', '%')]
        .iter()
        .any(|&(open, close)| text.starts_with(open) && text.ends_with(close));
    let is_variable = text != line && text.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    is_in_brackets
        || is_variable
        || ["null", "nil", "none", "undefined"].iter().any(|word| line.eq_ignore_ascii_case(word))
}

/// Anyone could guess a comment, and a token that is commented out is known to whoever held it.
fn has_comment(line: &str) -> bool {
    let is_mark = |word: &str| COMMENT_MARKS.iter().any(|mark| word.starts_with(mark));
    starts_like_a_comment(line) || line.split(' ').any(is_mark)
}

/// Whether the first word is `REM` or only punctuation, as in `# old` and `% old`.
pub(super) fn starts_like_a_comment(line: &str) -> bool {
    let first_word = line.split(' ').next().unwrap_or(line);
    first_word.eq_ignore_ascii_case("rem") || first_word.bytes().all(|byte| byte.is_ascii_punctuation())
}
