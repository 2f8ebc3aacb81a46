//! How many of a layer's bytes each of its keys takes up.

#[inline(always)]
fn varint_size(number: usize) -> u64 {
    prost::encoding::encoded_len_varint(number as u64) as u64
}

/// That of a length-delimited field whose payload has this length.
#[inline(always)]
pub(crate) fn field_size(length: usize) -> u64 {
    1 + varint_size(length) + length as u64
}

struct KeySize {
    entry: u64,
    index: u64,
    /// Of its tags, and of the values that it was the first to use.
    uses: u64,
}

struct ValueSize {
    /// 0 once a key has been charged with it.
    entry: u64,
    index: u64,
}

/// Is told of a layer's keys and values, and then of each feature's tags.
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

    /// `length` is that of its message.
    #[inline(always)]
    pub fn add_value(&mut self, length: usize) {
        self.values.push(ValueSize { entry: field_size(length), index: varint_size(self.values.len()) });
    }

    #[inline(always)]
    pub fn add_tags(&mut self, key_index: usize, value_index: usize, tags: u64) {
        let key = &mut self.keys[key_index];
        let value = &mut self.values[value_index];
        key.uses += tags * (key.index + value.index) + std::mem::take(&mut value.entry);
    }

    /// 0 for a key that no feature has.
    pub fn of_key(&self, index: usize) -> u64 {
        let key = &self.keys[index];
        if key.uses == 0 { 0 } else { key.entry + key.uses }
    }
}
