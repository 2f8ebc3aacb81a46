//! x
#![allow(dead_code, unused_imports)]
mod support; mod tile; mod archive; mod mvt; mod canon;
mod store; mod scan;
mod render; mod baseline;
mod regress; mod verify; mod mutate; pub use support::error::*;
