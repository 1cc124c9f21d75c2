//! The two servers that live in this binary: plain tonic, and a bare write loop.

use std::io::Write;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc;
use std::{fs, thread};

use anyhow::{Result, bail};
use futures_util::stream::{self, BoxStream};
use prost::Message;
use socket2::{Domain, Socket, Type};
use tokio::sync::watch;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status};

use self::generated::clock_service_server::{ClockService, ClockServiceServer};
use super::{ANY_PORT, BACKLOG, RECORDING_FILE, Server};
use crate::proto::*;
use crate::recording::{Recording, Tick};
use crate::wire::framed;

#[allow(dead_code, clippy::all, clippy::restriction)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/servers/shichen.v1.rs"));
}

pub fn run(server: Server) -> Result<()> {
    let recording = Recording::decode(&fs::read(RECORDING_FILE)?)?;
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
    // Accepted sockets inherit it.
    socket.set_tcp_nodelay(true)?;
    socket.bind(&SocketAddr::from(ANY_PORT).into())?;
    socket.listen(BACKLOG)?;
    let listener = TcpListener::from(socket);
    eprintln!("{}", serde_json::json!({ "public": listener.local_addr()? }));
    match server {
        Server::Tonic => serve_with_tonic(listener, recording),
        Server::Floor => serve_with_write_loop(listener, recording),
        other => bail!("{other} is a program of its own"),
    }
}

/// The floor: one `write` for each subscriber, and no protocol but a length.
fn serve_with_write_loop(listener: TcpListener, recording: Recording) -> Result<()> {
    let (joined, newcomers) = mpsc::channel();
    let greeting = framed(&recording.message(Tick::next()).encode_to_vec());
    thread::spawn(move || {
        let mut subscribers = Vec::<TcpStream>::new();
        loop {
            let message = framed(&recording.message(Tick::wait()).encode_to_vec());
            subscribers.extend(newcomers.try_iter());
            subscribers.retain_mut(|subscriber| subscriber.write_all(&message).is_ok());
        }
    });
    loop {
        let (mut subscriber, _) = listener.accept()?;
        if subscriber.write_all(&greeting).is_ok() {
            joined.send(subscriber)?;
        }
    }
}

/// The clock service as one would first write it: tonic's defaults, and a `watch` channel.
#[tokio::main]
async fn serve_with_tonic(listener: TcpListener, recording: Recording) -> Result<()> {
    let (sender, clocks) = watch::channel(recording.message(Tick::next()));
    thread::spawn(move || while sender.send(recording.message(Tick::wait())).is_ok() {});

    listener.set_nonblocking(true)?;
    let incoming = TcpIncoming::from(tokio::net::TcpListener::from_std(listener)?);
    let (_, health) = tonic_health::server::health_reporter();
    let router = tonic::transport::Server::builder()
        .add_service(health)
        .add_service(ClockServiceServer::new(Service { clocks }));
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

    async fn list_weather(&self, _: Request<ListWeatherRequest>) -> Answer<ListWeatherResponse> {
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

    async fn find_time(&self, _: Request<FindTimeRequest>) -> Answer<FindTimeResponse> {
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
