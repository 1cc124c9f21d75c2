//! The commands of `AdminService` that are about the daemon as a whole.

use std::process::ExitCode;

use tonic::{Request, Response, Status};

use super::args::{Admin, Control, HistoryArgs};
use super::output::{self, print_line};
use super::remote::AdminClient;
use super::{history, status};
use crate::diagnostics::Diagnostics;
use crate::proto::*;

pub async fn run(command: Control) -> anyhow::Result<ExitCode> {
    match command {
        Control::History(args) => print_history(args).await?,
        Control::Status(admin) => print_status(&admin).await?,
        Control::Reload(admin) => return reload(&admin).await,
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn reset_sync(admin: &Admin) -> anyhow::Result<()> {
    let response = call(admin, AdminClient::reset_sync, ResetSyncRequest {}).await?;
    if admin.remote.json {
        output::print_message(&response)?;
    } else {
        print_line("the host's clock stands in until the next report")?;
    }
    Ok(())
}

async fn print_history(HistoryArgs { world, count, admin }: HistoryArgs) -> anyhow::Result<()> {
    let request = ListHistoryRequest { world: world.unwrap_or_default(), count };
    let response = call(&admin, AdminClient::list_history, request).await?;
    if admin.remote.json {
        output::print_message(&response)?;
    } else {
        for line in history::describe(&response.entries) {
            print_line(line)?;
        }
    }
    Ok(())
}

async fn print_status(admin: &Admin) -> anyhow::Result<()> {
    let response = call(admin, AdminClient::get_status, GetStatusRequest {}).await?;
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
    let response = call(admin, AdminClient::reload, ReloadRequest {}).await?;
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
    output::print_diagnostics(&Diagnostics { errors, warnings });
    Ok(code)
}

/// Connects to the admin port and makes one call.
async fn call<M, R>(
    admin: &Admin,
    method: impl AsyncFnOnce(&mut AdminClient, Request<M>) -> Result<Response<R>, Status>,
    message: M,
) -> anyhow::Result<R> {
    let connection = admin.connect().await?;
    connection.call(method, message).await
}
