//! Writes each language's stop words as one string. The crate that publishes them holds a pointer for each word, which
//! every start would relocate.

use std::{env, fs, path::Path};

/// The languages of `src/languages.rs` that have a published list.
const LANGUAGES: &str =
    "ar az ca cs da de el en eo es et eu fa fi fr ga hi hr hu hy id it lt ne nl no pl pt ro ru st sv ta tr uk";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let arm = |code| format!("{code:?} => {:?},", stop_words::get(code).join(" "));
    let arms: String = LANGUAGES.split(' ').map(arm).collect();
    let source = format!("fn stop_words(code: &str) -> &'static str {{ match code {{ {arms} _ => \"\" }} }}");
    let folder = env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("stop_words.rs"), source).expect("OUT_DIR is writable");
}
