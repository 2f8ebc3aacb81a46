//! Reads the baselines that earlier releases wrote. This is the only module that knows how the formats differ.
//!
//! The rest of the crate writes one format and computes in one. A baseline carries its [`StoredFormat`], whose methods
//! parse the baseline's objects into today's types. Where a format did not record a figure, the result says so, and a
//! comparison then treats that figure as an unknown fact.
//!
//! - Formats 2 and 3 have today's tile hash, and fewer figures. `format_2` and `format_3` read what they have.
//! - Format 1 has a different tile hash, which can miss a change. Two such baselines can be compared with each other,
//!   but no archive can pass against one. `format_1` keeps that hash only so that `upgrade` can check an archive
//!   before it blesses it.
//!
//! `docs/store-format.md` specifies each format.

mod format_1;
mod format_2;
mod format_3;

pub(crate) use self::format_1::parse_totals;
use super::open::roots_path;
use super::roots::{Unreadable, values};
use super::{Baseline, Contract, Roots};
use crate::base::support::error::{Error, Result};
use crate::base::support::remedy::Remedy;
use crate::snapshot::canon::SCHEME;
use crate::snapshot::census::{Drawn, Regions, ZoomCensus};
use crate::snapshot::map_style::MapStyle;
use crate::snapshot::scan::Scan;
use crate::snapshot::store::{Mode, ObjectId, ObjectKind, ObjectName};

/// The format that a baseline is stored in. Other modules use its methods, and never match on it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum StoredFormat {
    /// In place of a census for each zoom, format 1 has one object with each layer's totals.
    One {
        totals: ObjectId,
    },
    Two,
    Three,
    #[default]
    Four,
}

impl StoredFormat {
    pub const NEWEST: Self = Self::Four;

    pub fn number(self) -> u8 {
        match self {
            Self::One { .. } => 1,
            Self::Two => 2,
            Self::Three => 3,
            Self::Four => 4,
        }
    }

