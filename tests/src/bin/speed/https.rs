//! One call over HTTPS, where each program also has the system's roots to load.

use std::{
    fs,
    net::{TcpListener, TcpStream},
    process::{Command, Stdio},
    time::Duration,
};

use beakr_tests::{KEY, Sandbox, sample};

use crate::{
    Programs, Row,
    measure::{interleaved, run},
};

const SYSTEM_ROOTS: &str = "/etc/ssl/certs/ca-certificates.crt";
const NEW_CERTIFICATE: &str = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1";

pub fn one_call(programs: &Programs) -> Vec<Row> {
    let sandbox = Sandbox::new(&programs.beakr).without("ALL_PROXY").env("BEAKR_API_KEY", KEY);
    let openssl = |line: String| {
        let mut command = Command::new("openssl");
        command.args(line.split(' ')).current_dir(sandbox.path("")).stdout(Stdio::null()).stderr(Stdio::null());
        command
    };
    let leaf = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    for rest in
        ["-subj /CN=ca -keyout ca.key -out ca.pem".into(), format!("-subj /CN=api -keyout api.key -out api.pem {leaf}")]
    {
        assert!(openssl(format!("{NEW_CERTIFICATE} {rest}")).status().unwrap().success());
    }
    let roots = sandbox.write("roots.pem", fs::read_to_string(SYSTEM_ROOTS).unwrap() + &sandbox.read("ca.pem"));
    let me = sample("MeOut").to_string();
    sandbox.write(
        "v1/me",
        format!("HTTP/1.0 200 OK\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n{me}", me.len()),
    );
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut server =
        openssl(format!("s_server -quiet -HTTP -accept {address} -cert api.pem -key api.key")).spawn().unwrap();
    assert!((0..100).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        TcpStream::connect(address).is_ok()
    }));

    let url = format!("https://{address}");
    let sandbox = sandbox.env("BEAKR_BASE_URL", &url).env("SSL_CERT_FILE", &roots).env("CURL_CA_BUNDLE", &roots);
    let (mut beakr, mut curl) = (sandbox.command("api account whoami"), sandbox.program(&programs.curl));
    curl.args(["--silent", "--fail", "--header", &format!("Authorization: Bearer {KEY}"), &format!("{url}/v1/me")]);
    let [ours, curl] = interleaved(21, [&mut || run(&mut beakr), &mut || run(&mut curl)]);
    server.kill().unwrap();
    server.wait().unwrap();
    vec![Row {
        work: "The same call over HTTPS",
        ours: format!("{ours:.1} ms"),
        peer: format!("curl {curl:.1} ms"),
        result: format!("{:.2}x curl", ours / curl),
    }]
}
