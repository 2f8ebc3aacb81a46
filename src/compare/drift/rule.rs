//! The table of `drift`'s rules. The file that judges a rule opens with its paragraphs, which the docs repeat.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! rules {
    ($($rule:ident, $name:literal;)*) => {
        /// In the order of reports.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub(crate) enum DriftRule {
            $(#[serde(rename = $name)] $rule,)*
        }

        impl DriftRule {
            pub const ALL: &[Self] = &[$(Self::$rule,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$rule => $name,)*
                }
            }
        }
    };
}

rules! {
    StyleBroken, "style-broken";
    Landmark, "landmark";
    Label, "label";
    TileLost, "tile-lost";
    LayerLost, "layer-lost";
    KeyLost, "key-lost";
    ValueLost, "value-lost";
    TypeChanged, "type-changed";
    Names, "names";
    Number, "number";
    KeyShare, "key-share";
    ValueShare, "value-share";
    Spike, "spike";
    Amount, "amount";
    Region, "region";
}

impl DriftRule {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.name() == name)
    }
}

impl fmt::Display for DriftRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
