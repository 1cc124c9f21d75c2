//! The variables of the template.

use fluent::FluentValue;

use super::time_format::TimeFormat;
use crate::clock::{Period, TimeOfDay};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variable {
    Branch,
    BranchIndex,
    Hour,
    Hour12,
    Minute,
    Hh,
    Mm,
    Time,
    Meridiem,
    Period,
    World,
}

/// All that one text depends on.
#[derive(Clone, Copy)]
pub struct TemplateInput<'a> {
    /// It may be another locale's.
    pub branch_name: &'a str,
    pub time: TimeOfDay,
    pub period: Period,
    pub world: &'a str,
}

impl Variable {
    pub const ALL: [Self; 11] = [
        Self::Branch,
        Self::BranchIndex,
        Self::Hour,
        Self::Hour12,
        Self::Minute,
        Self::Hh,
        Self::Mm,
        Self::Time,
        Self::Meridiem,
        Self::Period,
        Self::World,
    ];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|variable| variable.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Branch => "branch",
            Self::BranchIndex => "branch_index",
            Self::Hour => "hour",
            Self::Hour12 => "hour12",
            Self::Minute => "minute",
            Self::Hh => "hh",
            Self::Mm => "mm",
            Self::Time => "time",
            Self::Meridiem => "meridiem",
            Self::Period => "period",
            Self::World => "world",
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::BranchIndex | Self::Hour | Self::Hour12 | Self::Minute)
    }

    pub fn changes_by_the_minute(self) -> bool {
        matches!(self, Self::Minute | Self::Mm | Self::Time)
    }

    /// Its values, if they are a fixed few words.
    pub fn choices(self) -> Option<Vec<&'static str>> {
        match self {
            Self::Meridiem => Some(vec!["am", "pm"]),
            Self::Period => Some(Period::ALL.map(Period::name).into()),
            _ => None,
        }
    }

    pub fn value<'a>(self, input: TemplateInput<'a>, time_format: &TimeFormat) -> FluentValue<'a> {
        let time = input.time;
        match self {
            Self::Branch => input.branch_name.into(),
            Self::BranchIndex => time.branch().into(),
            Self::Hour => time.hour().into(),
            Self::Hour12 => ((time.hour() + 11) % 12 + 1).into(),
            Self::Minute => time.minute().into(),
            Self::Hh => format!("{:02}", time.hour()).into(),
            Self::Mm => format!("{:02}", time.minute()).into(),
            Self::Time => time_format.format(time).into(),
            Self::Meridiem if time < TimeOfDay::NOON => "am".into(),
            Self::Meridiem => "pm".into(),
            Self::Period => input.period.name().into(),
            Self::World => input.world.into(),
        }
    }
}
