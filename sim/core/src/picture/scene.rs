//! One drawing surface of a picture.

use super::{Body, Shape};

/// Groups of shapes, one over another, with bodies on top. `x` grows to the right, and `y` down.
pub struct Scene {
    /// What the page calls it.
    pub name: &'static str,
    /// Whether `y` grows upwards, and the page shows a grid and a scale.
    pub is_measured: bool,
    kept: Vec<ShapeGroup>,
    loose: ShapeGroup,
    bodies: Vec<Body>,
}

/// Shapes that change together.
#[derive(Default)]
pub struct ShapeGroup {
    /// What [`Scene::keep`] called it. The group that [`Scene::add`] draws on has no name.
    pub name: &'static str,
    version: Option<u64>,
    shapes: Vec<Shape>,
    is_shown: bool,
    is_fresh: bool,
}

impl ShapeGroup {
    /// Its shapes on this frame, from the bottom up.
    pub fn shapes(&self) -> &[Shape] {
        if self.is_shown { &self.shapes } else { &[] }
    }

    /// Whether they are certain to be those of the frame before.
    pub fn is_unchanged(&self) -> bool {
        self.is_shown && !self.is_fresh
    }
}

impl Scene {
    pub(super) fn new(name: &'static str) -> Scene {
        let loose = ShapeGroup { is_shown: true, is_fresh: true, ..ShapeGroup::default() };
        Scene { name, is_measured: false, kept: Vec::new(), loose, bodies: Vec::new() }
    }

    pub(super) fn begin(&mut self) {
        for group in &mut self.kept {
            group.version = group.version.filter(|_| group.is_shown);
            (group.is_shown, group.is_fresh) = (false, false);
        }
        self.loose.shapes.clear();
        self.bodies.clear();
    }

    /// Makes this a measured space: `y` grows upwards, over a grid with a scale.
    pub fn measured(&mut self) -> &mut Scene {
        self.is_measured = true;
        self
    }

    /// Draws a shape on this frame, over all that is kept.
    pub fn add(&mut self, shape: Shape) {
        self.loose.shapes.push(shape);
    }

    /// Shows the group called `name` on this frame. `draw` is called only when `version` changes.
    pub fn keep(&mut self, name: &'static str, version: u64, draw: impl FnOnce(&mut Vec<Shape>)) {
        let index = self.kept.iter().position(|group| group.name == name).unwrap_or_else(|| {
            self.kept.push(ShapeGroup { name, ..ShapeGroup::default() });
            self.kept.len() - 1
        });
        let group = &mut self.kept[index];
        group.is_shown = true;
        if group.version.replace(version) != Some(version) {
            group.is_fresh = true;
            group.shapes.clear();
            draw(&mut group.shapes);
        }
    }

    /// Shows a moving thing on this frame.
    pub fn place(&mut self, body: Body) {
        self.bodies.push(body);
    }

    /// Its groups, from the bottom up.
    pub fn groups(&self) -> impl Iterator<Item = &ShapeGroup> {
        self.kept.iter().chain([&self.loose])
    }

    /// Its bodies on this frame.
    pub fn bodies(&self) -> &[Body] {
        &self.bodies
    }
}
