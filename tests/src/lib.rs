//! End-to-end tests of the beakr binary.
