//! Generates the models and methods from the contract.

use beakr_codegen::emit::sdk::{self, Options};

fn main() {
    let options = Options { client: "Beakr", private: std::env::var_os("CARGO_FEATURE_PRIVATE_API").is_some() };
    beakr_codegen::build::run(beakr_contract::dir(), &[], |snapshot| sdk::emit(&snapshot.api()?, options));
}
