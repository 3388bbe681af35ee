//! Shapes and their colours.

use serde::Serialize;

use crate::kernel::PeerId;
use crate::kernel::wire::same_bytes;

/// `x` and `y`, in a scene's own units.
pub type Point = (f64, f64);

/// A colour. All but `Rgb` suit both the light page and the dark one, and colour-blind readers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Ink {
    /// The colour of text.
    Text,
    /// A grey, for what matters less.
    Faint,
    /// The background.
    Paper,
    /// For what is well.
    Good,
    /// For what is wrong, or dangerous.
    Bad,
    /// One of eight colours that are easy to tell apart. Higher numbers go round again.
    Series(u8),
    /// Red, green and blue. With an [`opacity`](Shape::opacity) under a half, it suits both pages.
    Rgb(u8, u8, u8),
}

impl From<PeerId> for Ink {
    /// The colour that the peer has all over the page.
    fn from(peer: PeerId) -> Ink {
        Ink::Series(peer.0)
    }
}

/// What kind of shape it is. Each is made by the function of [`Shape`] with its name.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[expect(missing_docs, reason = "each is described at its function")]
pub enum Form {
    Circle,
    Polygon,
    Line,
    Arrow,
    Label,
    Badge,
    Note,
}

/// Something to draw. With neither a fill nor a stroke, it is stroked in the colour of text.
#[derive(Clone, Debug, Serialize)]
#[must_use]
#[expect(missing_docs, reason = "each is described at the function that sets it")]
pub struct Shape {
    pub form: Form,
    pub points: Vec<Point>,
    pub radius: f64,
    pub text: String,
    pub copies: Option<Vec<Point>>,
    pub fill: Option<Ink>,
    pub stroke: Option<Ink>,
    pub width: f64,
    pub opacity: f64,
    pub is_dashed: bool,
    pub hint: String,
    pub layer: &'static str,
    pub is_optional: bool,
    pub mode: &'static str,
    pub owner: String,
}

/// Every shape is compared with the last frame's, and most of its texts are empty.
impl PartialEq for Shape {
    fn eq(&self, other: &Shape) -> bool {
        let ((texts, rest), (other_texts, other_rest)) = (self.parts(), other.parts());
        rest == other_rest && texts.into_iter().zip(other_texts).all(|(a, b)| same_bytes(a, b))
    }
}

impl Shape {
    fn parts(&self) -> ([&[u8]; 5], impl PartialEq) {
        let Shape {
            form,
            points,
            radius,
            text,
            copies,
            fill,
            stroke,
            width,
            opacity,
            is_dashed,
            hint,
            layer,
            is_optional,
            mode,
            owner,
        } = self;
        let rest =
            (form, points, radius, copies, fill, stroke, width, opacity, is_dashed, is_optional);
        ([text, hint, *layer, *mode, owner].map(str::as_bytes), rest)
    }

    fn new(form: Form, points: impl IntoIterator<Item = Point>) -> Shape {
        Shape {
            form,
            points: points.into_iter().collect(),
            radius: 0.0,
            text: String::new(),
            copies: None,
            fill: None,
            stroke: None,
            width: 1.5,
            opacity: 1.0,
            is_dashed: false,
            hint: String::new(),
            layer: "",
            is_optional: false,
            mode: "",
            owner: String::new(),
        }
    }

    /// A circle.
    pub fn circle(center: Point, radius: f64) -> Shape {
        Shape { radius, ..Shape::new(Form::Circle, [center]) }
    }

    /// The rectangle with these opposite corners.
    pub fn rectangle(a: Point, b: Point) -> Shape {
        Shape::polygon([a, (b.0, a.1), b, (a.0, b.1)])
    }

    /// A closed outline.
    pub fn polygon(corners: impl IntoIterator<Item = Point>) -> Shape {
        Shape::new(Form::Polygon, corners)
    }

    /// A line through some points.
    pub fn line(points: impl IntoIterator<Item = Point>) -> Shape {
        Shape::new(Form::Line, points)
    }

    /// A line with a head at its end.
    pub fn arrow(points: impl IntoIterator<Item = Point>) -> Shape {
        Shape::new(Form::Arrow, points)
    }

    /// Text centred on a point, in the colour of its fill.
    pub fn label(center: Point, text: impl Into<String>) -> Shape {
        Shape { text: text.into(), ..Shape::new(Form::Label, [center]) }
    }

    /// Text on a small plate, in the colour of its stroke, which is legible over anything.
    pub fn badge(center: Point, text: impl Into<String>) -> Shape {
        Shape { text: text.into(), ..Shape::new(Form::Badge, [center]) }
    }

    /// A line of text under the scene, marked with the colour of its stroke.
    pub fn note(text: impl Into<String>) -> Shape {
        Shape { text: text.into(), ..Shape::new(Form::Note, []) }
    }

    /// Draws it once at each of these offsets, as for the tiles of a map.
    pub fn copies(self, offsets: impl IntoIterator<Item = Point>) -> Shape {
        Shape { copies: Some(offsets.into_iter().collect()), ..self }
    }

    /// Fills it.
    pub fn fill(self, ink: impl Into<Ink>) -> Shape {
        Shape { fill: Some(ink.into()), ..self }
    }

    /// Strokes it.
    pub fn stroke(self, ink: impl Into<Ink>) -> Shape {
        Shape { stroke: Some(ink.into()), ..self }
    }

    /// The width of the stroke, in pixels. The default is 1.5.
    pub fn width(self, width: f64) -> Shape {
        Shape { width, ..self }
    }

    /// From 0, unseen, to 1, the default.
    pub fn opacity(self, opacity: f64) -> Shape {
        Shape { opacity, ..self }
    }

    /// Whether the stroke is dashed.
    pub fn dashed(self, is_dashed: bool) -> Shape {
        Shape { is_dashed, ..self }
    }

    /// What the page says when the pointer is over it.
    pub fn hint(self, hint: impl Into<String>) -> Shape {
        Shape { hint: hint.into(), ..self }
    }

    /// Puts it in a layer that the reader can turn off.
    pub fn layer(self, layer: &'static str) -> Shape {
        Shape { layer, ..self }
    }

    /// Puts it in a layer that is off until the reader turns it on.
    pub fn optional(self, layer: &'static str) -> Shape {
        Shape { layer, is_optional: true, ..self }
    }

    /// Shows it in this mode only. The reader is in one mode at a time, at first the first drawn.
    pub fn mode(self, mode: &'static str) -> Shape {
        Shape { mode, ..self }
    }

    /// Says whose it is, so that the reader can pick out one owner's shapes.
    pub fn owner(self, owner: impl Into<String>) -> Shape {
        Shape { owner: owner.into(), ..self }
    }
}
