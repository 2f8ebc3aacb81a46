//! Compares two tables of the census. The result has a row for each name that can be compared, and one for all others.

use std::collections::BTreeMap;

use super::{Evidence, Fact};
use crate::base::support::sides::Sides;
use crate::snapshot::census::{Aligned, Name, TableRow};

/// One row of a comparison of layers or of keys.
pub(crate) enum Row<T> {
    Named(Name, T),
    /// The names beyond a limit of the census, of which only a sum is known.
    Unlisted(Unlisted),
}

/// The shared row of the layers or keys that have no row of their own.
pub(crate) struct Unlisted {
    /// The number of features in the unlisted layers, or the number of attributes with an unlisted key.
    pub count: Sides<u64>,
    /// Whether the unlisted layers or keys are unchanged.
    pub is_kept: Fact<bool>,
    /// The names that had their own row on the old side and have none on the new side. Each is either gone or now
    /// unlisted. The value is the number of features that it had.
    pub crowded_out: BTreeMap<Name, u64>,
}

impl<T> Row<T> {
    /// Makes the rows of a comparison. `compare` is given each name, and its row on each side that has one.
    pub(super) fn all<C: TableRow>(
        aligned: &Aligned<'_, C>,
        evidence: Evidence<'_>,
        compare: impl Fn(&[u8], Sides<Option<&C>>) -> T,
    ) -> Vec<Self> {
        let named = aligned.rows.iter().map(|(name, rows)| Self::Named(Name::from(*name), compare(name, *rows)));
        let unlisted = aligned.others.map(|others| Unlisted {
            count: others.map(|others| others.count),
            is_kept: evidence.prove(|_| others.are_equal()),
            crowded_out: aligned
                .crowded_out
                .iter()
                .map(|(name, row)| (Name::from(*name), row.summary().count))
                .collect(),
        });
        named.chain(unlisted.map(Self::Unlisted)).collect()
    }

    pub(super) fn named_mut(rows: &mut [Self]) -> impl Iterator<Item = (&Name, &mut T)> {
        rows.iter_mut().filter_map(|row| match row {
            Self::Named(name, facts) => Some((&*name, facts)),
            Self::Unlisted(_) => None,
        })
    }

    /// The row with this name, if there is one.
    pub(super) fn find<'a>(rows: &'a [Self], name: &[u8]) -> Option<&'a T> {
        Self::named(rows).find(|(own, _)| ***own == *name).map(|(_, facts)| facts)
    }

    /// Iterates over the rows that have a name. Code that decides a verdict must read the unlisted row too.
    pub fn named(rows: &[Self]) -> impl Iterator<Item = (&Name, &T)> {
        rows.iter().filter_map(|row| match row {
            Self::Named(name, facts) => Some((name, facts)),
            Self::Unlisted(_) => None,
        })
    }
}
