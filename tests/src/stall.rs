//! Callers who stop halfway.

use std::{
    io::{Read, Write},
    net::TcpStream,
    time::Duration,
};

/// Requires the server to close a socket that sent nothing, half a head, half a body, or a request and then nothing.
pub fn assert_drops_stalled_callers(address: &str, path: &str, key: &str) {
    let head = format!("POST {path} HTTP/1.1\r\nhost: {address}\r\nauthorization: Bearer {key}\r\n");
    let sent = [String::new(), head.clone(), format!("{head}content-length: 9\r\n\r\n{{"), format!("{head}\r\n")];
    let sockets = sent.map(|sent| {
        let mut socket = TcpStream::connect(address).unwrap();
        socket.write_all(sent.as_bytes()).unwrap();
        (sent, socket)
    });
    for (sent, mut socket) in sockets {
        socket.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        socket.read_to_end(&mut Vec::new()).unwrap_or_else(|cause| panic!("after {sent:?}: {cause}"));
    }
}
