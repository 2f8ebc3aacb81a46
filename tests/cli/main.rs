//! Drives the `tilegate` binary as a user does, in scratch repositories.

// Helpers and fixtures. The tests share nothing but these.
mod kit;

// One module for each command.
mod bless;
mod check;
#[cfg(unix)]
mod ci;
mod diff;
mod digest;
mod drift;
mod inspect;
mod mutate;
mod regress;
mod render;
mod store;
mod upgrade;
mod verify;

// What concerns every command.
mod archives;
mod datasets;
mod pages;
mod project;
mod real_data;
mod reports;
