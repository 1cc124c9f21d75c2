//! A request's fields, from its query string and headers.

use axum::http::header::ACCEPT_LANGUAGE;
use axum::http::request::Parts;
use tonic::Status;

use super::requests::{self, MAX_LOCALES};
use crate::config::{parse_span, parse_time};
use crate::proto::{Duration, Period, Timestamp, WatchClockRequest, WatchEventsRequest, WatchPlanRequest};

/// An error must stay small, because its client may never read it.
const MAX_VALUE_CHARS_SHOWN: usize = 80;

pub trait FromQuery: Sized {
    fn from_query(head: &Parts) -> Result<Self, Status>;
}

impl FromQuery for WatchClockRequest {
    fn from_query(head: &Parts) -> Result<Self, Status> {
        let query = Query::of(head);
        Ok(Self { world: query.world(), locales: query.locales(), interval: query.interval()? })
    }
}

impl FromQuery for WatchPlanRequest {
    fn from_query(head: &Parts) -> Result<Self, Status> {
        let WatchClockRequest { world, locales, interval } = FromQuery::from_query(head)?;
        Ok(Self { world, locales, interval })
    }
}

impl FromQuery for WatchEventsRequest {
    fn from_query(head: &Parts) -> Result<Self, Status> {
        let WatchClockRequest { world, locales, interval } = FromQuery::from_query(head)?;
        Ok(Self { world, locales, interval, cursor: Query::of(head).cursor() })
    }
}

pub struct Query<'a> {
    request: &'a Parts,
}

impl<'a> Query<'a> {
    pub fn of(request: &'a Parts) -> Self {
        Self { request }
    }

    fn values(&self, names: &[&str]) -> impl Iterator<Item = String> {
        let pairs = form_urlencoded::parse(self.request.uri.query().unwrap_or_default().as_bytes());
        pairs.filter(|(name, value)| names.contains(&&**name) && !value.is_empty()).map(|(_, value)| value.into_owned())
    }

    fn get<T>(&self, name: &str, parse: impl FnOnce(&str) -> Result<T, String>) -> Result<Option<T>, Status> {
        let Some(value) = self.values(&[name]).last() else { return Ok(None) };
        match parse(&value) {
            Ok(parsed) => Ok(Some(parsed)),
            Err(wanted) => {
                let shown: String = value.chars().take(MAX_VALUE_CHARS_SHOWN).collect();
                Err(requests::invalid(name, format_args!("{shown:?}"), wanted))
            }
        }
    }

    pub fn world(&self) -> String {
        self.text("world")
    }

    /// Empty if it is not given.
    pub fn text(&self, name: &str) -> String {
        self.values(&[name]).last().unwrap_or_default()
    }

    /// A browser that reconnects keeps its URL, so the header is the newer of the two.
    pub fn cursor(&self) -> String {
        match self.request.headers.get("last-event-id").filter(|id| !id.is_empty()) {
            Some(id) => String::from_utf8_lossy(id.as_bytes()).into_owned(),
            None => self.text("cursor"),
        }
    }

    pub fn locales(&self) -> Vec<String> {
        let lists: Vec<String> = self.values(&["locale", "locales"]).collect();
        if !lists.is_empty() {
            return lists.iter().flat_map(|list| list.split(',')).map(str::to_owned).collect();
        }
        let lines = self.request.headers.get_all(ACCEPT_LANGUAGE).iter().filter_map(|line| line.to_str().ok());
        parse_accept_language(&lines.collect::<Vec<_>>().join(","))
    }

    pub fn time(&self, name: &str) -> Result<Option<Timestamp>, Status> {
        // A zone's `+` that was not escaped arrives as a space.
        let time = self.get(name, |text| parse_time(text).or_else(|_| parse_time(&text.replace(' ', "+"))))?;
        Ok(time.map(Timestamp::from))
    }

    pub fn interval(&self) -> Result<Option<Duration>, Status> {
        self.get("interval", |text| parse_span(text).map(Into::into))
    }

    pub fn count(&self) -> Result<i32, Status> {
        let count = self.get("count", |text| text.parse().map_err(|_| "want a whole number".into()))?;
        Ok(count.unwrap_or(0))
    }

    pub fn period(&self) -> Result<i32, Status> {
        let parse = |text: &str| {
            let name = format!("PERIOD_{}", text.to_uppercase().trim_start_matches("PERIOD_"));
            let number = Period::from_str_name(&name).map(Into::into).or_else(|| text.parse().ok());
            number.ok_or_else(|| "want morning, day, dusk or night".into())
        };
        Ok(self.get("period", parse)?.unwrap_or_default())
    }
}

/// Returns the header's tags, best first. A browser's long list is cut, not refused.
fn parse_accept_language(header: &str) -> Vec<String> {
    let mut wanted: Vec<_> = header.split(',').filter_map(tag_and_weight).filter(|&(_, weight)| weight > 0.0).collect();
    wanted.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    wanted.into_iter().take(MAX_LOCALES).map(|(tag, _)| tag.trim().to_owned()).collect()
}

/// Reads an item such as `en` or `en;q=0.8`.
fn tag_and_weight(item: &str) -> Option<(&str, f32)> {
    let Some((tag, parameter)) = item.split_once(';') else { return Some((item, 1.0)) };
    let weight = parameter.trim().strip_prefix(['q', 'Q'])?.strip_prefix('=')?;
    Some((tag, weight.parse().ok()?))
}
