//! Tests of the project itself: its documents and the order of its modules.

mod docs;
mod imports;
mod walkthroughs;
