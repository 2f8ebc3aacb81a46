//! Keeps a mistyped name, or a run that looked at nothing, from passing for a clean result.

use super::settings::Origin;
use super::totals::FindingTotals;
use super::verification::Verification;
use crate::base::support::error::Result;
use crate::base::support::remedy::Remedy;
use crate::base::support::text::quoted;

pub(super) fn prevent(verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
    let Verification { archive, filter, contents, .. } = verification;
    if !filter.is_narrowed() {
        totals.note_unused_exceptions();
    } else if contents.tiles == 0 {
        return Err(archive.refusal(format!("there is no tile within {filter}")));
    }
    // Damage may be what hides a layer, and its findings say more than a refusal would.
    let is_damaged = contents.tiles == 0 || contents.undecodable_tiles > 0;
    if is_damaged && totals.has_errors() {
        return Ok(());
    }
    if is_damaged && contents.layers.is_empty() {
        return Err(archive.refusal("no tile can be read, and the rule that says why is silenced"));
    }
    if let Some(name) = filter.layers.iter().find(|name| !verification.has_seen(name))
        && !totals.has_errors()
    {
        return Err(archive.refusal(format!("there is no layer {} in the tiles that were chosen", quoted(name))));
    }
    check_layer_lists(verification, totals)
}

fn check_layer_lists(verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
    let settings = verification.settings;
    for allowed in &settings.allowed_in_layers {
        if !allowed.name.as_ref().is_some_and(|name| verification.knows_layer(name)) {
            let cause = format!("--allow {} names a layer that is neither seen nor declared", quoted(allowed));
            return Err(verification.archive.refusal(cause).advise("to list the layers, run", Remedy::Inspect));
        }
    }
    for (setting, list) in [("line_layers", &settings.line_layers), ("area_layers", &settings.area_layers)] {
        // An empty name is how a flag gives an empty list.
        for name in list.names.iter().filter(|name| !name.is_empty() && !verification.knows_layer(name)) {
            let cause = format!("names layer {}, which is neither seen nor declared", quoted(name));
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
