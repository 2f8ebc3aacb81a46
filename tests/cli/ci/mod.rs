//! `ci`, on branches of a small tile generator.

mod after_merge;
mod base;
mod generator;
mod harm;
mod merges;
mod settings;
mod trailers;
mod verdicts;
