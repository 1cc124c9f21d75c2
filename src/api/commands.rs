//! Validation of the commands to a world.

use tonic::Status;

use super::requests::{self, invalid};
use crate::clock::{Span, TimeOfDay, TimeScale, UnixTime, stable_hash_text};
use crate::daemon::Refusal;
use crate::format::write_span;
use crate::proto::*;
use crate::state::{Command, HoldOrder, Rejection, read_hold_id};

const MAX_REQUEST_ID_CHARS: usize = 64;
const MAX_REASON_CHARS: usize = 256;
const MAX_TRANSITION: Span = Span::DAY;
const MAX_ADVANCE: Span = Span::days(1_000_000);
const MAX_HOLD: Span = Span::days(366);
const DEFAULT_HOLD_TRANSITION: Span = Span::seconds(10);

/// The fields that every command has.
pub struct CommonFields {
    pub world: String,
    pub request_id: String,
    pub reason: String,
}

impl CommonFields {
    pub fn check_lengths(&self) -> Result<(), Status> {
        check_length("request_id", &self.request_id, MAX_REQUEST_ID_CHARS)?;
        check_length("reason", &self.reason, MAX_REASON_CHARS)
    }
}

pub trait CommandRequest {
    fn common_fields(&self) -> CommonFields;

    fn command(&self) -> Result<Command, Status>;
}

macro_rules! command_requests {
    ($($request:ty => $read:expr),* $(,)?) => {$(
        impl CommandRequest for $request {
            fn common_fields(&self) -> CommonFields {
                let world = requests::world(self.world.clone());
                CommonFields { world, request_id: self.request_id.clone(), reason: self.reason.clone() }
            }

            fn command(&self) -> Result<Command, Status> {
                $read(self)
            }
        }
    )*};
}

command_requests! {
    SetTimeOfDayRequest => read_set,
    AdvanceRequest => read_advance,
    PauseRequest => |_| Ok(Command::Pause),
    ResumeRequest => |_| Ok(Command::Resume),
    SetTimeScaleRequest => read_speed,
    ResetWorldRequest => read_reset,
    HoldRequest => read_hold,
    CancelHoldRequest => read_cancel,
}

fn read_set(request: &SetTimeOfDayRequest) -> Result<Command, Status> {
    let &SetTimeOfDayRequest { hour, minute, .. } = request;
    let transition = transition(request.transition)?;
    match (requests::period(request.period)?, hour, minute) {
        (None, ..) => Ok(Command::Set { time: time_of_day(hour, minute)?, transition }),
        (Some(period), -1 | 0, 0) => Ok(Command::SetPeriod { period, transition }),
        (Some(_), ..) => Err(Status::invalid_argument("both period and a time of day are set: want one of them")),
    }
}

fn read_advance(request: &AdvanceRequest) -> Result<Command, Status> {
    let by = Span::from(request.by.ok_or_else(|| invalid("by", "not set", "want a game time"))?);
    if by.abs() > MAX_ADVANCE {
        return Err(invalid("by", "too far", format_args!("want at most {} either way", write_span(MAX_ADVANCE))));
    }
    Ok(Command::Advance { by, transition: transition(request.transition)? })
}

fn read_speed(&SetTimeScaleRequest { time_scale, .. }: &SetTimeScaleRequest) -> Result<Command, Status> {
    match TimeScale::new(time_scale) {
        Ok(scale) => Ok(Command::Speed(scale)),
        Err(why) => Err(invalid("time_scale", format!("{time_scale:?}"), format!("{why}; to stop time, pause"))),
    }
}

fn read_reset(request: &ResetWorldRequest) -> Result<Command, Status> {
    Ok(Command::Reset { transition: transition(request.transition)? })
}

fn read_hold(request: &HoldRequest) -> Result<Command, Status> {
    let transition = match request.transition.map_or(DEFAULT_HOLD_TRANSITION, Span::from) {
        given if (Span::SECOND..=MAX_TRANSITION).contains(&given) => given,
        given => return Err(invalid("transition", given, "want 1 s to 24 hours")),
    };
    let duration = request.duration.map_or(Span::ZERO, Span::from);
    if !(transition..=MAX_HOLD).contains(&duration) {
        let wanted = format!("want at least the transition of {}, and at most 366 days", write_span(transition));
        return Err(invalid("duration", write_span(duration), wanted));
    }
    let start = request.start_time.map(|start| requests::server_time("start_time", Some(start), UnixTime(0)));
    // A repeat must get the same id, on any replica.
    let id = if request.request_id.is_empty() { fastrand::u64(..) } else { stable_hash_text(&request.request_id) };
    let time = time_of_day(request.hour, request.minute)?;
    Ok(Command::Hold(HoldOrder { id, time, start: start.transpose()?, duration, transition }))
}

fn read_cancel(request: &CancelHoldRequest) -> Result<Command, Status> {
    let id = read_hold_id(&request.hold_id).map_err(|unknown| Refusal::from(Rejection::from(unknown)))?;
    Ok(Command::CancelHold(id))
}

fn time_of_day(hour: i32, minute: i32) -> Result<TimeOfDay, Status> {
    let out_of_range = || invalid("hour:minute", format_args!("{hour}:{minute:02}"), "want 0:00 to 23:59");
    TimeOfDay::new(hour, minute).ok_or_else(out_of_range)
}

fn transition(given: Option<Duration>) -> Result<Span, Status> {
    let transition = given.map_or(Span::ZERO, Span::from);
    if !(Span::ZERO..=MAX_TRANSITION).contains(&transition) {
        return Err(invalid("transition", transition, "want 0 s to 24 hours"));
    }
    Ok(transition)
}

fn check_length(field: &str, text: &str, limit: usize) -> Result<(), Status> {
    match text.chars().count() {
        length if length > limit => {
            Err(invalid(field, format_args!("{length} characters long"), format_args!("want at most {limit}")))
        }
        _ => Ok(()),
    }
}