    /// The name of the tile hash. Two baselines' trees can be compared only if this is the same.
    pub fn scheme(self) -> &'static str {
        match self {
            Self::One { .. } => format_1::SCHEME,
            Self::Two | Self::Three | Self::Four => SCHEME,
        }
    }

    /// The version of the renderer in the releases that wrote this format. It is `None` for today's format.
    pub fn released_renderer(self) -> Option<u32> {
        match self {
            Self::One { .. } | Self::Two | Self::Three => Some(1),
            Self::Four => None,
        }
    }

    /// Finds out which format the lines of `roots` are in. It also returns the lines, without those that today's parser
    /// does not know.
    pub(super) fn read(lines: &str) -> Result<(Self, String), Unreadable> {
        if let Some(scheme) = values(lines, "scheme").find(|name| ![SCHEME, format_1::SCHEME].contains(name)) {
            return Err(Unreadable::Newer(format!("scheme {scheme}")));
        }
        let totals: Option<ObjectId> = values(lines, "census").find_map(|id| id.parse().ok());
        match (values(lines, "format").next(), totals) {
            (Some("1"), Some(totals)) => {
                Ok((Self::One { totals }, lines.replacen(&format!("census {totals}\n"), "", 1)))
            }
            (Some("2"), _) => Ok((Self::Two, lines.to_owned())),
            (Some("3"), _) => Ok((Self::Three, lines.to_owned())),
            (Some("4"), _) => Ok((Self::Four, lines.to_owned())),
            _ => Err(Unreadable::Damaged("its lines match no known format".into())),
        }
    }

    /// Whether `roots` has exactly the parts that this format records.
    pub(super) fn has_its_parts(self, roots: &Roots) -> bool {
        let is_whole = roots.has_its_root() && roots.has_census() && roots.receipts.is_some();
        match self {
            // In mode `buckets`, format 1 keeps nothing from which the root could be computed again.
            Self::One { .. } => roots.census.is_empty() && (roots.trees.mode != Mode::Leaves || roots.has_its_root()),
            Self::Two => is_whole && roots.regions.len() == 1 && roots.sizes.is_none(),
            Self::Three | Self::Four => is_whole && roots.regions.len() == 4 && roots.sizes.is_some(),
        }
    }

    /// Returns the object that contains each layer's totals, if they do not come from a census.
    pub(super) fn totals_object(self) -> Option<ObjectName> {
        match self {
            Self::One { totals } => Some(totals.named(ObjectKind::Census)),
            Self::Two | Self::Three | Self::Four => None,
        }
    }

    pub(super) fn parse_census(self, text: &str) -> Option<ZoomCensus> {
        match self {
            Self::One { .. } => None,
            Self::Two => format_2::parse_census(text),
            Self::Three => format_3::parse_census(text),
            Self::Four => ZoomCensus::parse(text),
        }
    }

    /// Adds one object of the record of what the style draws.
    pub(super) fn read_drawn(self, drawn: &mut Drawn, text: &str) -> Option<()> {
        if self == Self::Three { format_3::read_drawn(drawn, text) } else { drawn.read(text) }
    }

    /// Completes the record of what the style draws, after all of its objects have been read.
    pub(super) fn finish_drawn(self, drawn: &mut Drawn, style: &MapStyle) {
        if self == Self::Three {
            format_3::finish_drawn(drawn, style);
        }
    }

    pub(super) fn parse_regions(self, text: &str) -> Option<Regions> {
        if self == Self::Two { format_2::parse_regions(text) } else { Regions::parse(text) }
    }

    pub(super) fn parse_contract(self, text: &str) -> Option<Contract> {
        let contract = self.recorded_part(&Contract::parse(text)?);
        Some(if self == Self::Four { contract } else { format_3::todays_contract(contract) })
    }

    /// The fields of a contract that this format records. Nothing is known of the others, so they cannot differ.
    pub(super) fn recorded_part(self, contract: &Contract) -> Contract {
        match self {
            Self::One { .. } => format_1::recorded_part(contract),
            Self::Two | Self::Three => format_3::recorded_part(contract),
            Self::Four => contract.clone(),
        }
    }

    /// Returns the warning that every command gives, once, about a dataset whose baseline should be upgraded.
    pub fn upgrade_warning(self, dataset: &str) -> Option<String> {
        let remedy = Remedy::Upgrade(Some(dataset.to_owned()));
        self.flaw().map(|flaw| format!("baseline {dataset} is {flaw}; `{remedy}` fixes that"))
    }

    /// Says what a comparison could not check because one side has an older format. `side` is the name of that side.
    pub fn comparison_warning(self, side: &str) -> Option<String> {
        self.flaw().map(|flaw| format!("{side} is {flaw}"))
    }

    /// Describes what an older format cannot do, in words that follow "the baseline is". It is `None` for today's
    /// format.
    fn flaw(self) -> Option<&'static str> {
        match self {
            Self::One { .. } => Some("of format 1, whose hash can miss a change"),
            Self::Two => Some(
                "of format 2, which cannot tell what happened to lengths, areas, numbers, names, labels, ids, \
                 classes, shapes or the direction of lines",
            ),
            Self::Three => Some(
                "of format 3, which cannot tell which classes changed, whether lines that moved were also reversed, \
                 how much of what the style selects is visible, or what happened to shapes, garbled text and \
                 names under keys other than `name`",
            ),
            Self::Four => None,
        }
    }
}

impl Baseline {
    /// Refuses a baseline whose tile hash can miss a change, since no archive may pass against it.
    pub fn require_reliable_hash(&self, dataset: &str) -> Result<()> {
        if self.roots.format.scheme() == SCHEME {
            return Ok(());
        }
        let roots = self.store.source.describe(&roots_path(dataset));
        let error =
            Error::baseline(format!("{roots}: the baseline is {}", self.roots.format.flaw().unwrap_or_default()));
        Err(error
            .advise("with the archive that was blessed, run", Remedy::Upgrade(Some(dataset.to_owned())))
            .advise("or accept today's build without a comparison:", Remedy::Rotate(Some(dataset.to_owned()))))
    }

    /// Returns this baseline with the trees of an archive, hashed with the baseline's older tile hash. Returns `None`
    /// if the baseline has today's hash.
    pub fn with_trees_under_older_hash(&self, scan: Scan<'_>, dataset: &str) -> Result<Option<Self>> {
        if self.roots.format.scheme() == SCHEME {
            return Ok(None);
        }
        let mut new = Self::stored(self.roots.clone(), &self.store.source, dataset);
        let digest = format_1::digest(scan, self.roots.trees.mode, &mut new.pending)?;
        new.roots.root = digest.root();
        new.roots.trees = digest.trees;
        Ok(Some(new))
    }
}
