//! The text protocols of NATS and Redis.

use anyhow::{Result, bail};
use prost::Message;

use super::{Deliver, Publish, SendCommand, TOPIC, Wire, split_before_crlf, split_line};
use crate::proto::AdvanceRequest;

/// Core NATS.
pub struct Nats;

impl Wire for Nats {
    fn subscribe(&mut self, out: &mut Vec<u8>) {
        self.handshake(out);
        out.extend(format!("SUB {TOPIC} 1\r\n").bytes());
    }

    fn read<'a>(&mut self, input: &'a [u8], out: &mut Vec<u8>, deliver: Deliver) -> Result<Option<&'a [u8]>> {
        let Some((line, rest)) = split_line(input) else { return Ok(None) };
        let mut words = line.split(|&byte| byte == b' ');
        match (words.next(), words.next_back()) {
            (Some(b"MSG"), Some(length)) => {
                let Some((message, rest)) = split_payload(length, rest)? else { return Ok(None) };
                deliver(0, message)?;
                return Ok(Some(rest));
            }
            (Some(b"PING"), _) => out.extend(b"PONG\r\n"),
            (Some(b"INFO" | b"PONG"), _) => {}
            _ => bail!("NATS says {}", line.escape_ascii()),
        }
        Ok(Some(rest))
    }
}

impl Publish for Nats {
    fn handshake(&mut self, out: &mut Vec<u8>) {
        out.extend(b"CONNECT {\"verbose\":false,\"pedantic\":false,\"protocol\":1}\r\nPING\r\n");
    }

    fn publish(&mut self, message: &[u8], out: &mut Vec<u8>) {
        out.extend([format!("PUB {TOPIC} {}\r\n", message.len()).as_bytes(), message, b"\r\n"].concat());
    }
}

/// Redis pub/sub and `SET`, in RESP2.
pub struct Redis;

impl Wire for Redis {
    fn subscribe(&mut self, out: &mut Vec<u8>) {
        redis_command(&[b"SUBSCRIBE", TOPIC.as_bytes()], out);
    }

    fn read<'a>(&mut self, input: &'a [u8], _: &mut Vec<u8>, deliver: Deliver) -> Result<Option<&'a [u8]>> {
        if let Some(rest) = input.strip_prefix(b"+OK\r\n") {
            deliver(0, &[])?;
            return Ok(Some(rest));
        }
        let Some(mut rest) = input.strip_prefix(b"*3\r\n") else {
            // An array whose head is not whole yet, or the answer to a PUBLISH.
            return Ok(redis_value(input)?.map(|(_, rest)| rest));
        };
        let mut push = [&[][..]; 3];
        for element in &mut push {
            let Some(found) = redis_value(rest)? else { return Ok(None) };
            (*element, rest) = found;
        }
        if let [b"message", _channel, message] = push {
            deliver(0, message)?;
        }
        Ok(Some(rest))
    }
}

impl Publish for Redis {
    fn publish(&mut self, message: &[u8], out: &mut Vec<u8>) {
        redis_command(&[b"PUBLISH", TOPIC.as_bytes(), message], out);
    }
}

impl SendCommand for Redis {
    fn send_command(&mut self, command: &AdvanceRequest, out: &mut Vec<u8>) {
        redis_command(&[b"SET", command.world.as_bytes(), &command.encode_to_vec()], out);
    }
}

/// A string or an integer, and what follows it.
fn redis_value(input: &[u8]) -> Result<Option<(&[u8], &[u8])>> {
    match split_line(input) {
        None => Ok(None),
        Some(([b'$', length @ ..], rest)) => split_payload(length, rest),
        Some(([b':', digits @ ..], rest)) => Ok(Some((digits, rest))),
        Some((other, _)) => bail!("Redis says {}", other.escape_ascii()),
    }
}

fn redis_command(words: &[&[u8]], out: &mut Vec<u8>) {
    out.extend(format!("*{}\r\n", words.len()).bytes());
    for word in words {
        out.extend([format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat());
    }
}

/// As many bytes as the digits in `length` say, and what follows their CRLF.
fn split_payload<'a>(length: &[u8], input: &'a [u8]) -> Result<Option<(&'a [u8], &'a [u8])>> {
    let length = str::from_utf8(length)?.parse()?;
    Ok(split_before_crlf(length, input))
}
