//! Projects with several datasets, and what surrounds a baseline: git, and the files that commands write.

#[cfg(unix)]
mod action;
mod all;
mod config;
mod git;
mod outputs;
