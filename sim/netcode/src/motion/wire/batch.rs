//! Older samples that ride with an update, each coded against the line through the two after it.

use super::{BitReader, BitWriter, Malformed};

/// The most older samples in one entry.
pub(in crate::motion) const MAX_OLDER: usize = 250;

/// The largest Exp-Golomb order of a channel's differences.
const MAX_ORDER: u32 = 24;

/// `x`, `y`, `z`, facing and head angle, in whole steps. Angles are not wrapped.
pub(super) type Row = [i64; 5];

/// Writes one `channel` of all but the first of `rows`, which are newest first. `guess` is the
/// expected change from the first to the second.
pub(super) fn write_channel(rows: &[Row], channel: usize, guess: i64, out: &mut BitWriter) {
    let changes = || rows.windows(2).map(|pair| pair[1][channel].wrapping_sub(pair[0][channel]));
    let first = changes().next().unwrap_or(guess).wrapping_sub(guess);
    out.signed(first, if channel < 3 { 2 } else { 0 });
    if rows.len() < 3 {
        return;
    }
    let bends = changes().zip(changes().skip(1)).map(|(last, next)| next.wrapping_sub(last));
    let is_straight = bends.clone().all(|bend| bend == 0);
    out.flag(is_straight);
    if !is_straight {
        let bits = |order: u32| -> u32 {
            let each = bends.clone().map(|bend| BitWriter::signed_bits(bend, order));
            BitWriter::unsigned_bits(order.into(), 1) + each.sum::<u32>()
        };
        let order = (0..MAX_ORDER).find(|&order| bits(order) < bits(order + 1));
        let order = order.unwrap_or(MAX_ORDER);
        out.unsigned(order.into(), 1);
        bends.for_each(|bend| out.signed(bend, order));
    }
}

/// Reads what [`write_channel`] wrote into all but the first of `rows`, of which there are two or more.
pub(super) fn read_channel(
    rows: &mut [Row],
    channel: usize,
    guess: i64,
    bits: &mut BitReader<'_>,
) -> Result<(), Malformed> {
    let mut change = guess.wrapping_add(bits.signed(if channel < 3 { 2 } else { 0 })?);
    let order = if rows.len() < 3 || bits.flag()? { None } else { Some(bits.unsigned(1)?) };
    for index in 1..rows.len() {
        match order.filter(|_| index > 1) {
            Some(order) if order > MAX_ORDER.into() => return Err(Malformed),
            Some(order) => change = change.wrapping_add(bits.signed(order as u32)?),
            None => {}
        }
        rows[index][channel] = rows[index - 1][channel].wrapping_add(change);
    }
    Ok(())
}
