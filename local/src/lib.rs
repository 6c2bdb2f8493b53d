//! An embedded Beakr engine over SQLite, for use with no account.
