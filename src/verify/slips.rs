//! Keeps a mistyped name, or a run that looked at nothing, from passing for a clean result.

use super::inventory::Inventory;
use super::settings::{LayerList, Origin};
use super::subject::Subject;
use super::totals::Totals;
use crate::support::error::Result;

pub(super) fn check(subject: &Subject<'_>, inventory: &Inventory, totals: &mut Totals<'_>) -> Result<()> {
    let Subject { archive, filter, settings, .. } = subject;
    if !filter.is_narrowed() {
        totals.note_unused_exceptions();
    } else if inventory.tiles == 0 {
        return Err(archive.refusal(format!("there is no tile within {filter}")));
    }
    // Damage may be what hides a layer, and its findings say more than a refusal would.
    let is_damaged = inventory.tiles == 0 || inventory.undecodable_tiles > 0;
    if is_damaged && totals.has_errors() {
        return Ok(());
    }
    if is_damaged && inventory.layers.is_empty() {
        return Err(archive.refusal("no tile can be read, and the rule that says why is silenced"));
    }
    if let Some(name) = filter.layers.iter().find(|name| !subject.has_seen(name, inventory))
        && !totals.has_errors()
    {
        return Err(archive.refusal(format!("there is no layer {name:?} in the tiles that were chosen")));
    }
    check_layers(&settings.line_layers, "line_layers", subject, inventory, totals)?;
    check_layers(&settings.area_layers, "area_layers", subject, inventory, totals)
}

fn check_layers(
    list: &LayerList,
    setting: &str,
    subject: &Subject<'_>,
    inventory: &Inventory,
    totals: &mut Totals<'_>,
) -> Result<()> {
    // An empty name is how a flag gives an empty list.
    for name in list.names.iter().filter(|name| !name.is_empty() && !subject.knows_layer(name, inventory)) {
        let cause = format!("names layer {name:?}, which is neither seen nor declared");
        match list.origin {
            Origin::Default => {}
            Origin::File => totals.warnings.push(format!("{setting} in verify.toml {cause}")),
            Origin::Flag => {
                let refusal = subject.archive.refusal(format!("--{} {cause}", setting.replace('_', "-")));
                return Err(refusal.hint("`tilegate inspect ARCHIVE` lists the layers"));
            }
        }
    }
    Ok(())
}
