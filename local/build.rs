//! Generates the router from the contract and the list of served routes, and the lists of common words.

use std::{env, fs, path::Path};

use beakr_codegen::{emit::server, snapshot::read_toml};

const ROUTES: &str = "routes.toml";
/// The languages of `src/search/languages.rs` that have a published list.
const LANGUAGES: &str =
    "ar az ca cs da de el en eo es et eu fa fi fr ga hi hr hu hy id it lt ne nl no pl pt ro ru st sv ta tr uk";

fn main() {
    write_stop_words();
    beakr_codegen::build::run(beakr_contract::dir(), &[ROUTES], |snapshot| {
        server::emit(&snapshot.api()?, &snapshot.public, &read_toml(Path::new(ROUTES))?, ROUTES)
    });
}

/// One string for each language. The crate's own tables hold a pointer for each word, which every start would relocate.
fn write_stop_words() {
    let arm = |code| format!("{code:?} => {:?},", stop_words::get(code).join(" "));
    let arms: String = LANGUAGES.split(' ').map(arm).collect();
    let source = format!("fn stop_words(code: &str) -> &'static str {{ match code {{ {arms} _ => \"\" }} }}");
    let folder = env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("stop_words.rs"), source).expect("OUT_DIR is writable");
}
