//! Archives as they are met in the field. Those behind real servers are tested in `tests/servers`.

#[cfg(unix)]
mod changing;
mod faults;
mod folders;
mod limits;
#[cfg(feature = "mlt")]
mod mlt;
mod urls;
