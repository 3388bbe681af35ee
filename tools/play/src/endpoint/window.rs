//! Telling a frame that is new from one that has come before.

/// How many of the latest counts are remembered. A frame that is older is taken for a replay.
const SIZE: u32 = 1024;

#[derive(Default)]
pub(super) struct Window {
    /// One more than the highest count so far.
    end: u64,
    seen: [u64; SIZE as usize / 64],
}

fn bit(count: u64) -> (usize, u64) {
    ((count % u64::from(SIZE) / 64) as usize, 1 << (count % 64))
}

impl Window {
    /// Returns `None` for a replay, and otherwise whether no later frame has come before this one.
    pub fn accept(&mut self, count: u32) -> Option<bool> {
        let (count, size) = (u64::from(count), u64::from(SIZE));
        let is_latest = count >= self.end;
        for (word, mask) in (self.end..=count).take(SIZE as usize).map(bit) {
            self.seen[word] &= !mask;
        }
        self.end = self.end.max(count + 1);
        let (word, mask) = bit(count);
        let is_new = count + size >= self.end && self.seen[word] & mask == 0;
        is_new.then(|| {
            self.seen[word] |= mask;
            is_latest
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use waylay_core::kernel::Stream;

    use super::*;

    #[test]
    fn it_agrees_with_a_set_of_every_count() {
        let (mut window, mut seen, mut luck) =
            (Window::default(), BTreeSet::new(), Stream::new(1, "counts"));
        let mut answers = BTreeSet::new();
        for _ in 0..100_000 {
            let highest = seen.last().copied();
            let reach = if luck.chance(0.01) { 3000 } else { 20 };
            let count =
                (highest.unwrap_or(0) + luck.below(reach)).saturating_sub(luck.below(reach));
            let is_new = highest.is_none_or(|it| count + SIZE > it) && seen.insert(count);
            let expected = is_new.then_some(Some(count) > highest);
            assert_eq!(window.accept(count), expected, "{count} after {highest:?}");
            answers.insert(expected);
        }
        assert_eq!(answers.len(), 3);
    }
}
