//! The admin port's services: `IngestService` takes reports of server time, and `AdminService` takes commands.

use std::ops::Bound;
use std::sync::Arc;

use futures_util::stream::{self, BoxStream, StreamExt};
use tonic::{Request, Response, Status};
use tracing::info;

use super::auth::{Authorized, authorize};
use super::overview;
use super::requests::{self, invalid};
use crate::clock::{Span, TimeScale, UnixTime, stable_hash_text};
use crate::config::{MAX_NAME_CHARS, Role, check_world_name};
use crate::daemon::{Daemon, Refusal};
use crate::format::write_span;
use crate::proto::servers::admin_service_server::AdminService;
use crate::proto::servers::ingest_service_server::IngestService;
use crate::proto::*;
use crate::state::{
    self, Action, Attribution, Command, Creation, Effect, Goal, HoldOrder, Instruction, Order, Rejection, Report,
    WeatherCommand, read_hold_id, write_hold_id,
};

const DEFAULT_HISTORY_COUNT: usize = 50;
const DEFAULT_PAGE_SIZE: usize = 100;
const MAX_REQUEST_ID_CHARS: usize = 64;
const MAX_REASON_CHARS: usize = 256;
const MAX_TRANSITION: Span = Span::DAY;
const MAX_ADVANCE: Span = Span::days(1_000_000);
const MAX_HOLD: Span = Span::days(366);
const MAX_SET_WEATHER: Span = Span::days(366);
const MAX_LIFETIME: Span = Span::days(36_500);
const DEFAULT_HOLD_TRANSITION: Span = Span::seconds(10);
const BACKUP_PIECE_BYTES: usize = 256 * 1024;

#[derive(Clone)]
pub struct AdminApi(pub Arc<Daemon>);

#[tonic::async_trait]
impl IngestService for AdminApi {
    async fn report_server_time(
        &self,
        request: Request<ReportServerTimeRequest>,
    ) -> Result<Response<ReportServerTimeResponse>, Status> {
        let role = if request.get_ref().force { Role::Admin } else { Role::Ingest };
        let access = authorize(&self.0, &request, role)?;
        access.require_all_worlds()?;
        let report = read_report(request.get_ref());
        let report = report.inspect_err(|status| self.0.log_refused_report(&access.caller, status.message()))?;
        let mut response = ReportServerTimeResponse::default();
        for effect in self.0.report(access.caller, report).await? {
            if let Effect::Reported { outcome, host_offset } = effect {
                response.set_outcome(match outcome {
                    state::Outcome::Stepped => Outcome::Stepped,
                    state::Outcome::Adjusted => Outcome::Adjusted,
                    state::Outcome::Held => Outcome::Held,
                });
                response.host_offset = Some(host_offset.into());
            }
        }
        Ok(response.into())
    }
}

fn read_report(request: &ReportServerTimeRequest) -> Result<Report, Status> {
    let refuse = |why| Err(Status::invalid_argument(why));
    let report = match (request.server_time, request.packet.as_slice(), request.timezone_bias_minutes) {
        (Some(time), [], bias) => Report::new(requests::timestamp("server_time", time)?, bias),
        (Some(_), _, _) => return refuse("both server_time and packet are set: want one of them"),
        (None, [], _) => return refuse("neither server_time nor packet is set: want one of them"),
        (None, _, Some(_)) => return refuse("timezone_bias_minutes is set beside packet, which has a bias of its own"),
        (None, packet, None) => Report::from_packet(packet),
    };
    let report = report.map_err(|why| Status::invalid_argument(why.to_string()))?;
    Ok(Report { force: request.force, ..report })
}

#[tonic::async_trait]
impl AdminService for AdminApi {
    async fn set_time_of_day(
        &self,
        request: Request<SetTimeOfDayRequest>,
    ) -> Result<Response<SetTimeOfDayResponse>, Status> {
        let clock = self.command(request).await?.clock;
        Ok(SetTimeOfDayResponse { clock }.into())
    }

