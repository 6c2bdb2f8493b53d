//! Tests of the SDK alone.

mod cards;
mod citations;
mod ctx;
mod faults;
mod installation;
mod redaction;
mod render;
mod runs;
mod transfers;
mod transport;
