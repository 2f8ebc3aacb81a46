//! The classes of difference, and a count of each.

use crate::base::support::stats;

/// Declares each class both as a variant of `DifferenceClass` and as a field of `DifferenceCounts`. Reports use the
/// name of the field.
macro_rules! classes {
    ($($class:ident: $field:ident),*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        #[serde(rename_all = "snake_case")]
        pub(crate) enum DifferenceClass {
            $($class,)*
        }

        impl DifferenceClass {
            pub const ALL: &[Self] = &[$(Self::$class),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$class => stringify!($field),)*
                }
            }
        }

        #[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
        pub(crate) struct DifferenceCounts {
            $(pub $field: u64,)*
        }

        impl DifferenceCounts {
            pub fn of(&self, class: DifferenceClass) -> u64 {
                match class {
                    $(DifferenceClass::$class => self.$field,)*
                }
            }

            /// Adds `other` once for each tile.
            pub(super) fn add(&mut self, other: &Self, tiles: u64) {
                $(stats::add(&mut self.$field, other.$field, tiles);)*
            }
        }
    };
}

classes!(
    TilesAdded: tiles_added,
    TilesRemoved: tiles_removed,
    LayersAdded: layers_added,
    LayersRemoved: layers_removed,
    LayersChanged: layers_changed,
    FeaturesAdded: features_added,
    FeaturesRemoved: features_removed,
    AttributesChanged: attributes_changed,
    ToleranceMoved: tolerance_moved,
    StructuralMoved: structural_moved
);

impl DifferenceCounts {
    pub fn any(&self) -> bool {
        *self != Self::default()
    }
}
