//! `beakr_version`, `update_beakr` and the notice, against a loopback release server.

use serde_json::json;

use super::{Host, assert_has};
use crate::update::{Releases, installed};

#[test]
fn an_agent_hears_of_a_release_and_can_install_it() {
    let releases = Releases::with("99.0.0");
    let (sandbox, binary, _folder) = installed(&releases);
    sandbox.write(sandbox.home(".beakr/release_check.json"), r#"{"version": 1, "checked_at": 0, "latest": "98.0.0"}"#);
    let mut host = Host::start(sandbox.without("BEAKR_NO_UPDATE_CHECK"), "mcp");
    assert_has(host.server["instructions"].as_str().unwrap(), "beakr 98.0.0 is available");
    assert_eq!(releases.requests(), 0);
    for _ in 0..2 {
        assert_has(&host.ok("beakr_version", json!({})), "beakr 99.0.0 is available");
    }
    assert_eq!(releases.requests(), 1);
    assert_has(&host.ok("update_beakr", json!({})), "to 99.0.0. Restart");
    assert_has(&std::fs::read_to_string(binary).unwrap(), "beakr-cli 99.0.0");
}
