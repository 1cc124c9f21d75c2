//! A request's fields, from its query string and headers.

use axum::http::header::ACCEPT_LANGUAGE;
use axum::http::request::Parts;
use tonic::Status;

use crate::api::requests::{self, MAX_LOCALES};
use crate::config::{parse_span, parse_time};
use crate::proto::{Duration, Period, Timestamp};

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
        let parse =
            |value: String| parse(&value).map_err(|wanted| requests::invalid(name, format_args!("{value:?}"), wanted));
        self.values(&[name]).last().map(parse).transpose()
    }

    pub fn world(&self) -> String {
        self.values(&["world"]).last().unwrap_or_default()
    }

    pub fn locales(&self) -> Vec<String> {
        let lists: Vec<String> = self.values(&["locale", "locales"]).collect();
        let given: Vec<String> = lists.iter().flat_map(|list| list.split(',')).map(str::to_owned).collect();
        let header = self.request.headers.get(ACCEPT_LANGUAGE).and_then(|header| header.to_str().ok());
        if given.is_empty() { by_preference(header.unwrap_or_default()) } else { given }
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
        Ok(self.get("count", |text| text.parse().map_err(|_| "want a whole number".into()))?.unwrap_or_default())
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

/// The tags of an `Accept-Language` header. A browser's long list is cut, not refused.
fn by_preference(header: &str) -> Vec<String> {
    let weighted = header.split(',').filter_map(|item| match item.split_once(';') {
        Some((tag, weight)) => Some((tag, weight.trim().strip_prefix(['q', 'Q'])?.strip_prefix('=')?.parse().ok()?)),
        None => Some((item, 1.0_f32)),
    });
    let mut wanted: Vec<_> = weighted.filter(|&(_, weight)| weight > 0.0).collect();
    wanted.sort_by(|a, b| b.1.total_cmp(&a.1));
    wanted.into_iter().take(MAX_LOCALES).map(|(tag, _)| tag.trim().to_owned()).collect()
}
