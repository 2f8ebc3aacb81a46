//! Drafts a first `dataset.toml`.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use toml::Value;

use crate::base::support::error::Result;
use crate::base::tile::Bounds;
use crate::gate::baseline::{Dataset, Declared};
use crate::read::archive::{Archive, Area, KEY_VARIABLE, is_url, name_to_store};
use crate::snapshot::map_style::MapStyle;

/// Returns the archive's location as `dataset.toml` records it: a path as it is, or a URL without its secrets.
///
/// A key in a URL is replaced by an environment variable. If two datasets shared one variable for different keys, both
/// would check the same tiles. So the variable is named after the dataset if another dataset uses the default name.
pub(crate) fn archive_location(dataset: &Dataset, given: &Path) -> Result<PathBuf> {
    if !is_url(given) {
        return Ok(given.to_owned());
    }
    let mut url = name_to_store(given);
    let mut is_taken = false;
    for other in dataset.project.datasets()?.iter().filter(|other| other.name != dataset.name) {
        is_taken |= other.config()?.archive.is_some_and(|archive| archive.to_string_lossy().contains(KEY_VARIABLE));
    }
    if is_taken && !given.to_string_lossy().contains(KEY_VARIABLE) {
        let name = dataset.name.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        url = url.replace(KEY_VARIABLE, &format!("{KEY_VARIABLE}_{name}"));
    }
    Ok(url.into())
}

/// Returns the text of the file. `path` is the location to record, which [`archive_location`] gives.
pub(crate) fn first_config(
    dataset: &Dataset,
    path: &Path,
    archive: &Archive,
    declared: &Declared,
    map_style: Option<&MapStyle>,
) -> Result<String> {
    let inputs = Value::Array(declared.inputs.iter().map(|path| location(dataset, path)).collect());
    declared.require_one_value_each()?;
    let set: toml::Table = declared.settings.iter().map(|(key, value)| (key.clone(), value.as_str().into())).collect();
    let mut lines = vec![
        "# The defaults for this dataset. Flags override them. Paths are relative to the parent of corpus/.".to_owned(),
    ];
    if is_url(path) {
        lines.push(
            "# This file is committed, so keep secrets in environment variables, and write ${VARIABLE} here.".into(),
        );
    }
    lines.push(format!("archive = {}", location(dataset, path)));
    lines.push(format!("inputs = {inputs}"));
    lines.push(format!("set = {}", Value::Table(set)));
    if let Some(area) = archive.area() {
        lines.extend(area_lines(area));
        let absent_statuses = &dataset.project.crawl.absent_statuses;
        if !absent_statuses.is_empty() {
            lines.push(format!("absent_status = [{}]", absent_statuses.iter().join(", ")));
        }
    }
    if let Some(style) = map_style {
        lines.extend(style_lines(dataset, style));
    }
    lines.push("# The copy in production, a path or a URL, for `--against published`:".into());
    lines.push(format!("# published = \"https://example.com/{}.pmtiles\"\n", dataset.name));
    Ok(lines.join("\n"))
}

/// Returns a path or a URL as `dataset.toml` records it. A path starts at the project's root, and a URL has no secrets.
fn location(dataset: &Dataset, path: &Path) -> Value {
    Value::String(if is_url(path) { name_to_store(path) } else { dataset.project.path_from_root(path) })
}

/// Returns the lines for `bbox` and `zoom`. A value that came from the server is written as a comment, so that it
/// keeps following what the server declares.
fn area_lines(area: &Area) -> Vec<String> {
    let list = |it: &Bounds| format!("[{}, {}, {}, {}]", it.west, it.south, it.east, it.north);
    let bbox = format!("bbox = [{}]", area.boxes.iter().map(list).join(", "));
    let zoom = format!("zoom = \"{}\"", area.zoom_list());
    let mut lines = vec!["# The tiles to fetch: west, south, east and north of each box.".to_owned()];
    if area.followed.bounds.is_some() || area.followed.zooms.is_some() {
        lines.push("# If `bbox` or `zoom` is not set, it grows with what the server declares.".into());
    }
    lines.push(if area.followed.bounds.is_some() { format!("# {bbox}") } else { bbox });
    lines.push(if area.followed.zooms.is_some() { format!("# {zoom}") } else { zoom });
    lines
}

fn style_lines(dataset: &Dataset, style: &MapStyle) -> Vec<String> {
    let mut lines = vec![format!("map_style = {}", location(dataset, &style.path))];
    if style.json["sources"].as_object().is_some_and(|sources| sources.len() > 1) {
        lines.push(format!("map_source = {}", Value::from(style.source.as_str())));
    }
    lines.push("pictures = \"map\"".into());
    if !style.json["sprite"].is_null() {
        lines.push("# Name the JSON index of the style's sprite, so that `verify` can find missing icons:".into());
        lines.push("# sprite = \"sprite.json\"".into());
    }
    lines
}
