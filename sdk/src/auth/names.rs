//! Beakr's words in a sign-in.

use beakr_runtime::sign_in::Names;

pub(super) const NAMES: Names = Names {
    program: "beakr",
    title: "Beakr",
    user_agent: None,
    again: "run `beakr auth login` again",
    otherwise: "create an API key in the web app, then run `beakr auth login --with-api-key`",
    mask: crate::text::mask,
};
