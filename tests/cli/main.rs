//! Drives the `tilegate` binary as a user does, in scratch repositories.

mod kit;

mod archives;
mod cache;
mod canonical;
mod changes;
mod containers;
mod contract;
mod datasets;
mod docs;
mod drift;
#[cfg(target_os = "linux")]
mod faults;
mod gate;
mod golden;
mod history;
mod limits;
mod mutate;
mod pictures;
mod policy;
mod receipts;
mod regress;
mod reports;
mod shared;
mod shared_gate;
mod store;
mod upgrade;
mod verify;
mod walkthroughs;
