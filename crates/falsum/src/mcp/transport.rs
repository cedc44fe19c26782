//! Messages over standard input and output, one to a line. One that cannot be read gets an error that says why.

use std::io::{self, BufRead, Read, Write};

use rmcp::RoleServer;
use rmcp::model::ErrorCode;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use serde_json::{Value, json};
use tokio::sync::mpsc::{Receiver, channel};

const MAX_BYTES: u64 = 4 << 20;

pub struct Lines(Receiver<RxJsonRpcMessage<RoleServer>>);

fn send(message: &impl serde::Serialize) -> io::Result<()> {
    let (line, mut out) = (serde_json::to_string(message)?, io::stdout().lock());
    writeln!(out, "{line}").and_then(|()| out.flush())
}

fn refuse(id: &Value, code: ErrorCode, message: &str) {
    let id = Some(id).filter(|id| id.is_string() || id.is_i64());
    // A closed output shows as the end of the input.
    let _ = send(&json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } }));
}

/// `None` at the end of the input.
fn next_message(input: &mut impl BufRead) -> Option<RxJsonRpcMessage<RoleServer>> {
    loop {
        let mut line = Vec::new();
        if input.take(MAX_BYTES).read_until(b'\n', &mut line).ok().filter(|length| *length > 0)? as u64
            == MAX_BYTES
        {
            refuse(&Value::Null, ErrorCode::INVALID_REQUEST, "a message may have up to 4 MiB");
            input.skip_until(b'\n').ok()?;
            continue;
        }
        match serde_json::from_slice::<Value>(&line) {
            _ if line.trim_ascii().is_empty() => {}
            Err(error) => {
                refuse(&Value::Null, ErrorCode::PARSE_ERROR, &format!("a line is not JSON: {error}"))
            }
            Ok(value) => match serde_json::from_value(value.clone()) {
                Ok(message) => return Some(message),
                Err(_) => refuse(
                    &value["id"],
                    ErrorCode::INVALID_REQUEST,
                    r#"a request is one object with "jsonrpc": "2.0", an "id", a "method" and perhaps an object of "params""#,
                ),
            },
        }
    }
}

impl Lines {
    /// `at_end` is called as soon as the client has gone.
    pub fn start(at_end: impl FnOnce() + Send + 'static) -> Self {
        let (sender, receiver) = channel(16);
        std::thread::spawn(move || {
            let mut input = io::stdin().lock();
            while next_message(&mut input).is_some_and(|message| sender.blocking_send(message).is_ok()) {}
            at_end();
        });
        Self(receiver)
    }
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(send(&message))
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        self.0.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
