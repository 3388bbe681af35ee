//! Listing a folder, in an order that is the same on every file system.
//!
//! Entries come in the order of a hash of their names. A descriptor's real position is the hash of
//! the last that was given, so removing some meanwhile hides none of the rest.

use alloc::vec::Vec;

use crate::abi::*;
use crate::kernel::Kernel;
use crate::raw::sys::sys;
use crate::raw::user;
use crate::state::paths::inode_of;

constants! { usize: SEEK_SET = 0, SEEK_CUR = 1, NAME_AT = 19 }

/// Every file system lets a folder's position go this far.
const POSITIONS: u64 = 1 << 30;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    position: u64,
    name: Vec<u8>,
    kind: u8,
}

impl Entry {
    fn size(&self) -> usize {
        (NAME_AT + self.name.len() + 1).next_multiple_of(8)
    }

    /// Adds it to `bytes`, as the call `number` gives it.
    fn encode(&self, number: usize, folder: &[u8], bytes: &mut Vec<u8>) {
        let (start, size, is_old) = (bytes.len(), self.size(), number == nr::GETDENTS);
        let path = [folder.strip_suffix(b"/").unwrap_or(folder), &self.name].join(&b'/');
        bytes.extend([inode_of(&path), self.position].map(u64::to_le_bytes).as_flattened());
        bytes.extend((size as u16).to_le_bytes());
        bytes.extend((!is_old).then_some(self.kind).iter().chain(&self.name));
        bytes.resize(start + size - 1, 0);
        bytes.push(if is_old { self.kind } else { 0 });
    }
}

fn all_entries(descriptor: usize) -> Result<Vec<Entry>, Errno> {
    let (mut entries, mut buffer) = (Vec::new(), alloc::vec![0u8; 8 * PAGE]);
    sys!(nr::LSEEK, descriptor, 0, SEEK_SET)?;
    while let length @ 1.. = sys!(nr::GETDENTS64, descriptor, &mut *buffer, 8 * PAGE)? {
        let mut rest = &buffer[..length];
        while let Some(&[.., low, high, kind]) = rest.first_chunk::<NAME_AT>() {
            let name = Vec::from_iter(rest[NAME_AT..].iter().copied().take_while(|&it| it != 0));
            let position = match &name[..] {
                b"." | b".." => name.len() as u64,
                _ => 3 + (inode_of(&name) >> 1) % POSITIONS,
            };
            entries.push(Entry { position, name, kind });
            rest = &rest[u16::from_le_bytes([low, high]).into()..];
        }
    }
    entries.sort_unstable();
    Ok(entries)
}

impl Kernel {
    pub fn list_folder(
        &self,
        number: usize,
        descriptor: usize,
        result: usize,
        room: usize,
    ) -> Answer {
        // What has no position is no folder.
        let position = sys!(nr::LSEEK, descriptor, 0, SEEK_CUR);
        let mut position = position.map_err(|it| if it == ESPIPE { ENOTDIR } else { it })? as u64;
        let mut entries = all_entries(descriptor)
            .inspect_err(|_| _ = sys!(nr::LSEEK, descriptor, position, SEEK_SET))?;
        entries.retain(|entry| entry.position > position);
        let (folder, mut bytes) =
            (self.name_of(descriptor, b"", 0).unwrap_or_default(), Vec::new());
        for alike in entries.chunk_by(|a, b| a.position == b.position) {
            if bytes.len() + alike.iter().map(Entry::size).sum::<usize>() > room {
                break;
            }
            alike.iter().for_each(|entry| entry.encode(number, &folder, &mut bytes));
            position = alike[0].position;
        }
        sys!(nr::LSEEK, descriptor, position, SEEK_SET)?;
        if bytes.is_empty() && !entries.is_empty() {
            return fail(EINVAL);
        }
        Ok(user::write_all(result, &bytes).map(|()| bytes.len())?)
    }
}
