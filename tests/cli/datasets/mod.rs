//! Projects with several datasets.
