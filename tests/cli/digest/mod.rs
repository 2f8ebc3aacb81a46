//! `digest`: which archives have the same root hash.

mod canonical;
mod containers;
