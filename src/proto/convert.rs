//! Between the clock's types and the wire's.

use prost_types::{Duration, Timestamp};

use super::generated as proto;
use crate::clock::{Outcome, Period, Span, SyncState, UnixTime};

const NANOS: i128 = Span::SECOND.0;
/// The longest span that protobuf allows: 10,000 years.
const LONGEST: Span = Span::seconds(315_576_000_000);

impl From<Timestamp> for UnixTime {
    fn from(time: Timestamp) -> Self {
        Self::from_seconds(time.seconds) + Span(time.nanos.into())
    }
}

impl From<UnixTime> for Timestamp {
    fn from(UnixTime(nanos): UnixTime) -> Self {
        Self { seconds: nanos.div_euclid(NANOS) as i64, nanos: nanos.rem_euclid(NANOS) as i32 }
    }
}

impl From<Duration> for Span {
    fn from(duration: Duration) -> Self {
        Self::seconds(duration.seconds) + Self(duration.nanos.into())
    }
}

impl From<Span> for Duration {
    fn from(span: Span) -> Self {
        let Span(nanos) = span.clamp(-LONGEST, LONGEST);
        Self { seconds: (nanos / NANOS) as i64, nanos: (nanos % NANOS) as i32 }
    }
}

macro_rules! same_variants {
    ($name:ident: $($variant:ident),*) => {
        impl From<$name> for proto::$name {
            fn from(value: $name) -> Self {
                match value { $($name::$variant => Self::$variant),* }
            }
        }
    };
}

same_variants!(Period: Morning, Day, Dusk, Night);
same_variants!(SyncState: Local, Synced, Holdover);
same_variants!(Outcome: Stepped, Adjusted, Held);
