//! `bless`: what a baseline records, and what happens when writing it fails.

mod contract;
#[cfg(target_os = "linux")]
mod faults;
mod policy;
mod secrets;
