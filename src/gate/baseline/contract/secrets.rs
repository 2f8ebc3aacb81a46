//! Takes out of a contract the parts of an archive's metadata that may hold a secret.

use serde_json::Value;

use super::Contract;
use crate::read::archive::with_public_links;
use crate::snapshot::store::ObjectId;

const HASH_PREFIX: &str = "blake3:";
const HASH_DIGITS: usize = 16;

impl Contract {
    /// tippecanoe records its command line, with the user's paths and any key that a `--prefilter` is given. A hash of it
    /// still shows that it changed. The links of an attribution may have a key too.
    pub(in crate::gate::baseline) fn without_secrets(mut self) -> Self {
        if let Some(Value::String(command_line)) = self.0.pointer_mut("/build/generator_options") {
            *command_line = format!("{HASH_PREFIX}{}", &ObjectId::of(&*command_line).to_string()[..HASH_DIGITS]);
        }
        if let Some(Value::String(attribution)) = self.0.pointer_mut("/metadata/attribution") {
            *attribution = with_public_links(attribution);
        }
        self
    }
}
