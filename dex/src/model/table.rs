//! One pool: entries without duplicates.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// The entries of a file, which are sorted and found by search, then those added since, found by hash.
#[derive(Debug, Clone)]
pub(crate) struct Table<T> {
    pub entries: Vec<T>,
    stored: usize,
    added: HashTable<u32>,
    hasher: RandomState,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), stored: 0, added: HashTable::new(), hasher: RandomState::default() }
    }
}

impl<T: Ord + Hash> Table<T> {
    /// Takes a file's entries, or gives the index of the first that is out of order.
    pub fn from_sorted(entries: Vec<T>) -> Result<Self, usize> {
        match entries.array_windows().position(|[a, b]| a >= b) {
            Some(index) => Err(index + 1),
            None => Ok(Self { stored: entries.len(), entries, ..Self::default() }),
        }
    }

    /// Looks an entry up by a `key` that hashes and sorts as the entry does.
    pub fn find_by<'t, K: Ord + Hash>(&'t self, key: K, key_of: impl Fn(&'t T) -> K) -> Option<u32> {
        match self.entries[..self.stored].binary_search_by(|entry| key_of(entry).cmp(&key)) {
            Ok(index) => Some(index as u32),
            Err(_) => {
                let is_key = |&index: &u32| key_of(&self.entries[index as usize]) == key;
                self.added.find(self.hasher.hash_one(&key), is_key).copied()
            }
        }
    }

    /// Adds an entry that is not there yet.
    pub fn push(&mut self, entry: T) -> u32 {
        let index = self.entries.len() as u32;
        self.entries.push(entry);
        let hash = |&index: &u32| self.hasher.hash_one(&self.entries[index as usize]);
        self.added.insert_unique(hash(&index), index, hash);
        index
    }

    pub fn intern(&mut self, entry: T) -> u32 {
        self.find_by(&entry, |entry| entry).unwrap_or_else(|| self.push(entry))
    }
}
