//! The commands that move a world's time. Each is sent with a request id, so that it can be repeated and acts once.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use anyhow::bail;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand};
use tokio::time::{Instant, sleep};
use tonic::{Request, Response, Status};

use super::output::{self, print_diagnostic, print_reply};
use super::parse_timestamp;
use super::remote::{AdminArgs, AdminClient};
use crate::clock::{DEFAULT_WORLD, Period, Span, TimeOfDay};
use crate::config::{parse_rate, parse_span, parse_time_of_day};
use crate::format::write_short_span;
use crate::proto::{
    self, AdvanceRequest, CancelHoldRequest, Clock, HoldRequest, PauseRequest, ResetSyncRequest, ResetWorldRequest,
    ResumeRequest, SetTimeOfDayRequest, SetTimeScaleRequest, Timestamp,
};

/// No try starts later than this after the first.
const RETRY_FOR: Duration = Duration::from_secs(5);
const RETRY_PAUSE: Duration = Duration::from_millis(500);

#[derive(Subcommand)]
pub enum WorldCommand {
    /// Move forward to the next such time of day, or to the next beginning of a period that the world is not in
    Set(SetArgs),
    /// Move forward or back by some game time
    Advance(AdvanceArgs),
    /// Stop a world's time
    Pause(SteerArgs),
    /// Let a paused world's time run on
    Resume(TargetArgs),
    /// Run on from the current game time at another rate
    Speed(SpeedArgs),
    /// Return to the usual rate and time of day. In a world that counts days, the date never goes back
    Reset(ResetArgs),
    /// Keep a world at one time of day or in one period for a while, now or later, and print the hold's id
    #[command(
        override_usage = "shichen hold [OPTIONS] <TIME> --for <DURATION>\n       shichen hold [OPTIONS] --cancel <ID>"
    )]
    Hold(HoldArgs),
}

pub async fn run(command: WorldCommand) -> anyhow::Result<()> {
    match command {
        WorldCommand::Set(args) => set(args).await,
        WorldCommand::Advance(args) => advance(args).await,
        WorldCommand::Pause(args) => pause(args).await,
        WorldCommand::Resume(target) => resume(target).await,
        WorldCommand::Speed(args) => speed(args).await,
        WorldCommand::Reset(ResetArgs { sync: true, steer, .. }) => reset_sync(&steer.target.order.admin).await,
        WorldCommand::Reset(args) => reset(args).await,
        WorldCommand::Hold(HoldArgs { cancel: Some(hold_id), target, .. }) => cancel_hold(hold_id, target).await,
        WorldCommand::Hold(args) => hold(args).await,
    }
}

#[derive(Args)]
pub struct SetArgs {
    /// Such as 18:30 or 6pm; or morning, day, dusk or night
    #[arg(value_name = "TIME", allow_hyphen_values = true, value_parser = parse_goal)]
    goal: Goal,
    /// Get there by running fast for this long, such as 10s
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    over: Option<Span>,
    #[command(flatten)]
    steer: SteerArgs,
}

async fn set(SetArgs { goal, over, steer: SteerArgs { end_hold, target } }: SetArgs) -> anyhow::Result<()> {
    let (hour, minute, period) = goal.fields();
    let transition = over.map(Into::into);
    let (world, request_id, reason) = target.common_fields();
    let request = SetTimeOfDayRequest { world, hour, minute, period, transition, request_id, reason, end_hold };
    target.order.print_clock(target.order.deliver(AdminClient::set_time_of_day, request).await?.clock)
}

#[derive(Args)]
pub struct AdvanceArgs {
    /// Game time, such as 8h or -1d
    #[arg(value_name = "GAME_TIME", allow_hyphen_values = true, value_parser = parse_span)]
    by: Span,
    /// Get there by running fast for this long, such as 10s. Backwards is always a jump
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    over: Option<Span>,
    #[command(flatten)]
    steer: SteerArgs,
}

async fn advance(AdvanceArgs { by, over, steer: SteerArgs { end_hold, target } }: AdvanceArgs) -> anyhow::Result<()> {
    let (world, request_id, reason) = target.common_fields();
    let transition = over.map(Into::into);
    let request = AdvanceRequest { world, by: Some(by.into()), transition, request_id, reason, end_hold };
    let response = target.order.deliver(AdminClient::advance, request).await?;
    note_jump_back(by, over);
    target.order.print_clock(response.clock)
}

fn note_jump_back(moved: Span, over: Option<Span>) {
    if moved < Span::ZERO && over.is_some_and(|over| over > Span::ZERO) {
        print_diagnostic("note", "time cannot run backwards, so this was a jump in spite of --over");
    }
}

async fn pause(SteerArgs { end_hold, target }: SteerArgs) -> anyhow::Result<()> {
    let (world, request_id, reason) = target.common_fields();
    let request = PauseRequest { world, request_id, reason, end_hold };
    target.order.print_clock(target.order.deliver(AdminClient::pause, request).await?.clock)
}

