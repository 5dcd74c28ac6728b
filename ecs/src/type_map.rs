//! Hashing for `TypeId`s, which are hashes already.

use std::any::TypeId;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hash, Hasher};

/// A map whose keys are a `TypeId`, alone or with a small number, or an address.
pub(crate) type TypeMap<K, V> = HashMap<K, V, BuildHasherDefault<TypeHasher>>;

/// The hash of `id`: a constant, once inlined for a known type.
#[inline]
pub(crate) fn type_hash(id: TypeId) -> usize {
    let mut hasher = TypeHasher::default();
    id.hash(&mut hasher);
    hasher.finish() as usize
}

#[derive(Default)]
pub(crate) struct TypeHasher(u64);

impl Hasher for TypeHasher {
    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }

    #[inline]
    fn write_u64(&mut self, hash: u64) {
        self.0 ^= hash;
    }

    #[inline]
    fn write_u32(&mut self, number: u32) {
        // 2^64 over the golden ratio: it spreads consecutive numbers over all bits.
        self.0 = (self.0 ^ u64::from(number)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    }

    #[inline]
    fn write_usize(&mut self, address: usize) {
        self.write_u32(address as u32);
        // The low bits of an address are zeros, and so are those of its product.
        self.0 = self.0.rotate_left(32);
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u32(byte.into()));
    }
}
