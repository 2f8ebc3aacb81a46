//! Computes how many of a layer's bytes each of its keys takes up.

#[inline(always)]
fn varint_size(number: usize) -> u64 {
    prost::encoding::encoded_len_varint(number as u64) as u64
}

/// Returns the encoded size of a length-delimited field whose payload has `length` bytes.
#[inline(always)]
pub(crate) fn field_size(length: usize) -> u64 {
    1 + varint_size(length) + length as u64
}

struct KeySize {
    /// The size of the key's entry in the layer's table.
    entry: u64,
    /// The size of the key's index, as a varint.
    index: u64,
    /// The total size of the tags that use the key, and of the values that this key was the first to use.
    uses: u64,
}

struct ValueSize {
    /// The size of the value's entry in the layer's table. It becomes 0 once it has been counted for a key.
    entry: u64,
    /// The size of the value's index, as a varint.
    index: u64,
}

/// Adds up the bytes of each key in a layer. Add the layer's keys and values first, and then the tags of its features.
#[derive(Default)]
pub(crate) struct KeySizes {
    keys: Vec<KeySize>,
    values: Vec<ValueSize>,
}

impl KeySizes {
    pub fn clear(&mut self) {
        self.keys.clear();
        self.values.clear();
    }

    #[inline(always)]
    pub fn add_key(&mut self, length: usize) {
        self.keys.push(KeySize { entry: field_size(length), index: varint_size(self.keys.len()), uses: 0 });
    }

    /// Adds the next value of the table. `length` is the size of the value's encoded message.
    #[inline(always)]
    pub fn add_value(&mut self, length: usize) {
        self.values.push(ValueSize { entry: field_size(length), index: varint_size(self.values.len()) });
    }

    /// Counts `tags` uses of one pair of key and value.
    #[inline(always)]
    pub fn add_tags(&mut self, key_index: usize, value_index: usize, tags: u64) {
        let key = &mut self.keys[key_index];
        let value = &mut self.values[value_index];
        key.uses += tags * (key.index + value.index) + std::mem::take(&mut value.entry);
    }

    /// Returns the number of bytes that a key takes up. This is 0 for a key that no feature uses.
    pub fn of_key(&self, index: usize) -> u64 {
        let key = &self.keys[index];
        if key.uses == 0 { 0 } else { key.entry + key.uses }
    }
}
