//! `store`: the objects of a baseline, and their garbage.

mod ignored;
mod objects;
mod uncommitted;
