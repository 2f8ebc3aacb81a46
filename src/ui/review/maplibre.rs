//! Pins the version of MapLibre GL JS that the page loads, from a CDN or from a local folder.

use std::path::Path;

use serde::Serialize;

use crate::base::support::error::{At, Result};

/// `tests/oracle/package.json` names the same version, and the browser tests there check the hashes below.
const VERSION: &str = "6.22.0";

struct PinnedFile {
    name: &'static str,
    /// The browser refuses a file with any other hash.
    integrity: &'static str,
}

const SCRIPT: PinnedFile = PinnedFile {
    name: "maplibre-gl.mjs",
    integrity: "sha384-b/+WndgAfRx18rL8sxDgBQxaX8wwW5DoPPgbnWVjMsnTEEEIQYduyRhrDkAJRZmj",
};
const WORKER: PinnedFile = PinnedFile {
    name: "maplibre-gl-worker.mjs",
    integrity: "sha384-Tn2t8J83he9JYuGmgZ+EfG2zKMMSR4G0aeEly77McqDiUiAlhUKOBvJM0lGKy7bj",
};
const STYLE_SHEET: PinnedFile = PinnedFile {
    name: "maplibre-gl.css",
    integrity: "sha384-JF+nm1xJ1Wse+O5mj+7zpKoPWmNhYx6UJf/zX+dqkO6GfbdjW/xnduVFSSPStPdA",
};

/// The names and contents of the files that were read from a folder. If there are none, the page uses the CDN.
#[derive(Default)]
pub(crate) struct Maplibre(Vec<(&'static str, Vec<u8>)>);

#[derive(Serialize)]
struct AssetLink {
    url: String,
    integrity: &'static str,
}

#[derive(Serialize)]
pub(super) struct Links {
    version: &'static str,
    script: AssetLink,
    worker: AssetLink,
    style_sheet: AssetLink,
}

impl Maplibre {
    /// Reads the files from the folder of the npm package, or from its `dist` folder. No other file there is ever
    /// served.
    pub fn read(folder: &Path) -> Result<Self> {
        let mut dist = folder.join("dist");
        if !dist.is_dir() {
            dist = folder.to_owned();
        }
        let hint = format!("run `npm install maplibre-gl@{VERSION}`, then pass --maplibre node_modules/maplibre-gl");
        let mut files = Vec::new();
        for file in [SCRIPT, WORKER, STYLE_SHEET] {
            let path = dist.join(file.name);
            files.push((file.name, std::fs::read(&path).at(&path).map_err(|error| error.hint(hint.clone()))?));
        }
        Ok(Self(files))
    }

    pub(super) fn file(&self, name: &str) -> Option<&[u8]> {
        self.0.iter().find(|(known, _)| *known == name).map(|(_, bytes)| &bytes[..])
    }

    pub(super) fn links(&self) -> Links {
        let cdn = format!("https://cdn.jsdelivr.net/npm/maplibre-gl@{VERSION}/dist");
        let base = if self.0.is_empty() { &cdn } else { "/maplibre" };
        let link = |file: PinnedFile| AssetLink { url: format!("{base}/{}", file.name), integrity: file.integrity };
        Links { version: VERSION, script: link(SCRIPT), worker: link(WORKER), style_sheet: link(STYLE_SHEET) }
    }
}
