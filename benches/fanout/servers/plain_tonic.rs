//! The clock service as one would first write it: tonic's defaults, and a `watch` channel.

use std::net::TcpListener;
use std::thread;

use anyhow::Result;
use futures_util::stream::{self, BoxStream};
use tokio::sync::watch;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status};

use self::generated::clock_service_server::{ClockService, ClockServiceServer};
use crate::proto::*;
use crate::recording::Recording;
use crate::tick::Tick;

#[allow(dead_code, clippy::all, clippy::restriction)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/servers/shichen.v1.rs"));
}

#[tokio::main]
pub async fn serve(listener: TcpListener, recording: Recording) -> Result<()> {
    let (sender, clocks) = watch::channel(recording.message(Tick::next()));
    thread::spawn(move || while sender.send(recording.message(Tick::wait())).is_ok() {});

    listener.set_nonblocking(true)?;
    let incoming = TcpIncoming::from(tokio::net::TcpListener::from_std(listener)?);
    let (_, health) = tonic_health::server::health_reporter();
    let router = Server::builder().add_service(health).add_service(ClockServiceServer::new(Service { clocks }));
    Ok(router.serve_with_incoming(incoming).await?)
}

struct Service {
    clocks: watch::Receiver<WatchClockResponse>,
}

type Answer<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl ClockService for Service {
    type WatchClockStream = BoxStream<'static, Result<WatchClockResponse, Status>>;
    type WatchEventsStream = stream::Empty<Result<WatchEventsResponse, Status>>;
    type WatchPlanStream = stream::Empty<Result<WatchPlanResponse, Status>>;

    async fn watch_clock(&self, _: Request<WatchClockRequest>) -> Answer<Self::WatchClockStream> {
        let mut clocks = self.clocks.clone();
        clocks.mark_changed();
        Ok(Response::new(Box::pin(stream::unfold(clocks, |mut clocks| async {
            clocks.changed().await.ok()?;
            let clock = clocks.borrow_and_update().clone();
            Some((Ok(clock), clocks))
        }))))
    }

    async fn get_clock(&self, _: Request<GetClockRequest>) -> Answer<GetClockResponse> {
        unimplemented()
    }

    async fn list_changes(&self, _: Request<ListChangesRequest>) -> Answer<ListChangesResponse> {
        unimplemented()
    }

    async fn list_occurrences(&self, _: Request<ListOccurrencesRequest>) -> Answer<ListOccurrencesResponse> {
        unimplemented()
    }

    async fn watch_events(&self, _: Request<WatchEventsRequest>) -> Answer<Self::WatchEventsStream> {
        unimplemented()
    }

    async fn get_plan(&self, _: Request<GetPlanRequest>) -> Answer<GetPlanResponse> {
        unimplemented()
    }

    async fn watch_plan(&self, _: Request<WatchPlanRequest>) -> Answer<Self::WatchPlanStream> {
        unimplemented()
    }

    async fn get_server_time(&self, _: Request<GetServerTimeRequest>) -> Answer<GetServerTimeResponse> {
        unimplemented()
    }

    async fn list_worlds(&self, _: Request<ListWorldsRequest>) -> Answer<ListWorldsResponse> {
        unimplemented()
    }

    async fn list_locales(&self, _: Request<ListLocalesRequest>) -> Answer<ListLocalesResponse> {
        unimplemented()
    }
}

fn unimplemented<T>() -> Answer<T> {
    Err(Status::unimplemented("this server has only WatchClock"))
}
