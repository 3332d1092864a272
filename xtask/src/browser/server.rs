//! Serves one program's files on 127.0.0.1.

use std::collections::HashMap;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use tiny_http::{Header, Request, Response};

pub struct Server {
    http: tiny_http::Server,
    /// Starts every path. It is random, so that no other page in a browser can reach this server.
    root: String,
    /// Read at the start, so that no request ever names a file on disk.
    files: HashMap<String, Arc<[u8]>>,
}

impl Server {
    /// Serves the page and the files in `site`, on a free port.
    pub fn start(site: &Path) -> Result<Self> {
        let mut files = HashMap::from([(String::new(), include_bytes!("page.html")[..].into())]);
        read(site, "", &mut files).with_context(|| format!("cannot read {}", site.display()))?;
        let http = tiny_http::Server::http("127.0.0.1:0").map_err(|error| anyhow!("cannot listen: {error}"))?;
        Ok(Self { http, root: format!("/{:016x}/", RandomState::new().hash_one(())), files })
    }

    /// The page's address.
    pub fn url(&self) -> String {
        format!("http://{}{}", self.http.server_addr(), self.root)
    }

    /// Serves files for good. Each other request of the page goes to `other`, with its path.
    pub fn run(&self, mut other: impl FnMut(&str, Request)) {
        for request in self.http.incoming_requests() {
            let path = request.url().split('?').next().and_then(|path| path.strip_prefix(&self.root));
            match path.map(|path| (path.to_owned(), self.files.get(path))) {
                Some((path, Some(bytes))) => {
                    let kind = Header::from_bytes("Content-Type", content_type(&path)).expect("it is ASCII");
                    _ = request.respond(Response::new(200.into(), vec![kind], &bytes[..], Some(bytes.len()), None));
                }
                Some((path, None)) => other(&path, request),
                None => refuse(request),
            }
        }
    }
}

/// Takes what the page sent, and thanks it once `then` has dealt with it.
pub fn accept(mut request: Request, then: impl FnOnce(Vec<u8>)) {
    let mut body = Vec::new();
    if request.as_reader().read_to_end(&mut body).is_ok() {
        then(body);
        _ = request.respond(Response::empty(204));
    }
}

/// Answers that there is no such thing.
pub fn refuse(request: Request) {
    _ = request.respond(Response::empty(404));
}

fn read(folder: &Path, prefix: &str, files: &mut HashMap<String, Arc<[u8]>>) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            read(&entry.path(), &format!("{path}/"), files)?;
        } else {
            files.insert(path, fs::read(entry.path())?.into());
        }
    }
    Ok(())
}

fn content_type(path: &str) -> &'static str {
    match path.rsplit_once('.') {
        Some((_, "js")) => "text/javascript",
        Some((_, "wasm")) => "application/wasm",
        _ => "text/html; charset=utf-8",
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::TcpStream;

    use super::*;

    #[test]
    fn only_the_sites_files_are_served_and_only_on_loopback() {
        let server = Server::start(&Path::new(env!("CARGO_MANIFEST_DIR")).join("bindgen/src")).unwrap();
        let (address, root) = (server.http.server_addr().to_ip().unwrap(), server.root.clone());
        assert!(address.ip().is_loopback());
        std::thread::spawn(move || server.run(|_, request| refuse(request)));
        let status = |path: String| {
            let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
            write!(stream, "GET {path} HTTP/1.1\r\nConnection: close\r\n\r\n").unwrap();
            stream.read_to_string(&mut answer).unwrap();
            answer[9..12].to_owned()
        };
        let paths = ["?size=1x1", "main.rs", "../Cargo.toml", "absent.js"].map(|path| format!("{root}{path}"));
        assert_eq!(paths.map(status), ["200", "200", "404", "404"]);
        assert_eq!(status("/main.rs".into()), "404");
    }
}
