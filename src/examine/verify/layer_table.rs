//! Gives each layer name a number, so that the threads' reports need not contain the names.

use std::sync::{Arc, Mutex, MutexGuard};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::support::pool::locked;

/// The number of a layer name. It depends on the timing of the threads, so no output may be ordered by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct LayerId(pub u32);

#[derive(Default)]
struct LayerIds {
    ids: FxHashMap<Arc<str>, LayerId>,
    in_order: Vec<Arc<str>>,
    filtered_out: FxHashSet<LayerId>,
}

#[derive(Default)]
pub(super) struct LayerTable(Mutex<LayerIds>);

impl LayerTable {
    fn names(&self) -> MutexGuard<'_, LayerIds> {
        locked(&self.0)
    }

    pub fn id(&self, name: &str) -> LayerId {
        let mut names = self.names();
        if let Some(&id) = names.ids.get(name) {
            return id;
        }
        let id = LayerId(names.in_order.len() as u32);
        let name = Arc::<str>::from(name);
        names.in_order.push(name.clone());
        names.ids.insert(name, id);
        id
    }

    /// Records that a tile has the layer, although the filter excludes it.
    pub fn mark_filtered_out(&self, id: LayerId) {
        self.names().filtered_out.insert(id);
    }

    pub fn was_filtered_out(&self, name: &str) -> bool {
        let id = self.id(name);
        self.names().filtered_out.contains(&id)
    }

    pub fn name(&self, id: LayerId) -> String {
        self.names().in_order[id.0 as usize].to_string()
    }
}
