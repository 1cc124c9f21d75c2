//! One HTTP/2 request and its response.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use axum::body::{Body, HttpBody};
use axum::http::header::CONTENT_LENGTH;
use axum::response::Response;
use bytes::Bytes;
use h2::server::SendResponse;
use h2::{Reason, RecvStream, SendStream};
use http_body::Frame;

use crate::transport::service::Answer;

/// No handler reads a request's trailers, so they are left out.
struct RequestBody(RecvStream);

pub fn request_body(stream: RecvStream) -> Body {
    Body::new(RequestBody(stream))
}

impl HttpBody for RequestBody {
    type Data = Bytes;
    type Error = h2::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, h2::Error>>> {
        let Some(data) = ready!(self.0.poll_data(context)).transpose()? else { return Poll::Ready(None) };
        self.0.flow_control().release_capacity(data.len())?;
        Poll::Ready(Some(Ok(Frame::data(data))))
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }
}

/// Sends the answer, unless the peer resets the stream first. h2 resets a stream that is dropped before its end.
pub async fn send(mut answer: Answer, mut respond: SendResponse<Bytes>) {
    let head_sent = poll_fn(|context| match answer.as_mut().poll(context) {
        Poll::Ready(Ok(response)) => Poll::Ready(send_head(response, &mut respond)),
        Poll::Pending => respond.poll_reset(context).map(|_| None),
    });
    let Some(mut body) = head_sent.await else { return };
    drop((answer, respond));
    _ = poll_fn(|context| body.poll_send(context)).await;
}

/// Returns what is left to send.
fn send_head(response: Response, respond: &mut SendResponse<Bytes>) -> Option<ResponseBody> {
    let (mut head, frames) = response.into_parts();
    let is_empty = frames.is_end_stream();
    if let Some(length) = frames.size_hint().exact().filter(|_| !is_empty) {
        head.headers.entry(CONTENT_LENGTH).or_insert(length.into());
    }
    let stream = respond.send_response(Response::from_parts(head, ()), is_empty).ok()?;
    (!is_empty).then_some(ResponseBody { frames, stream, waiting: None })
}

struct ResponseBody {
    frames: Body,
    stream: SendStream<Bytes>,
    /// Data that waits for the peer to read. h2 itself would queue any amount.
    waiting: Option<Bytes>,
}

impl ResponseBody {
    fn poll_send(&mut self, context: &mut Context<'_>) -> Poll<Result<(), h2::Error>> {
        if let Poll::Ready(reason) = self.stream.poll_reset(context)? {
            return Poll::Ready(Err(reason.into()));
        }
        loop {
            while self.waiting.is_some() && self.stream.capacity() == 0 {
                ready!(self.stream.poll_capacity(context)).ok_or(Reason::CANCEL)??;
            }
            if let Some(data) = self.waiting.take() {
                let is_last = self.frames.is_end_stream();
                self.stream.send_data(data, is_last)?;
                if is_last {
                    return Poll::Ready(Ok(()));
                }
            }
            let frame = match ready!(Pin::new(&mut self.frames).poll_frame(context)) {
                Some(Ok(frame)) => frame,
                Some(Err(_)) => {
                    self.stream.send_reset(Reason::INTERNAL_ERROR);
                    return Poll::Ready(Ok(()));
                }
                None => return Poll::Ready(self.stream.send_data(Bytes::new(), true)),
            };
            if frame.is_trailers() {
                return Poll::Ready(self.stream.send_trailers(frame.into_trailers().unwrap_or_default()));
            }
            // One byte is enough to tell when the earlier data has gone out.
            self.stream.reserve_capacity(1);
            self.waiting = frame.into_data().ok();
        }
    }
}
