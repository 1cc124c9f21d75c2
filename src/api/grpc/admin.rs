//! `AdminService`.

use std::sync::Arc;

use tonic::{Request, Response, Status};
use tracing::info;

use super::auth::authorize;
use crate::api::commands::{CommandRequest, CommonFields};
use crate::api::requests;
use crate::daemon::{Daemon, Refusal, Role};
use crate::proto::servers::admin_service_server::AdminService;
use crate::proto::*;
use crate::state::{self, Attribution, Command, Listed, write_hold_id};

const DEFAULT_HISTORY_COUNT: usize = 50;

pub struct AdminApi(pub Arc<Daemon>);

impl AdminApi {
    /// Carries out the request's command. Returns that, and the world's clock after it.
    async fn command(&self, request: Request<impl CommandRequest>) -> Result<(Command, Option<Clock>), Status> {
        let caller = authorize(&self.0, &request, Role::Admin)?;
        let fields = request.get_ref().common_fields();
        caller.require_world(&fields.world)?;
        fields.check_lengths()?;
        let command = request.get_ref().command()?;
        let CommonFields { world, request_id, reason } = fields;
        let attribution = Attribution { caller: caller.name.clone(), request_id, reason };
        let request = state::Request::Command { world: world.clone(), command, attribution };
        self.0.command(caller.submits(request)).await?;
        Ok((command, Some(self.0.snapshots.now().clock(&world)?)))
    }
}

#[tonic::async_trait]
impl AdminService for AdminApi {
    async fn set_time_of_day(
        &self,
        request: Request<SetTimeOfDayRequest>,
    ) -> Result<Response<SetTimeOfDayResponse>, Status> {
        let (_, clock) = self.command(request).await?;
        Ok(SetTimeOfDayResponse { clock }.into())
    }

    async fn advance(&self, request: Request<AdvanceRequest>) -> Result<Response<AdvanceResponse>, Status> {
        let (_, clock) = self.command(request).await?;
        Ok(AdvanceResponse { clock }.into())
    }

    async fn pause(&self, request: Request<PauseRequest>) -> Result<Response<PauseResponse>, Status> {
        let (_, clock) = self.command(request).await?;
        Ok(PauseResponse { clock }.into())
    }

    async fn resume(&self, request: Request<ResumeRequest>) -> Result<Response<ResumeResponse>, Status> {
        let (_, clock) = self.command(request).await?;
        Ok(ResumeResponse { clock }.into())
    }

    async fn set_time_scale(
        &self,
        request: Request<SetTimeScaleRequest>,
    ) -> Result<Response<SetTimeScaleResponse>, Status> {
        let (_, clock) = self.command(request).await?;
        Ok(SetTimeScaleResponse { clock }.into())
    }

    async fn reset_world(&self, request: Request<ResetWorldRequest>) -> Result<Response<ResetWorldResponse>, Status> {
        let (_, clock) = self.command(request).await?;
        Ok(ResetWorldResponse { clock }.into())
    }

    async fn hold(&self, request: Request<HoldRequest>) -> Result<Response<HoldResponse>, Status> {
        let (command, clock) = self.command(request).await?;
        let hold_id = if let Command::Hold(order) = command { write_hold_id(order.id) } else { String::new() };
        Ok(HoldResponse { clock, hold_id }.into())
    }

    async fn cancel_hold(&self, request: Request<CancelHoldRequest>) -> Result<Response<CancelHoldResponse>, Status> {
        let (_, clock) = self.command(request).await?;
        Ok(CancelHoldResponse { clock }.into())
    }

    async fn list_history(
        &self,
        request: Request<ListHistoryRequest>,
    ) -> Result<Response<ListHistoryResponse>, Status> {
        let caller = authorize(&self.0, &request, Role::Admin)?;
        let ListHistoryRequest { world, count } = request.get_ref();
        let count = requests::count_or(DEFAULT_HISTORY_COUNT, *count)?;
        let state = &self.0.snapshots.now().snapshot.state;
        let worlds = if world.is_empty() {
            state.settings.worlds.keys().map(String::as_str).filter(|world| caller.may_see(world)).collect()
        } else {
            caller.require_world(world)?;
            state.settings_of(world).map_err(Refusal::from)?;
            vec![world.as_str()]
        };
        let entries = state.history(&worlds, count).into_iter().map(history_entry).collect();
        Ok(ListHistoryResponse { entries }.into())
    }

    async fn reset_sync(&self, request: Request<ResetSyncRequest>) -> Result<Response<ResetSyncResponse>, Status> {
        let caller = authorize(&self.0, &request, Role::Admin)?;
        caller.require_all_worlds()?;
        self.0.command(caller.submits(state::Request::ResetSync)).await?;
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

fn history_entry(Listed { world, entry, game_times }: Listed) -> HistoryEntry {
    let Attribution { caller, request_id, reason } = entry.attribution.clone();
    HistoryEntry {
        server_time: Some(entry.server_time.into()),
        caller,
        world: world.to_owned(),
        command: entry.command.clone(),
        reason,
        request_id,
        game_time_before: game_times.map(|[before, _]| before.into()),
        game_time_after: game_times.map(|[_, after]| after.into()),
    }
}