    async fn advance(&self, request: Request<AdvanceRequest>) -> Result<Response<AdvanceResponse>, Status> {
        let clock = self.command(request).await?.clock;
        Ok(AdvanceResponse { clock }.into())
    }

    async fn pause(&self, request: Request<PauseRequest>) -> Result<Response<PauseResponse>, Status> {
        let clock = self.command(request).await?.clock;
        Ok(PauseResponse { clock }.into())
    }

    async fn resume(&self, request: Request<ResumeRequest>) -> Result<Response<ResumeResponse>, Status> {
        let clock = self.command(request).await?.clock;
        Ok(ResumeResponse { clock }.into())
    }

    async fn set_time_scale(
        &self,
        request: Request<SetTimeScaleRequest>,
    ) -> Result<Response<SetTimeScaleResponse>, Status> {
        let clock = self.command(request).await?.clock;
        Ok(SetTimeScaleResponse { clock }.into())
    }

    async fn reset_world(&self, request: Request<ResetWorldRequest>) -> Result<Response<ResetWorldResponse>, Status> {
        let CarriedOut { clock, moved, date_moved_days, .. } = self.command(request).await?;
        Ok(ResetWorldResponse { clock, moved, date_moved_days }.into())
    }

    async fn hold(&self, request: Request<HoldRequest>) -> Result<Response<HoldResponse>, Status> {
        let CarriedOut { command, clock, .. } = self.command(request).await?;
        let hold_id =
            if let Instruction::Time(Command::Hold(order)) = command { write_hold_id(order.id) } else { String::new() };
        Ok(HoldResponse { clock, hold_id }.into())
    }

    async fn cancel_hold(&self, request: Request<CancelHoldRequest>) -> Result<Response<CancelHoldResponse>, Status> {
        let clock = self.command(request).await?.clock;
        Ok(CancelHoldResponse { clock }.into())
    }

    async fn set_weather(&self, request: Request<SetWeatherRequest>) -> Result<Response<SetWeatherResponse>, Status> {
        let clock = self.command(request).await?.clock;
        Ok(SetWeatherResponse { clock }.into())
    }

    async fn preview(&self, request: Request<PreviewRequest>) -> Result<Response<PreviewResponse>, Status> {
        let access = authorize(&self.0, &request, Role::Admin)?;
        let PreviewRequest { locales, command } = request.get_ref();
        let order = read_order(previewed(command.as_ref())?, &access)?;
        let now = self.0.snapshots.now_in(&order.world);
        access.require_known_world(&order.world, &now)?;
        Ok(overview::preview(now, order, &requests::locales(locales)?).await?.into())
    }

    async fn get_world(&self, request: Request<GetWorldRequest>) -> Result<Response<GetWorldResponse>, Status> {
        let access = authorize(&self.0, &request, Role::Admin)?;
        let (world, locales) = (requests::world(&request.get_ref().world), &request.get_ref().locales);
        let now = self.0.snapshots.now_in(world);
        access.require_known_world(world, &now)?;
        Ok(overview::world(now, world, &requests::locales(locales)?).await?.into())
    }

    async fn create_world(
        &self,
        request: Request<CreateWorldRequest>,
    ) -> Result<Response<CreateWorldResponse>, Status> {
        let clock = self.command(request).await?.clock;
        Ok(CreateWorldResponse { clock }.into())
    }

    async fn delete_world(
        &self,
        request: Request<DeleteWorldRequest>,
    ) -> Result<Response<DeleteWorldResponse>, Status> {
        self.command(request).await?;
        Ok(DeleteWorldResponse {}.into())
    }

