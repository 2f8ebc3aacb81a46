//! `check`: its verdicts, what it says of a change, and its shortcuts.

mod cache;
mod expect;
mod list_tiles;
mod receipts;
mod sizes;
mod style;
mod values;
mod verdicts;
