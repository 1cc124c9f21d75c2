//! `IngestService`.

use std::sync::Arc;

use tonic::{Request, Response, Status};

use super::auth::authorize;
use crate::api::requests;
use crate::clock::Report;
use crate::daemon::{Daemon, Role};
use crate::proto::servers::ingest_service_server::IngestService;
use crate::proto::{Outcome, ReportServerTimeRequest, ReportServerTimeResponse};
use crate::state;

pub struct IngestApi(pub Arc<Daemon>);

#[tonic::async_trait]
impl IngestService for IngestApi {
    async fn report_server_time(
        &self,
        request: Request<ReportServerTimeRequest>,
    ) -> Result<Response<ReportServerTimeResponse>, Status> {
        let role = if request.get_ref().force { Role::Admin } else { Role::Ingest };
        let caller = authorize(&self.0, &request, role)?;
        caller.require_all_worlds()?;
        let report = read_report(request.get_ref());
        let report = report.inspect_err(|status| self.0.log_refused_report(&caller.to_string(), status.message()))?;
        let receipt = self.0.report(caller.submits(state::Request::Report(report))).await?;
        let outcome = receipt.outcome.map_or(Outcome::Unspecified, Outcome::from);
        Ok(ReportServerTimeResponse { outcome: outcome.into(), host_offset: Some(receipt.host_offset.into()) }.into())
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
