//! Things that move, and that peers may see in different places.

use std::sync::Arc;

use serde::Serialize;

use super::{Ink, Point};

/// A moving thing. The page follows it by name: it draws its path and, if some peer holds the
/// [truth](Look::is_true), the true path and the error as well.
#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    /// Its name, the same on every peer and unique in its scene.
    pub name: Arc<str>,
    /// Where this peer shows it.
    pub at: Point,
    /// Which way it faces, in degrees from `x` towards `y`.
    pub facing: Option<f64>,
    /// How many updates of it this peer has received. The page marks each on the path.
    pub updates: u32,
    /// What changes only now and then.
    pub look: Look,
}

/// How a [`Body`] is drawn.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Look {
    /// Its colour.
    pub ink: Ink,
    /// Its size, in the scene's units. It is never drawn too small to see.
    pub radius: f64,
    /// Whether it is drawn as a diamond, and not as a disc.
    pub is_hostile: bool,
    /// Whether this peer owns it, so that other peers' errors are measured from here.
    pub is_true: bool,
    /// A few words under its name.
    pub caption: String,
    /// A bar over it, from 0 to 1, such as its health.
    pub gauge: Option<f64>,
    /// The point that it is making for.
    pub goal: Option<Point>,
    /// The name of the body that it is after.
    pub target: Option<Arc<str>>,
}

impl Body {
    /// A small disc.
    pub fn new(name: impl Into<Arc<str>>, at: Point) -> Body {
        let look = Look {
            ink: Ink::Series(0),
            radius: 0.0,
            is_hostile: false,
            is_true: false,
            caption: String::new(),
            gauge: None,
            goal: None,
            target: None,
        };
        Body { name: name.into(), at, facing: None, updates: 0, look }
    }
}
