//! A stand-in for the collector, on loopback, that answers as it is told.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use dexlathe_capture::field::FieldCapture;

const PATH: &str = "/v1/uploads/key";

#[derive(Clone, Copy)]
pub enum Answer {
    /// A status and a body.
    With(u16, &'static str),
    HangUp,
    Never,
}

pub const ACCEPT: Answer = Answer::With(200, "rate=1\n");

struct State {
    answer: Answer,
    received: Vec<FieldCapture>,
    kept_waiting: Vec<TcpStream>,
}

pub struct Server {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub fn new(answer: Answer) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}{PATH}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State { answer, received: Vec::new(), kept_waiting: Vec::new() }));
        let shared = state.clone();
        thread::spawn(move || listener.incoming().flatten().for_each(|stream| _ = serve(stream, &shared)));
        Self { url, state }
    }

    pub fn answer(&self, answer: Answer) {
        self.state.lock().unwrap().answer = answer;
    }

    /// What has come since the last call.
    pub fn take(&self) -> Vec<FieldCapture> {
        std::mem::take(&mut self.state.lock().unwrap().received)
    }

    /// Waits for a capture.
    pub fn next(&self) -> FieldCapture {
        crate::support::eventually(|| {
            let received = &mut self.state.lock().unwrap().received;
            (!received.is_empty()).then(|| received.remove(0))
        })
    }
}

fn serve(mut stream: TcpStream, state: &Mutex<State>) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    head.first().filter(|line| line.starts_with(&format!("POST {PATH} HTTP/1.")))?;
    let mut body = vec![0; head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok())?];
    reader.read_exact(&mut body).ok()?;
    let mut state = state.lock().unwrap();
    state.received.push(FieldCapture::read(&body).unwrap());
    match state.answer {
        Answer::With(status, text) => {
            write!(stream, "HTTP/1.1 {status} Status\r\nConnection: close\r\n\r\n{text}").ok()?
        }
        Answer::HangUp => {}
        Answer::Never => state.kept_waiting.push(stream),
    }
    Some(())
}
