//! The Beakr command line.
