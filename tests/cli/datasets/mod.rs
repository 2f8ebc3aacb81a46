//! Projects with several datasets, and what surrounds a baseline: git, and the files that commands write.

mod all;
mod config;
mod git;
mod outputs;
