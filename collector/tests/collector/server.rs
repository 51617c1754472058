//! A collector of the test's own, and a plain client for it.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;

/// It is killed with SIGKILL when dropped.
pub struct Server {
    pub process: Child,
    pub client: Client,
}

#[derive(Clone)]
pub struct Client {
    pub address: String,
    pub upload_path: String,
    pub token: String,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

pub fn command(data: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dexlathe-collector"));
    command.args(["--listen", "127.0.0.1:0", "--data"]).arg(data);
    command
}

impl Server {
    pub fn start(data: impl AsRef<OsStr>, options: &[&str]) -> Self {
        let mut process = command(data).args(options).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let [_, url, token] = ["Dashboard:", "Upload URL:", "Token:"]
            .map(|label| lines.next().unwrap().unwrap().strip_prefix(label).unwrap().trim().to_owned());
        let (address, path) = url.strip_prefix("http://").unwrap().split_once('/').unwrap();
        let kept = token.strip_prefix("in ").and_then(|file| std::fs::read(file).ok());
        let kept = kept.map(|json| serde_json::from_slice::<Value>(&json).unwrap()["token"].take());
        let token = kept.map_or(token, |kept| kept.as_str().unwrap().to_owned());
        Self { process, client: Client { address: address.into(), upload_path: format!("/{path}"), token } }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

impl std::ops::Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Client {
    /// One request on a connection of its own, as a phone makes it. `headers` are whole lines.
    pub fn send(&self, request: &str, headers: &str, body: &[u8]) -> io::Result<Reply> {
        let mut socket = TcpStream::connect(&self.address)?;
        socket.set_read_timeout(Some(Duration::from_secs(1800)))?;
        let (host, length) = (&self.address, body.len());
        let head = format!(
            "{request} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n"
        );
        socket.write_all(&[head.as_bytes(), body].concat())?;
        let mut reply = String::new();
        socket.read_to_string(&mut reply)?;
        let (head, body) = reply.split_once("\r\n\r\n").ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(Reply { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() })
    }

    pub fn try_upload(&self, body: &[u8]) -> io::Result<Reply> {
        self.send(&format!("POST {}", self.upload_path), "", body)
    }

    /// Uploads on several connections at once, and expects each to be taken.
    pub fn upload_all(&self, bodies: &[Vec<u8>], connections: usize) {
        std::thread::scope(|scope| {
            for share in bodies.chunks(bodies.len().div_ceil(connections)) {
                scope.spawn(move || share.iter().for_each(|body| _ = self.try_upload(body).unwrap().ok()));
            }
        });
    }

    pub fn with_token(&self, request: &str, body: &[u8]) -> Reply {
        self.send(request, &format!("Authorization: Bearer {}\r\n", self.token), body).unwrap()
    }

    pub fn get(&self, path: &str) -> String {
        self.with_token(&format!("GET {path}"), b"").ok()
    }

    /// The summary, once every upload so far is in it.
    pub fn summary(&self, query: &str) -> Value {
        self.with_token("POST /v1/upkeep", b"").ok();
        serde_json::from_str(&self.get(&format!("/v1/summary?{query}"))).unwrap()
    }
}

impl Reply {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 200, "{self:?}");
        self.body
    }
}
