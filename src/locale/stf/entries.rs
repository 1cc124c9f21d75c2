//! An .stf file as a stream of ids and values, with recovery after a damaged entry.

use std::collections::BTreeMap;

use crate::locale::messages::is_clock_id;

/// Each recovery may read far ahead, so this also keeps the time linear.
const MAX_DAMAGED_PLACES: usize = 1_000;

#[derive(Default)]
pub struct Scan<'a> {
    /// The first damage to each of the clock's ids, or else its last value.
    pub clock_entries: BTreeMap<u32, Entry<'a>>,
    pub first_damage_elsewhere: Option<Damage>,
}

pub struct Entry<'a> {
    /// The value, with its escapes not resolved yet, or how it is damaged.
    pub value: Result<&'a str, &'static str>,
    pub offset: usize,
}

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    start: usize,
    end: usize,
    /// It has no quotes or brackets around it.
    bare: bool,
}

impl Token<'_> {
    fn id(&self) -> Option<i64> {
        self.text.parse().ok()
    }
}

pub struct Damage {
    /// The entry that it spoils, if any.
    id: Option<i64>,
    pub offset: usize,
    pub what: &'static str,
    resume_at: usize,
}

fn is_separator(c: char) -> bool {
    c <= ' ' || c == ',' || c == ';'
}

pub fn scan(table: &str) -> Result<Scan<'_>, String> {
    let mut reader = Reader { table, position: 0, previous: None };
    let mut scan = Scan::default();
    let mut damaged_places = 0;
    while let Some(next) = reader.next_entry().transpose() {
        match next {
            Ok((id, value)) => scan.add_value(id, value),
            Err(_) if damaged_places == MAX_DAMAGED_PLACES => {
                return Err(format!("damaged in more than {MAX_DAMAGED_PLACES} places; is it a string table?"));
            }
            Err(damage) => {
                reader.position = damage.resume_at;
                reader.previous = None;
                damaged_places += 1;
                scan.add_damage(damage);
            }
        }
    }
    Ok(scan)
}

impl<'a> Scan<'a> {
    fn add_value(&mut self, id: i64, value: Token<'a>) {
        if let Some(id) = as_clock_id(id) {
            self.add_entry(id, Entry { value: Ok(value.text), offset: value.start });
        }
    }

    fn add_damage(&mut self, damage: Damage) {
        match damage.id.and_then(as_clock_id) {
            Some(id) => self.add_entry(id, Entry { value: Err(damage.what), offset: damage.offset }),
            None => _ = self.first_damage_elsewhere.get_or_insert(damage),
        }
    }

    fn add_entry(&mut self, id: u32, entry: Entry<'a>) {
        let is_damaged = self.clock_entries.get(&id).is_some_and(|earlier| earlier.value.is_err());
        if !is_damaged {
            self.clock_entries.insert(id, entry);
        }
    }
}

fn as_clock_id(id: i64) -> Option<u32> {
    u32::try_from(id).ok().filter(|&id| is_clock_id(id))
}

struct Reader<'a> {
    table: &'a str,
    position: usize,
    /// The last entry's id and value.
    previous: Option<(i64, Token<'a>)>,
}

impl<'a> Reader<'a> {
    fn next_entry(&mut self) -> Result<Option<(i64, Token<'a>)>, Damage> {
        let Some(id_token) = self.next_token().map_err(|damage| self.attribute_to_previous(damage))? else {
            return Ok(None);
        };
        let id = id_token.id().ok_or_else(|| self.stray_token(id_token))?;
        let value = self.next_token().map_err(|damage| Damage { id: Some(id), ..damage })?;
        let Some(value) = value else {
            let what = "the id has no value";
            return Err(Damage { id: Some(id), offset: id_token.start, what, resume_at: id_token.end });
        };
        if let Some(resume_at) = self.id_inside_value(value) {
            return Err(Damage { id: Some(id), offset: value.start, what: "the closing quote is missing", resume_at });
        }
        self.previous = Some((id, value));
        Ok(self.previous)
    }

    /// Describes the damage when `token` is where an id should be, but is no number.
    fn stray_token(&self, token: Token) -> Damage {
        match self.previous {
            // The number that we took for a value was the next id.
            Some((id, value)) if value.bare && value.id().is_some() && self.on_one_line(value.end, token.start) => {
                Damage { id: Some(id), offset: value.start, what: "the id has no value", resume_at: value.start }
            }
            _ => {
                self.attribute_to_previous(self.damage_at(token.start, "a stray quote or text, where an id should be"))
            }
        }
    }

    /// Damage right after a value, on its line, probably was part of it.
    fn attribute_to_previous(&self, damage: Damage) -> Damage {
        let spoiled = self.previous.filter(|(_, value)| self.on_one_line(value.end, damage.offset));
        Damage { id: spoiled.map(|(id, _)| id), ..damage }
    }

    /// Without its closing quote, a value runs on over the next id to the next value's opening quote.
    /// Returns where that id starts.
    fn id_inside_value(&self, value: Token) -> Option<usize> {
        let (_, last_line) = value.text.rsplit_once('\n')?;
        last_line.trim_matches(is_separator).parse::<u32>().ok()?;
        let after = self.table[value.end..].trim_start_matches(|c| c != '\n' && is_separator(c));
        let ends_its_line = after.is_empty() || ["\n", "//", "/*"].iter().any(|end| after.starts_with(end));
        if ends_its_line { None } else { Some(value.end - 1 - last_line.len()) }
    }

    fn on_one_line(&self, from: usize, to: usize) -> bool {
        !self.table[from..to].contains('\n')
    }

    /// Damage after which reading resumes on the next line.
    fn damage_at(&self, offset: usize, what: &'static str) -> Damage {
        let resume_at = self.table[offset..].find('\n').map_or(self.table.len(), |length| offset + length);
        Damage { id: None, offset, what, resume_at }
    }

    fn next_token(&mut self) -> Result<Option<Token<'a>>, Damage> {
        loop {
            let rest = self.table[self.position..].trim_start_matches(is_separator);
            let start = self.table.len() - rest.len();
            let enclosed = |closer: char, what| {
                let length = rest[1..].find(closer).ok_or_else(|| self.damage_at(start, what))?;
                Ok(Token { text: &rest[1..=length], start, end: start + length + 2, bare: false })
            };
            let token = match rest.as_bytes() {
                [] => return Ok(None),
                [b'/', b'/', ..] => {
                    self.position = start + rest.find('\n').unwrap_or(rest.len());
                    continue;
                }
                [b'/', b'*', ..] => {
                    let length = rest[2..].find("*/").ok_or_else(|| self.damage_at(start, "a comment never ends"))?;
                    self.position = start + length + 4;
                    continue;
                }
                [b'"', ..] => enclosed('"', "a quote is never closed")?,
                [b'(', ..] => enclosed(')', "a bracket is never closed")?,
                _ => {
                    let length = rest.find(is_separator).unwrap_or(rest.len());
                    Token { text: &rest[..length], start, end: start + length, bare: true }
                }
            };
            self.position = token.end;
            return Ok(Some(token));
        }
    }
}