async fn resume(target: TargetArgs) -> anyhow::Result<()> {
    let (world, request_id, reason) = target.common_fields();
    let request = ResumeRequest { world, request_id, reason };
    target.order.print_clock(target.order.deliver(AdminClient::resume, request).await?.clock)
}

#[derive(Args)]
pub struct SpeedArgs {
    /// Game seconds per real second, 0.001 to 10000, such as 12 or 144/7
    #[arg(value_name = "N", allow_negative_numbers = true, value_parser = parse_rate)]
    time_scale: f64,
    #[command(flatten)]
    steer: SteerArgs,
}

async fn speed(SpeedArgs { time_scale, steer: SteerArgs { end_hold, target } }: SpeedArgs) -> anyhow::Result<()> {
    let (world, request_id, reason) = target.common_fields();
    let request = SetTimeScaleRequest { world, time_scale, request_id, reason, end_hold };
    target.order.print_clock(target.order.deliver(AdminClient::set_time_scale, request).await?.clock)
}

#[derive(Args)]
pub struct ResetArgs {
    /// Get there by running fast for this long, such as 10s
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    over: Option<Span>,
    /// Go to the config's bare formula and its date, however far back that is, and print how far the world moved
    #[arg(long)]
    to_formula: bool,
    /// Instead, forget the reported time and bias
    #[arg(long, conflicts_with_all = ["world", "over", "to_formula", "end_hold", "reason", "request_id"])]
    sync: bool,
    #[command(flatten)]
    steer: SteerArgs,
}

async fn reset(ResetArgs { over, to_formula, steer, .. }: ResetArgs) -> anyhow::Result<()> {
    let SteerArgs { end_hold, target } = steer;
    let (world, request_id, reason) = target.common_fields();
    let transition = over.map(Into::into);
    let request = ResetWorldRequest { world, transition, request_id, reason, end_hold, to_formula };
    let response = target.order.deliver(AdminClient::reset_world, request).await?;
    if !to_formula {
        return target.order.print_clock(response.clock);
    }
    let moved = Span::from(response.moved.unwrap_or_default());
    note_jump_back(moved, over);
    let way = |is_back| if is_back { "back" } else { "forward" };
    let mut movement = format!("moved {} by {} of game time", way(moved < Span::ZERO), write_short_span(moved.abs()));
    let days = response.date_moved_days;
    if days != 0 {
        movement += &format!(", and the date {} by {}d besides", way(days < 0), days.unsigned_abs());
    }
    let clock = output::describe_clock(&response.clock.clone().unwrap_or_default());
    print_reply(&response, target.order.admin.remote.json, || [clock, movement])
}

async fn reset_sync(admin: &AdminArgs) -> anyhow::Result<()> {
    let response = admin.connect().await?.call(AdminClient::reset_sync, ResetSyncRequest {}).await?;
    print_reply(&response, admin.remote.json, || ["the host's clock stands in until the next report"])
}

#[derive(Args)]
pub struct HoldArgs {
    /// The time of day to stand at, such as 00:00; or morning, day, dusk or night. A world in that period stops where it is
    #[arg(value_name = "TIME", allow_hyphen_values = true, value_parser = parse_goal)]
    #[arg(required_unless_present = "cancel")]
    goal: Option<Goal>,
    /// The server time to start at: RFC 3339, or Unix seconds [default: now]
    #[arg(long, value_name = "TIME", value_parser = parse_timestamp)]
    from: Option<Timestamp>,
    /// The real time from the start until the world runs on, such as 2h
    #[arg(long = "for", value_name = "DURATION", value_parser = parse_span, required_unless_present = "cancel")]
    duration: Option<Span>,
    /// The real time in which it gets there, and in which it catches up afterwards [default: 10s]
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    over: Option<Span>,
    /// Afterwards, run on from where the world stood, and do not catch up
    #[arg(long)]
    no_rejoin: bool,
    /// Instead, drop this hold, or end it now. `status` lists the ids
    #[arg(long, value_name = "ID", conflicts_with_all = ["goal", "from", "duration", "over", "no_rejoin"])]
    cancel: Option<String>,
    #[command(flatten)]
    target: TargetArgs,
}

/// Prints the hold's id alone, so that a script can keep it.
async fn hold(HoldArgs { goal, from, duration, over, no_rejoin, target, .. }: HoldArgs) -> anyhow::Result<()> {
    let Some(goal) = goal else { bail!("want a time of day to hold, or --cancel") };
    let (hour, minute, period) = goal.fields();
    let (world, request_id, reason) = target.common_fields();
    let request = HoldRequest {
        world,
        hour,
        minute,
        period,
        start_time: from,
        duration: duration.map(Into::into),
        transition: over.map(Into::into),
        no_rejoin,
        request_id,
        reason,
    };
    let response = target.order.deliver(AdminClient::hold, request).await?;
    // A held world stands still too, but its clock knows when that ends.
    if response.clock.as_ref().is_some_and(|clock| clock.next_change_time.is_none()) {
        print_diagnostic("note", "this world is paused; a hold is skipped if it starts during a pause");
    }
    print_reply(&response, target.order.admin.remote.json, || [&response.hold_id])
}

