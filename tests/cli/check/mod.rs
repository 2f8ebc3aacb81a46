//! `check`: its verdicts, what it says of a change, and its shortcuts.

mod area;
mod cache;
mod classes;
mod expect;
mod impact;
mod list_tiles;
mod order;
mod receipts;
mod same_map;
mod scripts;
mod sizes;
mod style;
mod styled;
mod values;
mod verdicts;
