//! The classes of difference, and a count of each.

use crate::base::support::stats;

/// Declares each class both as a variant of `Class` and as a field of `Counts`. Reports use the name of the field.
macro_rules! classes {
    ($($class:ident: $field:ident),*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        #[serde(rename_all = "snake_case")]
        pub(crate) enum Class {
            $($class,)*
        }

        impl Class {
            pub const ALL: &[Self] = &[$(Self::$class),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$class => stringify!($field),)*
                }
            }
        }

        #[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
        pub(crate) struct Counts {
            $(pub $field: u64,)*
        }

        impl Counts {
            pub fn of(&self, class: Class) -> u64 {
                match class {
                    $(Class::$class => self.$field,)*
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

impl Counts {
    pub fn any(&self) -> bool {
        *self != Self::default()
    }
}
