//! The report of `init`.

use std::path::Path;

use itertools::Itertools;

use super::{Fields, Report};
use crate::base::support::text::{counted, grouped};
use crate::examine::verify::Rule;
use crate::gate::init::{SettingsTrial, Started, StartedFile};

const MAX_LAYERS_NAMED: usize = 12;

fn unstyled_warning(layers: &[String]) -> Option<String> {
    let names = layers.iter().take(MAX_LAYERS_NAMED).map(|name| format!("{name:?}")).join(", ");
    let more = if layers.len() > MAX_LAYERS_NAMED { " and more" } else { "" };
    (!layers.is_empty()).then(|| format!("the kept style lacks {names}{more}, which pictures will paint in magenta"))
}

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
            warnings.push(format!("verify.toml leaves {layer:?} out of {setting}, since {rule} would fail there"));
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

pub(crate) fn init(dataset: &str, archive: &Path, started: &Started) -> Report {
    let line = |file: &StartedFile| format!("{} {}", if file.written { "wrote" } else { "kept" }, file.path.display());
    Report::done()
        .headline(format!("started dataset {dataset} from {}", archive.display()))
        .text(started.files.iter().map(line))
        .table(["tile", "chosen as"], started.tiles.iter().map(|it| [it.tile.to_string(), it.note.to_owned()]))
        .warn(unstyled_warning(&started.unstyled_layers))
        .warn(started.settings_trial.iter().flat_map(settings_warnings))
        .with_dataset(dataset)
        .with_archive(archive)
        .with(Fields::Init { files: &started.files, tiles: &started.tiles })
}
