//! A game master's commands, and how they read.

use std::fmt;

use super::holds::{HoldOrder, write_hold_id};
use crate::clock::{Period, Span, TimeOfDay, TimeScale, stable_hash, stable_hash_text};
use crate::format::{write_span, write_time};

/// A transition of zero makes it a jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Set { time: TimeOfDay, transition: Span },
    SetPeriod { period: Period, transition: Span },
    Advance { by: Span, transition: Span },
    Pause,
    Resume,
    Speed(TimeScale),
    Reset { transition: Span },
    Hold(HoldOrder),
    CancelHold(u64),
}

impl Command {
    /// Tells a repeat from another command with the same request id. It is stored, so it must never change.
    pub(super) fn digest(self) -> u64 {
        let minutes = |time: TimeOfDay| i128::from(time.minutes());
        match self {
            Self::Set { time, transition } => stable_hash(&[1, minutes(time), transition.0]),
            Self::SetPeriod { period, transition } => {
                stable_hash(&[2, stable_hash_text(period.name()).into(), transition.0])
            }
            Self::Advance { by, transition } => stable_hash(&[3, by.0, transition.0]),
            Self::Pause => stable_hash(&[4]),
            Self::Resume => stable_hash(&[5]),
            Self::Speed(scale) => stable_hash(&[6, scale.terms().0, scale.terms().1]),
            Self::Reset { transition } => stable_hash(&[7, transition.0]),
            Self::Hold(HoldOrder { time, start, duration, transition, .. }) => {
                stable_hash(&[8, minutes(time), start.map_or(-1, |start| start.0), duration.0, transition.0])
            }
            Self::CancelHold(id) => stable_hash(&[9, id.into()]),
        }
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let over = |transition| match transition {
            Span::ZERO => String::new(),
            _ => format!(" over {}", write_span(transition)),
        };
        match *self {
            Self::Set { time, transition } => write!(f, "set {time}{}", over(transition)),
            Self::SetPeriod { period, transition } => write!(f, "set {}{}", period.name(), over(transition)),
            Self::Advance { by, transition } => write!(f, "advance {}{}", write_span(by), over(transition)),
            Self::Pause => f.write_str("pause"),
            Self::Resume => f.write_str("resume"),
            Self::Speed(scale) => write!(f, "speed {}", scale.as_f64()),
            Self::Reset { transition } => write!(f, "reset{}", over(transition)),
            Self::Hold(HoldOrder { id, time, start, duration, transition }) => {
                let from = start.map_or(String::new(), |start| format!(" from {}", write_time(start)));
                write!(
                    f,
                    "hold {time}{from} for {}{}, as {}",
                    write_span(duration),
                    over(transition),
                    write_hold_id(id)
                )
            }
            Self::CancelHold(id) => write!(f, "cancel the hold {}", write_hold_id(id)),
        }
    }
}
