//! Telling a hash table from a collection whose order means something.
//!
//! Serde does not say which it is given, so a table is told by the name of its iterator's type.
//! That sees through aliases, hashers and wrappers. Any other collection is taken to be in order.

use std::any::type_name;

/// Whether `I` goes through a whole hash table of `std` or of `hashbrown`.
#[inline]
pub fn is_in_hash_order<I: IntoIterator>() -> bool {
    let name = type_name::<I::IntoIter>();
    name.starts_with("std::collections::hash::map::Iter<")
        || name.starts_with("std::collections::hash::set::Iter<")
        || name.starts_with("hashbrown::map::Iter<")
        || name.starts_with("hashbrown::set::Iter<")
}
