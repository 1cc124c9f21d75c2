//! Reads any request's message from a URL's query, by the message's descriptor.
//!
//! A key is a field's name, and the field's type says how its value is spelled. Whatever fits no field is refused, since
//! ignoring `?wrold=b` would give the wrong world's time.

use axum::http::HeaderMap;
use axum::http::header::ACCEPT_LANGUAGE;
use axum::http::request::Parts;
use prost::Name;
use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, MessageDescriptor, ReflectMessage, Value};
use tonic::Status;

use super::requests::{MAX_LOCALES, invalid};
use crate::clock::Period;
use crate::config::{parse_span, parse_time};
use crate::proto::{self, Duration, Timestamp};

/// An error must stay small, because its client may never read it.
const MAX_CHARS_SHOWN: usize = 80;

pub fn read<M: Name + Default>(head: &Parts) -> Result<M, Status> {
    let descriptor = proto::json::descriptor::<M>();
    let mut message = DynamicMessage::new(descriptor.ok_or_else(|| Status::internal("no such message"))?);
    read_query(&mut message, head.uri.query().unwrap_or_default())?;
    read_headers(&mut message, &head.headers);
    message.transcode_to().map_err(|error| Status::internal(error.to_string()))
}

fn read_query(message: &mut DynamicMessage, query: &str) -> Result<(), Status> {
    let descriptor = message.descriptor();
    let (mut fields_seen, mut lacks_day) = (Vec::new(), descriptor.get_field_by_name("day").is_some());
    for (key, text) in form_urlencoded::parse(query.as_bytes()) {
        let field = descriptor.fields().find(|field| key == key_of(field) || key == field.name());
        let field = field.ok_or_else(|| unknown_key(&key, &descriptor))?;
        if !field.is_list() {
            if fields_seen.contains(&field) {
                return Err(invalid(&key, "given more than once", "want one value"));
            }
            fields_seen.push(field.clone());
        }
        // In `?locale=vi?world=b`, the world would be lost in the locale.
        if descriptor
            .fields()
            .any(|field| ['?', ';'].iter().any(|mark| text.contains(&format!("{mark}{}=", key_of(&field)))))
        {
            return Err(invalid(&key, quote(&text), "want & between parameters"));
        }
        // A form sends the fields that were left blank too.
        if text.is_empty() {
            continue;
        }
        lacks_day &= key != "day";
        let parse = |text| parse_value(&field.kind(), text).map_err(|wanted| invalid(&key, quote(text), wanted));
        match message.get_field_mut(&field) {
            Value::List(items) => items.extend(text.split(',').map(parse).collect::<Result<Vec<_>, _>>()?),
            value => *value = parse(&text)?,
        }
    }
    // Nobody who leaves it out means day 0.
    if lacks_day { Err(invalid("day", "not set", "want a game day, as /v1/clock has it")) } else { Ok(()) }
}

/// A list's key is in the singular, because each item may have its own: `locale=vi&locale=en`.
fn key_of(field: &FieldDescriptor) -> &str {
    field.name().strip_suffix('s').filter(|_| field.is_list()).unwrap_or(field.name())
}

fn unknown_key(key: &str, message: &MessageDescriptor) -> Status {
    let keys: Vec<_> = message.fields().map(|field| key_of(&field).to_owned()).collect();
    let known = if keys.is_empty() { "none".to_owned() } else { keys.join(", ") };
    Status::invalid_argument(format!("{} is not a parameter of this path, which takes {known}", quote(key)))
}

fn quote(text: &str) -> String {
    format!("{:?}", String::from_iter(text.chars().take(MAX_CHARS_SHOWN)))
}

/// Times, spans and periods are spelled as in the config. An error says what is wanted.
fn parse_value(kind: &Kind, text: &str) -> Result<Value, String> {
    let want_a_number = |_| "want a whole number, within this field's limit".to_owned();
    match kind {
        Kind::String => Ok(Value::String(text.to_owned())),
        Kind::Int32 => text.parse().map(Value::I32).map_err(want_a_number),
        Kind::Int64 => text.parse().map(Value::I64).map_err(want_a_number),
        Kind::Enum(values) if values.name() == "Period" => Ok(Value::EnumNumber(parse_period(text)?)),
        Kind::Message(message) if message.name() == Duration::NAME => nest(message, &Duration::from(parse_span(text)?)),
        Kind::Message(message) if message.name() == Timestamp::NAME => {
            // A zone's `+` that was not escaped arrives as a space.
            let time = parse_time(text).or_else(|_| parse_time(&text.replace(' ', "+")))?;
            nest(message, &Timestamp::from(time))
        }
        _ => Err("this field cannot be given in a query".into()),
    }
}

/// Also reads protobuf's spellings: `PERIOD_DUSK`, or its number.
fn parse_period(text: &str) -> Result<i32, &'static str> {
    match text.to_lowercase().trim_start_matches("period_") {
        "unspecified" => Ok(proto::Period::Unspecified.into()),
        word => word.parse().or_else(|_| Ok(proto::Period::from(word.parse::<Period>()?).into())),
    }
}

fn nest(descriptor: &MessageDescriptor, value: &impl prost::Message) -> Result<Value, String> {
    let mut message = DynamicMessage::new(descriptor.clone());
    message.transcode_from(value).map_err(|error| error.to_string())?;
    Ok(Value::Message(message))
}

/// Browsers send two of the fields as headers, where a message has them.
fn read_headers(message: &mut DynamicMessage, headers: &HeaderMap) {
    if let Some(Value::List(locales)) = message.get_field_by_name_mut("locales")
        && locales.is_empty()
    {
        *locales = accepted_languages(headers).map(|tag| Value::String(tag.to_owned())).collect();
    }
    // A browser that reconnects keeps its URL, so the header is the newer of the two.
    if let Some(id) = headers.get("last-event-id").filter(|id| !id.is_empty())
        && let Some(cursor) = message.get_field_by_name_mut("cursor")
    {
        *cursor = Value::String(String::from_utf8_lossy(id.as_bytes()).into_owned());
    }
}

/// Returns the tags of `Accept-Language`, best first. A browser's long list is cut, not refused.
fn accepted_languages(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    let lines = headers.get_all(ACCEPT_LANGUAGE).iter().filter_map(|line| line.to_str().ok());
    let items = lines.flat_map(|line| line.split(','));
    let mut wanted: Vec<_> = items.filter_map(tag_and_weight).filter(|&(_, weight)| weight > 0.0).collect();
    wanted.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    wanted.into_iter().take(MAX_LOCALES).map(|(tag, _)| tag.trim())
}

/// Reads an item such as `en` or `en;q=0.8`.
fn tag_and_weight(item: &str) -> Option<(&str, f32)> {
    let Some((tag, parameter)) = item.split_once(';') else { return Some((item, 1.0)) };
    let weight = parameter.trim().strip_prefix(['q', 'Q'])?.strip_prefix('=')?;
    Some((tag, weight.parse().ok()?))
}
