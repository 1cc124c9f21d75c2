//! `AdminService`.

use std::sync::Arc;

use tonic::{Request, Response, Status};
use tracing::{info, warn};

use super::auth::authorize;
use crate::api::requests::{self, invalid};
use crate::clock::{Command, Span, TimeOfDay, TimeScale};
use crate::daemon::{ClockRenderer, Daemon, Refusal, Role};
use crate::proto::servers::admin_service_server::AdminService;
use crate::proto::*;

pub struct AdminApi(pub Arc<Daemon>);

impl AdminApi {
    /// Carries out the command that `read` finds in the request, and returns the world's clock after it.
    async fn control<T>(
        &self,
        request: Request<T>,
        read: impl FnOnce(T) -> Result<(String, Command), Status>,
    ) -> Result<Option<Clock>, Status> {
        let caller = authorize(&self.0, &request, Role::Admin)?;
        let (world, command) = read(request.into_inner())?;
        let world = requests::world(world);
        self.record(&caller, format!("{command} in world {world:?}"), self.0.command(world.clone(), command)).await?;
        let moment = self.0.view.now();
        Ok(Some(ClockRenderer::new(&moment, &world, &[])?.clock_at(moment.server_time())))
    }

    async fn record(
        &self,
        caller: &str,
        what: String,
        work: impl Future<Output = Result<(), Refusal>>,
    ) -> Result<(), Status> {
        let result = work.await;
        self.0.metrics.count_command(result.is_ok());
        match &result {
            Ok(()) => info!(caller, "command: {what}"),
            Err(refusal) => warn!(caller, "command refused: {what:.200}: {refusal}"),
        }
        Ok(result?)
    }
}

#[tonic::async_trait]
impl AdminService for AdminApi {
    async fn set_time_of_day(
        &self,
        request: Request<SetTimeOfDayRequest>,
    ) -> Result<Response<SetTimeOfDayResponse>, Status> {
        let read = |SetTimeOfDayRequest { world, hour, minute, transition }| {
            let time = TimeOfDay::new(hour, minute)
                .ok_or_else(|| invalid("hour:minute", format_args!("{hour}:{minute:02}"), "want 0:00 to 23:59"))?;
            match transition.map_or(Span::ZERO, Span::from) {
                transition if (Span::ZERO..=Span::DAY).contains(&transition) => {
                    Ok((world, Command::Set { time, transition }))
                }
                transition => Err(invalid("transition", transition, "want 0 s to 24 hours")),
            }
        };
        Ok(SetTimeOfDayResponse { clock: self.control(request, read).await? }.into())
    }

    async fn pause(&self, request: Request<PauseRequest>) -> Result<Response<PauseResponse>, Status> {
        Ok(PauseResponse { clock: self.control(request, |request| Ok((request.world, Command::Pause))).await? }.into())
    }

    async fn resume(&self, request: Request<ResumeRequest>) -> Result<Response<ResumeResponse>, Status> {
        Ok(ResumeResponse { clock: self.control(request, |request| Ok((request.world, Command::Resume))).await? }
            .into())
    }

    async fn set_time_scale(
        &self,
        request: Request<SetTimeScaleRequest>,
    ) -> Result<Response<SetTimeScaleResponse>, Status> {
        let read = |SetTimeScaleRequest { world, time_scale }| match TimeScale::new(time_scale) {
            Ok(scale) => Ok((world, Command::Speed(scale))),
            Err(why) => {
                Err(invalid("time_scale", format_args!("{time_scale:?}"), format_args!("{why}; to stop time, pause")))
            }
        };
        Ok(SetTimeScaleResponse { clock: self.control(request, read).await? }.into())
    }

    async fn reset_world(&self, request: Request<ResetWorldRequest>) -> Result<Response<ResetWorldResponse>, Status> {
        Ok(ResetWorldResponse { clock: self.control(request, |request| Ok((request.world, Command::Reset))).await? }
            .into())
    }

    async fn reset_sync(&self, request: Request<ResetSyncRequest>) -> Result<Response<ResetSyncResponse>, Status> {
        let caller = authorize(&self.0, &request, Role::Admin)?;
        self.record(&caller, "reset the sync".into(), self.0.reset_sync()).await?;
        Ok(ResetSyncResponse {}.into())
    }

    async fn reload(&self, request: Request<ReloadRequest>) -> Result<Response<ReloadResponse>, Status> {
        let caller = authorize(&self.0, &request, Role::Admin)?;
        info!(caller, "command: reload");
        Ok(self.0.reload().await?.into())
    }

    async fn get_status(&self, request: Request<GetStatusRequest>) -> Result<Response<GetStatusResponse>, Status> {
        authorize(&self.0, &request, Role::Admin)?;
        Ok(self.0.status().into())
    }
}
