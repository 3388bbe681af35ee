//! Linear equations, for the regressions in forecasts and searches.

/// Solves `matrix * x = sides` by Gaussian elimination, and leaves `x` in `sides`. Each of the
/// `SIDES` columns is a system of its own. The matrix must be positive definite, and is used up.
#[inline]
pub fn solve<const SIDES: usize>(matrix: &mut [impl AsMut<[f64]>], sides: &mut [[f64; SIDES]]) {
    let subtract = |row: &mut [f64], factor: f64, other: &[f64]| {
        row.iter_mut().zip(other).for_each(|(cell, other)| *cell -= factor * other);
    };
    for pivot in 0..matrix.len() {
        let (above, below) = matrix.split_at_mut(pivot + 1);
        let (lead, lead_side) = (above[pivot].as_mut(), sides[pivot]);
        for (row, side) in below.iter_mut().zip(&mut sides[pivot + 1..]) {
            let factor = row.as_mut()[pivot] / lead[pivot];
            subtract(row.as_mut(), factor, lead);
            subtract(side, factor, &lead_side);
        }
    }
    for pivot in (0..matrix.len()).rev() {
        let known = sides[pivot].map(|side| side / matrix[pivot].as_mut()[pivot]);
        sides[pivot] = known;
        (0..pivot).for_each(|row| subtract(&mut sides[row], matrix[row].as_mut()[pivot], &known));
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_column_is_solved() {
        // 4x + 2y and 2x + 3y, at (1, 2) and at (-3, 1).
        let mut sides = [[8.0, -10.0], [8.0, -3.0]];
        super::solve(&mut [[4.0, 2.0], [2.0, 3.0]], &mut sides);
        assert_eq!(sides, [[1.0, -3.0], [2.0, 1.0]]);
    }
}
