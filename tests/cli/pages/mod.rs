//! The pages of `--html`. How they behave in a browser is tested by `tests/oracle/page.test.js`.

mod files;
mod lists;
mod maps;
