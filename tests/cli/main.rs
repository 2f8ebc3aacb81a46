//! Drives the `tilegate` binary as a user does, in scratch repositories.

mod kit;

mod archives;
mod cache;
mod canonical;
mod containers;
mod contract;
mod datasets;
mod docs;
#[cfg(target_os = "linux")]
mod faults;
mod gate;
mod golden;
mod history;
mod limits;
mod mutate;
mod pictures;
mod policy;
mod regress;
mod reports;
mod shared;
mod store;
mod verify;
