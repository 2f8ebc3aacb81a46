//! Finds the layers and keys that a policy names but no tile has. A typo in such a name would silently disable the
//! setting.

use std::collections::BTreeSet;

use crate::base::support::error::Result;
use crate::base::support::text::quoted;
use crate::base::tile::{MAX_ZOOM, zoom_ids};
use crate::read::archive::{Archive, Reader};
use crate::read::format::mvt;
use crate::snapshot::canon::{EVERY_LAYER, Policy};

/// A layer or a key of a layer, together with the policy setting that names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct PolicyName<'a> {
    setting: &'static str,
    layer: &'a str,
    key: Option<&'a str>,
}

/// The names in a policy that have not been found in any tile yet.
pub(crate) struct PolicyNames<'a>(BTreeSet<PolicyName<'a>>);

impl<'a> PolicyNames<'a> {
    /// Returns the policy's names that can be looked up in a census. These are all of its names except the keys of
    /// `ignore_attributes`, because a census does not record ignored keys.
    pub fn in_census(policy: &'a Policy) -> Self {
        let mut names = BTreeSet::new();
        for (setting, layers) in [("ordered_layers", &policy.ordered_layers), ("ignore_ids", &policy.ignore_ids)] {
            let named = layers.iter().filter(|layer| *layer != EVERY_LAYER);
            names.extend(named.map(|layer| PolicyName { setting, layer, key: None }));
        }
        for (layer, keys) in &policy.ordered_by {
            names.extend(keys.iter().map(|key| PolicyName { setting: "ordered_by", layer, key: Some(key) }));
        }
        Self(names)
    }

    /// Returns a warning for each name in the policy that none of the archives has.
    pub fn missing_from(policy: &'a Policy, archives: &[&Archive]) -> Result<Vec<String>> {
        let mut names = Self::in_census(policy);
        let ignored = |key: &'a String| PolicyName { setting: "ignore_attributes", layer: EVERY_LAYER, key: Some(key) };
        names.0.extend(policy.ignore_attributes.iter().map(ignored));
        for archive in archives {
            names.meet_archive(archive)?;
        }
        Ok(names.warnings())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Removes the names that this layer or its keys match.
    pub fn meet_layer(&mut self, layer: &[u8], has_key: impl Fn(&[u8]) -> bool) {
        self.0.retain(|name| {
            let is_layer = name.layer == EVERY_LAYER || name.layer.as_bytes() == layer;
            !(is_layer && name.key.is_none_or(|key| has_key(key.as_bytes())))
        });
    }

    /// Reads tiles until every name has been found. It starts at the highest zoom, which has the most layers.
    fn meet_archive(&mut self, archive: &Archive) -> Result<()> {
        let mut reader = Reader::new(archive);
        for z in (0..=MAX_ZOOM).rev() {
            if self.is_empty() {
                break;
            }
            let within = [zoom_ids(z)];
            let mut entries = archive.entries(&within)?;
            while !self.is_empty()
                && let Some(entry) = entries.next().transpose()?
            {
                let layers =
                    mvt::Layer::all(reader.tile(&entry)?).map_err(|fault| archive.tile_refusal(&entry, fault))?;
                for layer in layers {
                    self.meet_layer(layer.name(), |key| layer.keys.contains(&key));
                }
            }
        }
        Ok(())
    }

    pub fn warnings(&self) -> Vec<String> {
        self.0.iter().map(PolicyName::warning).collect()
    }
}

impl PolicyName<'_> {
    fn warning(&self) -> String {
        let what = match (self.key, self.layer) {
            (None, layer) => format!("layer {}", quoted(layer)),
            (Some(key), EVERY_LAYER) => format!("key {}", quoted(key)),
            (Some(key), layer) => format!("key {} of layer {}", quoted(key), quoted(layer)),
        };
        format!("the policy's {} names {what}, which no tile has", self.setting)
    }
}
