//! Opaque ids that come out the same on every host and in every release.

/// FNV-1a over the numbers. Jump ids are made with it, so changing it would make an upgrade look like a jump.
pub fn stable_hash(parts: &[i128]) -> u64 {
    fnv_1a(parts.iter().flat_map(|part| part.to_le_bytes()))
}

/// The same over a text's bytes.
pub fn stable_hash_text(text: &str) -> u64 {
    fnv_1a(text.bytes())
}

fn fnv_1a(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
