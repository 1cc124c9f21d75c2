//! `AdminService`.

use std::sync::Arc;

use tonic::{Request, Response, Status};
use tracing::info;

use super::auth::authorize;
use crate::api::requests::{self, invalid};
use crate::clock::{Span, TimeOfDay, TimeScale};
use crate::daemon::{Daemon, Role, Submission};
use crate::proto::servers::admin_service_server::AdminService;
use crate::proto::*;
use crate::state::{self, Command};

const MAX_TRANSITION: Span = Span::DAY;

pub struct AdminApi(pub Arc<Daemon>);

impl AdminApi {
    /// Carries out the command that `read` finds in the request, and returns the world's clock after it.
    async fn command<T>(
        &self,
        request: Request<T>,
        read: fn(T) -> Result<(String, Command), Status>,
    ) -> Result<Clock, Status> {
        let caller = authorize(&self.0, &request, Role::Admin)?;
        let (world, command) = read(request.into_inner())?;
        let world = requests::world(world);
        caller.require_world(&world)?;
        let request = state::Request::Command { world: world.clone(), command };
        self.0.command(Submission { caller: caller.to_string(), request }).await?;
        Ok(self.0.view.now().clock(&world)?)
    }
}

#[tonic::async_trait]
impl AdminService for AdminApi {
    async fn set_time_of_day(
        &self,
        request: Request<SetTimeOfDayRequest>,
    ) -> Result<Response<SetTimeOfDayResponse>, Status> {
        let clock = self.command(request, read_set).await?;
        Ok(SetTimeOfDayResponse { clock: Some(clock) }.into())
    }

    async fn pause(&self, request: Request<PauseRequest>) -> Result<Response<PauseResponse>, Status> {
        let clock = self.command(request, |request| Ok((request.world, Command::Pause))).await?;
        Ok(PauseResponse { clock: Some(clock) }.into())
    }

    async fn resume(&self, request: Request<ResumeRequest>) -> Result<Response<ResumeResponse>, Status> {
        let clock = self.command(request, |request| Ok((request.world, Command::Resume))).await?;
        Ok(ResumeResponse { clock: Some(clock) }.into())
    }

    async fn set_time_scale(
        &self,
        request: Request<SetTimeScaleRequest>,
    ) -> Result<Response<SetTimeScaleResponse>, Status> {
        let clock = self.command(request, read_speed).await?;
        Ok(SetTimeScaleResponse { clock: Some(clock) }.into())
    }

    async fn reset_world(&self, request: Request<ResetWorldRequest>) -> Result<Response<ResetWorldResponse>, Status> {
        let clock = self.command(request, |request| Ok((request.world, Command::Reset))).await?;
        Ok(ResetWorldResponse { clock: Some(clock) }.into())
    }

    async fn reset_sync(&self, request: Request<ResetSyncRequest>) -> Result<Response<ResetSyncResponse>, Status> {
        let caller = authorize(&self.0, &request, Role::Admin)?;
        caller.require_all_worlds()?;
        self.0.command(Submission { caller: caller.to_string(), request: state::Request::ResetSync }).await?;
        Ok(ResetSyncResponse {}.into())
    }

    async fn reload(&self, request: Request<ReloadRequest>) -> Result<Response<ReloadResponse>, Status> {
        let caller = authorize(&self.0, &request, Role::Admin)?;
        caller.require_all_worlds()?;
        info!(caller = caller.name, address = caller.address, command = "reload", "command: reload");
        Ok(self.0.reload().await?.into())
    }

    async fn get_status(&self, request: Request<GetStatusRequest>) -> Result<Response<GetStatusResponse>, Status> {
        let caller = authorize(&self.0, &request, Role::Admin)?;
        Ok(caller.visible_part_of(self.0.status()).into())
    }
}

fn read_set(request: SetTimeOfDayRequest) -> Result<(String, Command), Status> {
    let SetTimeOfDayRequest { world, hour, minute, transition } = request;
    let Some(time) = TimeOfDay::new(hour, minute) else {
        return Err(invalid("hour:minute", format_args!("{hour}:{minute:02}"), "want 0:00 to 23:59"));
    };
    let transition = transition.map_or(Span::ZERO, Span::from);
    if !(Span::ZERO..=MAX_TRANSITION).contains(&transition) {
        return Err(invalid("transition", transition, "want 0 s to 24 hours"));
    }
    Ok((world, Command::Set { time, transition }))
}

fn read_speed(SetTimeScaleRequest { world, time_scale }: SetTimeScaleRequest) -> Result<(String, Command), Status> {
    match TimeScale::new(time_scale) {
        Ok(scale) => Ok((world, Command::Speed(scale))),
        Err(why) => Err(invalid("time_scale", format!("{time_scale:?}"), format!("{why}; to stop time, pause"))),
    }
}
