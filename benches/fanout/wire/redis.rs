//! Redis pub/sub, in RESP2.

use anyhow::{Result, bail};

use super::protocol::{Deliver, Publish, TOPIC, Wire, split_line, split_payload};

pub struct Redis;

impl Wire for Redis {
    fn subscribe(&mut self, out: &mut Vec<u8>) {
        command(&[b"SUBSCRIBE", TOPIC.as_bytes()], out);
    }

    fn read<'a>(&mut self, input: &'a [u8], _: &mut Vec<u8>, deliver: Deliver) -> Result<Option<&'a [u8]>> {
        let Some(mut rest) = input.strip_prefix(b"*3\r\n") else {
            // An array whose head is not whole yet, or the answer to a PUBLISH.
            return Ok(value(input)?.map(|(_, rest)| rest));
        };
        let mut push = [&[][..]; 3];
        for element in &mut push {
            let Some(found) = value(rest)? else { return Ok(None) };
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
        command(&[b"PUBLISH", TOPIC.as_bytes(), message], out);
    }
}

/// A string or an integer, and what follows it.
fn value(input: &[u8]) -> Result<Option<(&[u8], &[u8])>> {
    match split_line(input) {
        None => Ok(None),
        Some(([b'$', length @ ..], rest)) => split_payload(length, rest),
        Some(([b':', digits @ ..], rest)) => Ok(Some((digits, rest))),
        Some((other, _)) => bail!("Redis says {}", other.escape_ascii()),
    }
}

fn command(words: &[&[u8]], out: &mut Vec<u8>) {
    out.extend(format!("*{}\r\n", words.len()).bytes());
    for word in words {
        out.extend([format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat());
    }
}