    async fn list_created_worlds(
        &self,
        request: Request<ListCreatedWorldsRequest>,
    ) -> Result<Response<ListCreatedWorldsResponse>, Status> {
        let access = authorize(&self.0, &request, Role::Admin)?;
        let ListCreatedWorldsRequest { prefix, page_size, page_token } = request.get_ref();
        let page_size = requests::count("page_size", *page_size, DEFAULT_PAGE_SIZE)?;
        // A token's `worlds` spell a prefix with a star, and no name has one.
        let prefix = prefix.trim_end_matches('*');
        // A token is the last name of its page, so worlds that come and go make no page skip or repeat others.
        let from = if **page_token >= *prefix { Bound::Excluded(&**page_token) } else { Bound::Included(prefix) };
        let state = &self.0.snapshots.now().snapshot.state;
        let with_prefix = state.created_worlds(from).take_while(|(name, _)| name.starts_with(prefix));
        let mut visible = with_prefix.filter(|(name, _)| access.may_see(name));
        let page =
            visible.by_ref().take(page_size).map(|(name, created)| overview::created_world(name, created, state));
        let worlds = Vec::from_iter(page);
        let next_page_token = visible.next().and(worlds.last()).map(|last| last.name.clone()).unwrap_or_default();
        Ok(ListCreatedWorldsResponse { worlds, next_page_token }.into())
    }

    async fn list_history(
        &self,
        request: Request<ListHistoryRequest>,
    ) -> Result<Response<ListHistoryResponse>, Status> {
        let access = authorize(&self.0, &request, Role::Admin)?;
        let ListHistoryRequest { world, count } = request.get_ref();
        let count = requests::count("count", *count, DEFAULT_HISTORY_COUNT)?;
        let state = &self.0.snapshots.now().snapshot.state;
        let worlds = if world.is_empty() {
            state.world_names().filter(|world| access.may_see(world)).collect()
        } else {
            access.require_world(world)?;
            // A world that has ended still tells how.
            if !state.records.get(&**world).is_some_and(|record| record.has_ended()) {
                access.require_known_world(world, &self.0.snapshots.now())?;
            }
            vec![world.as_str()]
        };
        let entries = state.history(&worlds, count).into_iter().map(history_entry).collect();
        Ok(ListHistoryResponse { entries }.into())
    }

    async fn reset_sync(&self, request: Request<ResetSyncRequest>) -> Result<Response<ResetSyncResponse>, Status> {
        let access = authorize(&self.0, &request, Role::Admin)?;
        access.require_all_worlds()?;
        self.0.command(state::Request { caller: access.caller, action: Action::ResetSync }).await?;
        Ok(ResetSyncResponse {}.into())
    }

    async fn reload(&self, request: Request<ReloadRequest>) -> Result<Response<ReloadResponse>, Status> {
        let access = authorize(&self.0, &request, Role::Admin)?;
        access.require_all_worlds()?;
        info!(caller = access.caller.name, address = access.caller.address, command = "reload", "command received");
        Ok(self.0.reload().await?.into())
    }

    type BackupStream = BoxStream<'static, Result<BackupResponse, Status>>;

    async fn backup(&self, request: Request<BackupRequest>) -> Result<Response<Self::BackupStream>, Status> {
        let access = authorize(&self.0, &request, Role::Admin)?;
        access.require_all_worlds()?;
        info!(caller = access.caller.name, address = access.caller.address, command = "backup", "command received");
        let file = self.0.backup().await.map_err(|error| Status::internal(format!("{error:#}")))?;
        let pieces = file.chunks(BACKUP_PIECE_BYTES).map(|piece| Ok(BackupResponse { data: piece.to_vec() }));
        Ok(stream::iter(Vec::from_iter(pieces)).boxed().into())
    }

    async fn get_status(&self, request: Request<GetStatusRequest>) -> Result<Response<GetStatusResponse>, Status> {
        let access = authorize(&self.0, &request, Role::Admin)?;
        Ok(access.visible_part_of(self.0.status()).into())
    }
}

