//! The commands of `AdminService`.

use std::process::ExitCode;

use super::remote::GrpcChannel;
use tonic::{Request, Response, Status};

use super::args::{Admin, Control, Target};
use super::output::{self, print_clock, print_line};
use super::status;
use crate::findings::Findings;
use crate::proto::admin_service_client::AdminServiceClient as Client;
use crate::proto::*;

pub async fn run(command: Control) -> anyhow::Result<ExitCode> {
    match command {
        Control::Set { time, over, target: Target { world, admin } } => {
            let request = SetTimeOfDayRequest {
                world,
                hour: time.hour().into(),
                minute: time.minute().into(),
                transition: over.map(Into::into),
                ..Default::default()
            };
            let response = call(&admin, Client::set_time_of_day, request).await?;
            print_clock(&response.clock.unwrap_or_default(), admin.remote.json)?;
        }
        Control::Pause(Target { world, admin }) => {
            let response = call(&admin, Client::pause, PauseRequest { world, ..Default::default() }).await?;
            print_clock(&response.clock.unwrap_or_default(), admin.remote.json)?;
        }
        Control::Resume(Target { world, admin }) => {
            let response = call(&admin, Client::resume, ResumeRequest { world, ..Default::default() }).await?;
            print_clock(&response.clock.unwrap_or_default(), admin.remote.json)?;
        }
        Control::Speed { time_scale, target: Target { world, admin } } => {
            let response =
                call(&admin, Client::set_time_scale, SetTimeScaleRequest { world, time_scale, ..Default::default() })
                    .await?;
            print_clock(&response.clock.unwrap_or_default(), admin.remote.json)?;
        }
        Control::Reset { sync: false, target: Target { world, admin } } => {
            let response = call(&admin, Client::reset_world, ResetWorldRequest { world, ..Default::default() }).await?;
            print_clock(&response.clock.unwrap_or_default(), admin.remote.json)?;
        }
        Control::Reset { sync: true, target } => reset_sync(&target.admin).await?,
        Control::Status(admin) => print_status(&admin).await?,
        Control::Reload(admin) => return reload(&admin).await,
    }
    Ok(ExitCode::SUCCESS)
}

async fn reset_sync(admin: &Admin) -> anyhow::Result<()> {
    let response = call(admin, Client::reset_sync, ResetSyncRequest {}).await?;
    if admin.remote.json {
        output::print_message(&response)?;
    } else {
        print_line("the host's clock stands in until the next report")?;
    }
    Ok(())
}

async fn print_status(admin: &Admin) -> anyhow::Result<()> {
    let response = call(admin, Client::get_status, GetStatusRequest {}).await?;
    if admin.remote.json {
        output::print_message(&response)?;
    } else {
        for line in status::describe(&response) {
            print_line(line)?;
        }
    }
    Ok(())
}

async fn reload(admin: &Admin) -> anyhow::Result<ExitCode> {
    let response = call(admin, Client::reload, ReloadRequest {}).await?;
    let code = if response.errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    if admin.remote.json {
        output::print_message(&response)?;
        return Ok(code);
    }
    let ReloadResponse { changed, errors, warnings } = response;
    if changed.is_empty() {
        print_line("nothing changed")?;
    }
    for change in changed {
        print_line(format_args!("reloaded: {change}"))?;
    }
    output::print_findings(&Findings { errors, warnings });
    Ok(code)
}

/// Connects to the admin port and makes one call.
async fn call<M, R>(
    admin: &Admin,
    method: impl AsyncFnOnce(&mut Client<GrpcChannel>, Request<M>) -> Result<Response<R>, Status>,
    message: M,
) -> anyhow::Result<R> {
    let connection = admin.connect().await?;
    connection.call(Client::new, method, message).await
}
