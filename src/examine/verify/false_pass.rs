//! Prevents a false pass: a mistyped name, or a run that checked nothing, must not look like a clean result.

use super::settings::Origin;
use super::totals::FindingTotals;
use super::verification::Verification;
use crate::base::support::error::Result;
use crate::base::support::remedy::Remedy;
use crate::base::support::text::quoted;

/// Refuses the run if it checked nothing, or if a flag names an unknown layer. It also notes unused exceptions.
pub(super) fn prevent(verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
    let Verification { archive, filter, contents, .. } = verification;
    if !filter.is_narrowed() {
        totals.note_unused_exceptions();
    } else if contents.tiles == 0 {
        return Err(archive.refusal(format!("there is no tile within {filter}")));
    }
    // Damage may be the reason why a layer is missing, and the findings about the damage say more than a refusal would.
    let is_damaged = contents.tiles == 0 || contents.undecodable_tiles > 0;
    if is_damaged && totals.has_errors() {
        return Ok(());
    }
    if is_damaged && contents.layers.is_empty() {
        return Err(archive.refusal("no tile can be read, and the rule that would report the cause is silenced"));
    }
    if let Some(name) = filter.layers.iter().find(|name| !verification.has_seen(name))
        && !totals.has_errors()
    {
        return Err(archive.refusal(format!("there is no layer {} in the selected tiles", quoted(name))));
    }
    check_layer_lists(verification, totals)
}

/// Looks for unknown layer names in the settings. Such a name is an error in a flag, and a warning in `verify.toml`.
fn check_layer_lists(verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
    let settings = verification.settings;
    for allowed in &settings.allowed_in_layers {
        if !allowed.name.as_ref().is_some_and(|name| verification.knows_layer(name)) {
            let cause = format!("--allow {} names a layer that is not in the tiles or the metadata", quoted(allowed));
            return Err(verification.archive.refusal(cause).advise("to list the layers, run", Remedy::Inspect));
        }
    }
    for (setting, list) in [("line_layers", &settings.line_layers), ("area_layers", &settings.area_layers)] {
        // A flag with an empty value gives one empty name, which stands for an empty list.
        for name in list.names.iter().filter(|name| !name.is_empty() && !verification.knows_layer(name)) {
            let cause = format!("names layer {}, which is not in the tiles or the metadata", quoted(name));
            match list.origin {
                Origin::Default => {}
                Origin::File => totals.warnings.push(format!("{setting} in verify.toml {cause}")),
                Origin::Flag => {
                    let refusal = verification.archive.refusal(format!("--{} {cause}", setting.replace('_', "-")));
                    return Err(refusal.advise("to list the layers, run", Remedy::Inspect));
                }
            }
        }
    }
    Ok(())
}
