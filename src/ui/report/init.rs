//! The report of `init`.

use std::path::Path;

use itertools::Itertools;

use super::{JsonFields, Report};
use crate::base::support::text::{counted, grouped, quoted, shell_path};
use crate::examine::verify::Rule;
use crate::gate::init::{SettingsTrial, Started, StartedFile};
use crate::read::archive::Archive;

const MAX_LAYERS_NAMED: usize = 12;

/// Returns a warning about the layers that the project's existing style has no colours for, if there are any.
fn unstyled_warning(layers: &[String]) -> Option<String> {
    if layers.is_empty() {
        return None;
    }
    let names = layers.iter().take(MAX_LAYERS_NAMED).map(quoted).join(", ");
    let more = if layers.len() > MAX_LAYERS_NAMED { " and more" } else { "" };
    Some(format!("style.toml has no colours for the layers {names}{more}, so pictures draw them in magenta"))
}

/// Returns a warning for each way in which `init` weakened `verify.toml` to suit the archive, and one if the archive
/// still fails `verify`.
fn settings_warnings(trial: &SettingsTrial) -> Vec<String> {
    let mut warnings = Vec::new();
    for (rule, &count) in &trial.not_denied {
        let usual = if *rule == Rule::ZoomGap {
            "; that is usual in a sample of tiles, and a defect in a whole map"
        } else {
            ""
        };
        let findings = counted(count, &rule.name().replace('-', " "));
        warnings.push(format!("verify.toml does not deny {rule}, since the archive has {findings}{usual}"));
    }
    for (rule, layers) in &trial.left_out {
        let setting = if *rule == Rule::DuplicateLine { "line_layers" } else { "area_layers" };
        for layer in layers {
            warnings
                .push(format!("verify.toml leaves {} out of {setting}, since {rule} would fail there", quoted(layer)));
        }
    }
    if !trial.errors.is_empty() {
        let errors = trial.errors.iter().map(|(rule, &count)| format!("{rule} ({})", grouped(count))).join(", ");
        warnings.push(format!(
            "the archive fails `verify`, on {errors}; fix these, or list them as [[known]] in verify.toml"
        ));
    }
    warnings
}

/// Returns warnings about the parts of the user's URL that `dataset.toml` does not store, with advice on secrets.
pub(crate) fn secret_warnings(given: &Path, stored: &Path) -> Vec<String> {
    let given = given.to_string_lossy();
    let stored = stored.to_string_lossy();
    let mut warnings = Vec::new();
    // A key in the URL is stored as `${NAME}`. A variable that the user wrote needs no warning.
    let variables = stored.split("${").skip(1).filter_map(|rest| rest.split('}').next());
    let new_variables = variables.filter(|name| !given.contains(name)).map(|name| format!("${{{name}}}")).join(" and ");
    if !new_variables.is_empty() {
        warnings.push(format!(
            "the URL seems to contain a key, so dataset.toml has {new_variables} in its place; set that in the \
             environment before the next command, or restore the URL there if it has no secret"
        ));
    }
    // A stored URL with fewer of these characters has lost its password or a part of its query.
    let separators = |url: &str| url.matches(['@', '?', '&']).count();
    if separators(&stored) < separators(&given) {
        warnings.push(
            "dataset.toml keeps neither the URL's query nor its password; if the server needs them, add them there, \
             and write each secret as ${VARIABLE}, which is read from the environment"
                .to_owned(),
        );
    }
    warnings
}

/// Returns a line that says that the folder is read as z/x/y. A folder does not show whether it is z/x/y or z/y/x, and
/// the wrong order gives a mirrored map that still passes.
fn assumed_order_line(folder: &Path) -> String {
    let template = shell_path(&folder.join("{z}/{y}/{x}.pbf"));
    format!("the folder is read as z/x/y; if it is z/y/x, as Esri exports it, the archive must be given as {template}")
}

fn unsaved_flags_warning(config: &Path) -> String {
    format!("this command's archive and flags were not saved; to change the settings, edit {}", config.display())
}

pub(crate) fn init(dataset: &str, archive: &Archive, started: &Started) -> Report {
    let line = |file: &StartedFile| format!("{} {}", if file.written { "wrote" } else { "kept" }, file.path.display());
    let headline = if started.existed {
        format!("started no new dataset: {dataset} exists already")
    } else {
        format!("started dataset {dataset} from {}", archive.path.display())
    };
    Report::done()
        .headline(headline)
        .warn(started.differing_config.as_deref().map(unsaved_flags_warning))
        .text(archive.has_assumed_order().then(|| assumed_order_line(&archive.path)))
        .text(started.files.iter().map(line))
        .table(["tile", "chosen as"], started.tiles.iter().map(|it| [it.tile.to_string(), it.note.to_owned()]))
        .warn(unstyled_warning(&started.unstyled_layers))
        .warn(started.settings_trial.iter().flat_map(settings_warnings))
        .with_dataset(dataset)
        .with_archive(&archive.path)
        .with(JsonFields::Init { files: &started.files, tiles: &started.tiles })
}