fn history_entry((world, entry): (&str, state::HistoryEntry)) -> HistoryEntry {
    let Attribution { caller, request_id, reason } = entry.attribution;
    HistoryEntry {
        server_time: Some(entry.server_time.into()),
        caller,
        world: world.to_owned(),
        command: entry.command,
        reason,
        request_id,
        game_time_before: entry.game_times.map(|[before, _]| before.into()),
        game_time_after: entry.game_times.map(|[_, after]| after.into()),
    }
}

/// What a response may tell of a command.
struct CarriedOut {
    command: Instruction,
    /// The world's clock after it.
    clock: Option<Clock>,
    moved: Option<Duration>,
    date_moved_days: i64,
}

impl AdminApi {
    async fn command(&self, request: Request<impl CommandRequest>) -> Result<CarriedOut, Status> {
        let access = authorize(&self.0, &request, Role::Admin)?;
        let order = read_order(request.get_ref(), &access)?;
        let (world, command) = (order.world.clone(), order.command.clone());
        let request = state::Request { caller: access.caller.clone(), action: Action::Command(order) };
        let effects = self.0.command(request).await.map_err(|refusal| access.visible_part_of_refusal(refusal))?;
        let (mut moved, mut date_moved_days) = (None, 0);
        for effect in effects {
            match effect {
                Effect::Moved(span) => moved = Some(span.into()),
                Effect::DateMoved(days) => date_moved_days = days,
                _ => {}
            }
        }
        let clock = (command != Instruction::Delete).then(|| self.0.snapshots.now_in(&world).clock(&world));
        Ok(CarriedOut {
            command,
            clock: clock.transpose().map_err(|refusal| access.visible_part_of_refusal(refusal))?,
            moved,
            date_moved_days,
        })
    }
}

fn read_order(request: &dyn CommandRequest, access: &Authorized) -> Result<Order, Status> {
    let CommonFields { world, end_hold, request_id, reason } = request.common_fields();
    let command = request.command()?;
    access.require_world(world)?;
    Ok(Order {
        world: world.to_owned(),
        request_id: short_text("request_id", request_id, MAX_REQUEST_ID_CHARS)?,
        reason: short_text("reason", reason, MAX_REASON_CHARS)?,
        command,
        end_hold,
    })
}

/// A request that is a command to one world.
trait CommandRequest {
    fn common_fields(&self) -> CommonFields<'_>;

    fn command(&self) -> Result<Instruction, Status>;
}

/// The fields that commands share.
struct CommonFields<'a> {
    world: &'a str,
    end_hold: bool,
    request_id: &'a str,
    reason: &'a str,
}

macro_rules! command_requests {
    ($($request:ty $(, $end_hold:ident)? => $read:expr),* $(,)?) => {$(
        impl CommandRequest for $request {
            fn common_fields(&self) -> CommonFields<'_> {
                let Self { world, request_id, reason, .. } = self;
                CommonFields { world: requests::world(world), end_hold: false $(|| self.$end_hold)?, request_id, reason }
            }

            fn command(&self) -> Result<Instruction, Status> {
                $read(self).map(Instruction::from)
            }
        }
    )*};
}

command_requests! {
    SetTimeOfDayRequest, end_hold => read_set,
    AdvanceRequest, end_hold => read_advance,
    PauseRequest, end_hold => |_| Ok(Command::Pause),
    ResumeRequest => |_| Ok(Command::Resume),
    SetTimeScaleRequest, end_hold => read_speed,
    ResetWorldRequest, end_hold => read_reset,
    HoldRequest => read_hold,
    CancelHoldRequest => read_cancel,
    SetWeatherRequest => read_weather,
    CreateWorldRequest => read_creation,
    DeleteWorldRequest => |request: &DeleteWorldRequest| world_name(&request.world).map(|()| Instruction::Delete),
}

