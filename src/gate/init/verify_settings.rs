//! Drafts a first `verify.toml`. The draft is as strict as the archive allows, so an archive that passed `verify` with
//! the default settings still passes.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::LayerTypes;
use crate::base::feature::GeometryType;
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::tile::{TileFilter, is_boundary_layer, is_water_layer};
use crate::examine::verify::{Rule, Severity, VerifySettings, verify};
use crate::read::archive::Archive;

/// The draft denies each of these rules if the archive has none of its findings.
const DENIED_RULES: [Rule; 2] = [Rule::Seam, Rule::ZoomGap];

/// What `verify` found in the archive while the settings were drafted.
#[derive(Default)]
pub(crate) struct SettingsTrial {
    /// The rules that the draft does not deny, with the number of their findings.
    pub not_denied: BTreeMap<Rule, u64>,
    /// The layers that the draft leaves out of `area_layers` or `line_layers`, by the rule that would fail in them.
    pub left_out: BTreeMap<Rule, BTreeSet<String>>,
    /// The number of errors of each rule. The archive has these under the default settings too.
    pub errors: BTreeMap<Rule, u64>,
}

pub(super) struct SettingsDraft {
    pub text: String,
    pub trial: SettingsTrial,
}

/// Runs `verify` with the strictest settings, and then relaxes each setting that the archive fails.
pub(super) fn draft(layers: &LayerTypes, archive: &Archive, pool: &Pool) -> Result<SettingsDraft> {
    let mut trial = SettingsTrial::default();
    let strictest: VerifySettings = toml::from_str(&text(layers, &trial)).expect("the draft is valid");
    let verified = verify(archive, &strictest, TileFilter::ALL, pool)?;
    let defaults = VerifySettings::default();
    for group in verified.groups.iter().filter(|group| group.level == Severity::Error) {
        let layer = group.layer.clone().unwrap_or_default();
        // The draft adds layers to these two lists by their names. If the rule fails in such a layer, it is taken out.
        let is_in_guessed_layer = match group.rule {
            Rule::SelfIntersection => !defaults.area_layers.contains(&layer),
            Rule::DuplicateLine => !defaults.line_layers.contains(&layer),
            _ => false,
        };
        if is_in_guessed_layer {
            trial.left_out.entry(group.rule).or_default().insert(layer);
            continue;
        }
        let counts = if DENIED_RULES.contains(&group.rule) { &mut trial.not_denied } else { &mut trial.errors };
        let count = counts.entry(group.rule).or_default();
        *count = count.saturating_add(group.count);
    }
    Ok(SettingsDraft { text: text(layers, &trial), trial })
}

fn deny_line(trial: &SettingsTrial) -> String {
    let quoted = |rule: &Rule| format!("\"{rule}\"");
    let denied = DENIED_RULES.iter().filter(|rule| !trial.not_denied.contains_key(rule)).map(quoted).join(", ");
    if trial.not_denied.is_empty() {
        return format!("deny = [{denied}]");
    }
    let not_denied = trial.not_denied.keys().map(quoted).join(" and ");
    format!("deny = [{denied}] # Add {not_denied} once the archive has no such warnings.")
}

/// Writes the draft, without the rules and the layers that `trial` found to fail.
fn text(layers: &LayerTypes, trial: &SettingsTrial) -> String {
    let list = |rule: Rule, kind: GeometryType, fits: fn(&str) -> bool| {
        let guessed = layers.iter().filter(|(name, types)| fits(name) && types.contains_key(&kind));
        let passing = guessed.filter(|(name, _)| !trial.left_out.get(&rule).is_some_and(|names| names.contains(*name)));
        toml::Value::Array(passing.map(|(name, _)| name.as_str().into()).collect())
    };
    let lines = [
        "# The settings of `tilegate verify`. Flags override them.",
        "",
        "# A warning from one of these rules makes the archive fail.",
        &deny_line(trial),
        "# In these layers a ring that crosses itself is an error.",
        &format!("area_layers = {}", list(Rule::SelfIntersection, GeometryType::POLYGON, is_water_layer)),
        "# In these layers no line may be drawn twice.",
        &format!("line_layers = {}", list(Rule::DuplicateLine, GeometryType::LINE, is_boundary_layer)),
        "# A tile that is larger than this makes the archive fail.",
        "# max_tile_bytes = 500000",
        "",
        "# A landmark is a test that every build must pass:",
        "# [[landmark]]",
        "# name = \"Every town has a name\"",
        "# layer = \"place\"",
        "# where = { class = \"town\" }",
        "# require = { name = \"*\" }",
    ];
    lines.join("\n") + "\n"
}
