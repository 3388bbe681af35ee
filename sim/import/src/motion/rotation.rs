//! Facing and head angle from a recording's angles, Euler angles or quaternions.

use std::f64::consts::TAU;

use waylay_core::value::Problem;
use waylay_netcode::motion::Up;

use super::columns::Mapping;
use super::roles::{Column, Role, Unit};
use crate::table::{Row, Table};

/// How the rows of a table give the two angles.
pub(super) struct Rotations {
    angles: [Option<Angle>; 2],
    quaternion: Option<[usize; 4]>,
    /// The axis that is up, if it matters.
    pub up: Option<Up>,
}

/// A column of angles: degrees are `scale` times its number, plus `offset`.
#[derive(Clone, Copy)]
struct Angle {
    index: usize,
    scale: f64,
    offset: f64,
    unit: &'static str,
}

fn numbers(table: &Table, column: usize) -> impl Iterator<Item = f64> {
    table.rows().filter_map(move |row| row.number(column).ok().flatten())
}

impl Angle {
    fn of(table: &Table, column: Column, may_be_sign: bool, are_small: bool) -> Angle {
        let angle = |scale, offset, unit| Angle { index: column.index, scale, offset, unit };
        let is_sign = || numbers(table, column.index).all(|number| number.abs() == 1.0);
        match column.unit {
            None if may_be_sign && is_sign() => angle(-90.0, 90.0, "1 for right and -1 for left"),
            Some(Unit::Radians) => angle(360.0 / TAU, 0.0, "radians"),
            None if are_small => angle(360.0 / TAU, 0.0, "radians"),
            _ => angle(1.0, 0.0, "degrees"),
        }
    }
}

impl Rotations {
    pub fn of(table: &Table, mapping: &Mapping, up: Option<Up>) -> Rotations {
        let parts = [Role::Qx, Role::Qy, Role::Qz, Role::Qw].map(|role| mapping.get(role));
        let quaternion = parts
            .iter()
            .all(Option::is_some)
            .then(|| parts.map(|part| part.map_or(0, |column| column.index)));
        let (y, z) = (parts[1].or(mapping.get(Role::Ry)), parts[2].or(mapping.get(Role::Rz)));
        let up = y.or(z).map(|_| {
            // A body turns about its upright axis far more than it tips over.
            let size = |column: Option<Column>| -> f64 {
                let sizes = |column: Column| {
                    numbers(table, column.index)
                        .map(|number| number.abs().min((360.0 - number).abs()))
                        .sum()
                };
                column.map_or(0.0, sizes)
            };
            up.unwrap_or(if size(y) > size(z) { Up::Y } else { Up::Z })
        });
        let (yaw, pitch) =
            if up == Some(Up::Y) { (Role::Ry, Role::Rx) } else { (Role::Rz, Role::Ry) };
        let columns = [
            mapping.get(Role::Facing).or(mapping.get(yaw)),
            mapping.get(Role::Head).or(mapping.get(pitch)),
        ];
        let is_small =
            |column: &Column| numbers(table, column.index).all(|number| number.abs() < TAU + 0.01);
        let are_small = columns.iter().flatten().all(is_small);
        let angles =
            [0, 1].map(|which| Some(Angle::of(table, columns[which]?, which == 0, are_small)));
        Rotations { angles, quaternion, up }
    }

    /// Whether there is a facing, and whether there is a head angle.
    pub fn present(&self) -> [bool; 2] {
        self.angles.map(|angle| angle.is_some() || self.quaternion.is_some())
    }

    /// The facing and the head angle of `row` in degrees, where it has them.
    pub fn read(&self, row: Row<'_>) -> Result<[Option<f64>; 2], Problem> {
        let mut angles = [None; 2];
        if let Some(parts) = self.quaternion {
            let [x, y, z, w] = parts.map(|column| row.number(column));
            if let (Some(x), Some(y), Some(z), Some(w)) = (x?, y?, z?, w?) {
                if (x * x + y * y + z * z + w * w - 1.0).abs() > 0.1 {
                    return Err(row.problem("this rotation is not a quaternion of length 1"));
                }
                angles = match self.up {
                    Some(Up::Y) => yaw_and_pitch([z, x, y, w]),
                    _ => yaw_and_pitch([x, y, z, w]),
                }
                .map(Some);
            }
        }
        for (angle, column) in angles.iter_mut().zip(self.angles) {
            if let Some(Angle { index, scale, offset, .. }) = column {
                *angle = row
                    .number(index)?
                    .map(|number| (number * scale + offset) % 360.0)
                    .filter(|angle| angle.is_finite());
            }
        }
        Ok(angles)
    }

    /// How the angles were understood, if there are any.
    pub fn describe(&self) -> Option<String> {
        let named = ["facing", "head angle"].into_iter().zip(self.angles);
        let mut parts: Vec<String> =
            named.filter_map(|(name, angle)| Some(format!("{name} in {}", angle?.unit))).collect();
        parts.extend(self.quaternion.map(|_| "quaternions".to_owned()));
        parts.extend(self.up.map(|up| format!("{} is up", if up == Up::Y { "y" } else { "z" })));
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

/// Where a quaternion, whose axes are forward, sideways and up, points the forward axis.
fn yaw_and_pitch([x, y, z, w]: [f64; 4]) -> [f64; 2] {
    let (ahead, aside) = (w * w + x * x - y * y - z * z, 2.0 * (x * y + w * z));
    let above = 2.0 * (x * z - w * y);
    [libm::atan2(aside, ahead), libm::atan2(above, libm::hypot(ahead, aside))].map(f64::to_degrees)
}