fn previewed(command: Option<&preview_request::Command>) -> Result<&dyn CommandRequest, Status> {
    use preview_request::Command::*;
    Ok(match command.ok_or_else(|| invalid("command", "not set", "want the request of one"))? {
        SetTimeOfDay(request) => request,
        Advance(request) => request,
        Pause(request) => request,
        Resume(request) => request,
        SetTimeScale(request) => request,
        ResetWorld(request) => request,
        Hold(request) => request,
        CancelHold(request) => request,
        SetWeather(request) => request,
    })
}

fn read_set(request: &SetTimeOfDayRequest) -> Result<Command, Status> {
    let goal = goal(request.period, request.hour, request.minute)?;
    Ok(Command::Set { goal, transition: transition(request.transition)? })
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
    let transition = transition(request.transition)?;
    Ok(if request.to_formula { Command::ResetToFormula { transition } } else { Command::Reset { transition } })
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
    let goal = goal(request.period, request.hour, request.minute)?;
    Ok(Command::Hold(HoldOrder {
        id,
        goal,
        start: start.transpose()?,
        duration,
        transition,
        rejoins: !request.no_rejoin,
    }))
}

fn read_cancel(request: &CancelHoldRequest) -> Result<Command, Status> {
    let id = read_hold_id(&request.hold_id).map_err(|unknown| Refusal::from(Rejection::from(unknown)))?;
    Ok(Command::CancelHold(id))
}

fn read_weather(request: &SetWeatherRequest) -> Result<WeatherCommand, Status> {
    let name =
        |field, text: &str| requests::given(text).map(|text| short_text(field, text, MAX_NAME_CHARS)).transpose();
    let (region, kind) = (name("region", &request.region)?, name("kind", &request.kind)?);
    let duration = request.duration.filter(|_| kind.is_some()).map_or(Span::ZERO, Span::from);
    if kind.is_some() && !(Span(1)..=MAX_SET_WEATHER).contains(&duration) {
        return Err(invalid("duration", write_span(duration), "want more than 0, and at most 366 days"));
    }
    Ok(WeatherCommand { region, kind, duration })
}

fn read_creation(request: &CreateWorldRequest) -> Result<Instruction, Status> {
    world_name(&request.world)?;
    let lifetime = request.lifetime.map(Span::from);
    if let Some(lifetime) = lifetime.filter(|lifetime| !(Span::SECOND..=MAX_LIFETIME).contains(lifetime)) {
        return Err(invalid(
            "lifetime",
            write_span(lifetime),
            "want 1 s to 36,500 days, or none for a world that stays",
        ));
    }
    Ok(Instruction::Create(Creation {
        like: short_text("like", requests::world(&request.like), MAX_NAME_CHARS)?,
        start: request.start.map(|start| requests::time_of_day(start.hour, start.minute)).transpose()?,
        paused: request.paused,
        lifetime,
    }))
}

fn world_name(name: &str) -> Result<(), Status> {
    check_world_name(name).map_err(|wanted| invalid("world", format_args!("{:?}", format!("{name:.80}")), wanted))
}

fn goal(period: i32, hour: i32, minute: i32) -> Result<Goal, Status> {
    match (requests::period(period)?, hour, minute) {
        (None, ..) => requests::time_of_day(hour, minute).map(Goal::Time),
        (Some(period), -1 | 0, 0) => Ok(Goal::Period(period)),
        (Some(_), ..) => Err(Status::invalid_argument("both period and a time of day are set: want one of them")),
    }
}

fn transition(given: Option<Duration>) -> Result<Span, Status> {
    let transition = given.map_or(Span::ZERO, Span::from);
    if !(Span::ZERO..=MAX_TRANSITION).contains(&transition) {
        return Err(invalid("transition", transition, "want 0 s to 24 hours"));
    }
    Ok(transition)
}

fn short_text(field: &str, text: &str, limit: usize) -> Result<String, Status> {
    let length = text.chars().count();
    if length > limit {
        return Err(invalid(field, format_args!("{length} characters long"), format_args!("want at most {limit}")));
    }
    Ok(text.to_owned())
}
