//! A report of server time, and the game's packet that carries one.

use std::ops::Range;

use crate::clock::{BadBias, Bias, Span, UnixTime};

const SERVER_TIME_COMMAND: u16 = 114;
/// The years 2000 to 2105.
const PLAUSIBLE: Range<UnixTime> = UnixTime::from_seconds(946_684_800)..UnixTime::from_seconds(4_291_747_200);

/// What the game server said. It can arrive late, but never early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Report {
    pub time: UnixTime,
    pub bias: Option<Bias>,
    pub force: bool,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadReport {
    #[error("server_time is {seconds} Unix seconds: want the years 2000 to 2105{hint}")]
    Time { seconds: i128, hint: &'static str },
    #[error("timezone_bias_minutes is {0}: {1}")]
    Bias(i32, BadBias),
    #[error("packet has {0} bytes: want the 12 of SERVER_TIME, or 14 with its command")]
    PacketLength(usize),
    #[error("packet has command {0}: want 114 (SERVER_TIME), little-endian")]
    PacketCommand(u16),
}

impl Report {
    pub fn new(time: UnixTime, bias: Option<i32>) -> Result<Self, BadReport> {
        if !PLAUSIBLE.contains(&time) {
            return Err(BadReport::Time { seconds: time.0 / Span::SECOND.0, hint: unit_hint(time) });
        }
        let bias = bias.map(|minutes| Bias::new(minutes.into()).map_err(|why| BadReport::Bias(minutes, why)));
        Ok(Self { time, bias: bias.transpose()?, force: false })
    }

    /// Reads the game's `SERVER_TIME` packet, with or without its command.
    pub fn from_packet(packet: &[u8]) -> Result<Self, BadReport> {
        let body = match *packet {
            [low, high, ref body @ ..] if body.len() == 12 => match u16::from_le_bytes([low, high]) {
                SERVER_TIME_COMMAND => body,
                other => return Err(BadReport::PacketCommand(other)),
            },
            _ => packet,
        };
        let ([seconds, bias, _script_version], []) = body.as_chunks() else {
            return Err(BadReport::PacketLength(packet.len()));
        };
        let time = UnixTime::from_seconds(u32::from_le_bytes(*seconds).into());
        Self::new(time, Some(i32::from_le_bytes(*bias)))
    }

    /// How much later than `time` it may have been when the report was made.
    pub fn resolution(&self) -> Span {
        if self.time.is_whole_second() { Span::SECOND } else { Span::ZERO }
    }
}

/// Names the unit in which an implausible `time` would be plausible, if there is one.
fn unit_hint(time: UnixTime) -> &'static str {
    let is_plausible_in = |units_per_second: i128| PLAUSIBLE.contains(&UnixTime(time.0 / units_per_second));
    if is_plausible_in(1_000) {
        "; this looks like milliseconds, not seconds"
    } else if is_plausible_in(1_000_000) {
        "; this looks like microseconds, not seconds"
    } else if is_plausible_in(1_000_000_000) {
        "; this looks like nanoseconds, not seconds"
    } else {
        ""
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn reads_a_real_packet_with_or_without_its_command() {
        let expected = Report::new(UnixTime::from_seconds(1_788_303_334), Some(0));
        for packet in ["e657976a0000000066000000", "7200e657976a0000000066000000"] {
            assert_eq!(Report::from_packet(&hex::decode(packet).unwrap()), expected);
        }
        let jakarta = Report::from_packet(&hex::decode("e657976a5cfeffff66000000").unwrap());
        assert_eq!(jakarta.unwrap().bias, Bias::new(-420).ok());
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_bytes_are_a_plausible_report_or_a_refusal(packet in prop::collection::vec(any::<u8>(), 0..20)) {
            match Report::from_packet(&packet) {
                Ok(report) => prop_assert!(PLAUSIBLE.contains(&report.time) && report.bias.is_some()),
                Err(BadReport::PacketLength(length)) => prop_assert!(length != 12 && length != 14),
                Err(_) => prop_assert!(matches!(packet.len(), 12 | 14)),
            }
        }
    }
}
