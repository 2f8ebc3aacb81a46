//! Numbers for the names of layers, so that what the threads report need not carry the names.

use crate::base::support::pool::locked;

use std::sync::{Arc, Mutex, MutexGuard};

use rustc_hash::{FxHashMap, FxHashSet};

/// Its value depends on the timing of the threads, so no output may be ordered by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct LayerId(pub u32);

#[derive(Default)]
struct Names {
    ids: FxHashMap<Arc<str>, LayerId>,
    in_order: Vec<Arc<str>>,
    passed_over: FxHashSet<LayerId>,
}

#[derive(Default)]
pub(super) struct LayerTable(Mutex<Names>);

impl LayerTable {
    fn names(&self) -> MutexGuard<'_, Names> {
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

    /// Notes that a tile has the layer, although the filter leaves it out.
    pub fn pass_over(&self, id: LayerId) {
        self.names().passed_over.insert(id);
    }

    pub fn was_passed_over(&self, name: &str) -> bool {
        let id = self.id(name);
        self.names().passed_over.contains(&id)
    }

    pub fn name(&self, id: LayerId) -> String {
        self.names().in_order[id.0 as usize].to_string()
    }
}