async fn cancel_hold(hold_id: String, target: TargetArgs) -> anyhow::Result<()> {
    let (world, request_id, reason) = target.common_fields();
    let request = CancelHoldRequest { world, hold_id, request_id, reason };
    target.order.print_clock(target.order.deliver(AdminClient::cancel_hold, request).await?.clock)
}

/// The arguments of the commands that a hold refuses.
#[derive(Args)]
pub struct SteerArgs {
    /// End a hold that is under way, which would otherwise refuse this command
    #[arg(long)]
    end_hold: bool,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(Args)]
pub struct TargetArgs {
    /// The world to control
    // A script's unset variable must not send its command to the default world.
    #[arg(long, short, default_value = DEFAULT_WORLD, value_parser = NonEmptyStringValueParser::new())]
    pub world: String,
    #[command(flatten)]
    pub order: OrderArgs,
}

impl TargetArgs {
    /// The world, the request id and the reason, which the request of every command has.
    pub fn common_fields(&self) -> (String, String, String) {
        self.order.fields_for(self.world.clone())
    }
}

/// The arguments that every command has, apart from its world.
#[derive(Args)]
pub struct OrderArgs {
    /// Why, for the history: up to 256 characters
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Up to 64 characters. A command with an id that is in the world's history does nothing [default: a random one]
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    #[arg(default_value_t = random_request_id(), hide_default_value = true)]
    request_id: String,
    #[command(flatten)]
    pub admin: AdminArgs,
}

impl OrderArgs {
    /// The world, the request id and the reason.
    pub fn fields_for(&self, world: String) -> (String, String, String) {
        (world, self.request_id.clone(), self.reason.clone().unwrap_or_default())
    }

    /// Sends a request that carries this request id, and repeats it for a while if no answer comes.
    pub async fn deliver<M: Clone, R>(
        &self,
        method: impl AsyncFn(&mut AdminClient, Request<M>) -> Result<Response<R>, Status>,
        request: M,
    ) -> anyhow::Result<R> {
        let id = &self.request_id;
        let last_start = Instant::now() + RETRY_FOR;
        // If no daemon is there at all, the address is probably wrong, and the user should hear that at once.
        let mut connected = Ok(self.admin.connect().await?);
        let mut may_have_acted = false;
        let mut has_warned = false;
        loop {
            let (error, is_transient) = match connected {
                Err(error) => (error, true),
                Ok(daemon) => match daemon.call(&method, request.clone()).await {
                    Ok(response) => return Ok(response),
                    Err(error) => {
                        may_have_acted |= error.may_have_acted();
                        let is_transient = error.is_transient();
                        (anyhow::Error::from(error), is_transient)
                    }
                },
            };
            if !is_transient || Instant::now() + RETRY_PAUSE >= last_start {
                if may_have_acted {
                    bail!("{error:#}. The command may have taken effect: to repeat it safely, add --request-id {id}");
                }
                return Err(error);
            }
            if !has_warned {
                print_diagnostic("warning", format_args!("{error:#}; trying again as request {id}"));
                has_warned = true;
            }
            sleep(RETRY_PAUSE).await;
            connected = self.admin.connect().await;
        }
    }

    pub fn print_clock(&self, clock: Option<Clock>) -> anyhow::Result<()> {
        output::print_clock(&clock.unwrap_or_default(), self.admin.remote.json)
    }
}

/// The hasher's keys come from the operating system, so commands that start together still differ.
fn random_request_id() -> String {
    format!("{:016x}", RandomState::new().hash_one(()))
}

/// Where `set` or `hold` takes a world.
#[derive(Clone, Copy)]
enum Goal {
    Time(TimeOfDay),
    Period(Period),
}

impl Goal {
    /// A request's hour, minute and period.
    fn fields(self) -> (i32, i32, i32) {
        match self {
            Self::Time(time) => (time.hour().into(), time.minute().into(), proto::Period::Unspecified.into()),
            Self::Period(period) => (0, 0, proto::Period::from(period).into()),
        }
    }
}

fn parse_goal(text: &str) -> Result<Goal, String> {
    if let Ok(period) = text.parse() {
        return Ok(Goal::Period(period));
    }
    parse_time_of_day(text).map(Goal::Time).map_err(|why| why + hint(text))
}

/// Points someone who has typed a length of time, as in `set +2h` or `set 90m`, to `advance`.
///
/// The arguments allow a leading hyphen only so that `-30m` gets here, and is not taken for options.
fn hint(refused: &str) -> &'static str {
    let magnitude = refused.trim().strip_prefix(['+', '-', '−', '–']);
    let has_sign = magnitude.is_some_and(|rest| rest.trim_start().starts_with(char::is_numeric));
    // A span can also be written as `03:30:15`, but without a unit that was meant as a time of day.
    let has_unit = refused.contains(char::is_alphabetic) && parse_span(refused).is_ok();
    if has_sign || has_unit {
        ". To move the clock by a length of time, use `shichen advance`"
    } else {
        "; or morning, day, dusk or night"
    }
}
