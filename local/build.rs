//! Generates the router from the contract and the list of served routes.

use std::path::Path;

use beakr_codegen::{emit::server, snapshot::read_toml};

const ROUTES: &str = "routes.toml";

fn main() {
    beakr_codegen::build::run(beakr_contract::dir(), &[ROUTES], |snapshot| {
        server::emit(&snapshot.api()?, &snapshot.public, &read_toml(Path::new(ROUTES))?, ROUTES)
    });
}
