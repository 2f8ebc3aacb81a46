//! The list of `drift`'s rules. Each rule is described at the top of the file that implements it.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

/// The rules, in the order in which reports list them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum DriftRule {
    StyleBroken,
    Landmark,
    Attribution,
    Label,
    TileLost,
    LayerLost,
    KeyLost,
    ValueLost,
    TypeChanged,
    Names,
    Number,
    KeyShare,
    ValueShare,
    Reshuffle,
    Shift,
    PileUp,
    Spike,
    Amount,
    Region,
}

impl DriftRule {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }
}
