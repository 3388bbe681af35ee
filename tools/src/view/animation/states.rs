//! States for the inspector. Subtrees are shared, so a small change to a large state costs little.

use serde_json::{Value as Json, json};
use waylay::kernel::Tick;
use waylay::value::{Kind, Value};

use crate::view::pack::{Interner, Pack, Steady};

/// The bytes and the visits to values that a page's states may cost. Past its share of either, a
/// animation takes states less often than frames.
const MAX_BYTES: f64 = 6e6;
const MAX_VISITS: f64 = 6e6;

/// The share of those that may be spent ahead of time.
const ADVANCE: f64 = 0.2;

pub struct States {
    nodes: Interner,
    visits: usize,
    /// For each panel, the columns of moments, ticks and roots.
    panels: Vec<[Steady; 3]>,
}

impl States {
    pub fn new(panels: usize) -> States {
        States { nodes: Interner::default(), visits: 0, panels: vec![Default::default(); panels] }
    }

    /// Whether to take more, when `share` of the animation has been drawn.
    pub fn have_room(&self, share: f64) -> bool {
        let spent = (self.nodes.size() as f64 / MAX_BYTES).max(self.visits as f64 / MAX_VISITS);
        spent <= ADVANCE + share * (1.0 - ADVANCE)
    }

    /// Adds a state that holds from `moment` on: a frame, or any other measure of time.
    pub fn add(&mut self, panel: usize, moment: i32, tick: Option<Tick>, state: &Value) {
        let row = [moment, tick.map_or(-1, |tick| tick.0 as i32), self.node(state)];
        self.panels[panel].iter_mut().zip(row).for_each(|(column, number)| column.push(number));
    }

    /// A node is text, or a name with a list of keys and the nodes under them.
    fn node(&mut self, value: &Value) -> i32 {
        self.visits += 1;
        let is_leaf =
            |item: &Value| !matches!(item.kind, Kind::List(_) | Kind::Map(_) | Kind::Record(..));
        let children: Vec<(String, i32)> = match &value.kind {
            Kind::List(items) | Kind::Tuple(_, items)
                if items.len() > 4 || !items.iter().all(is_leaf) =>
            {
                items.iter().map(|item| (String::new(), self.node(item))).collect()
            }
            Kind::Map(entries) => {
                let key = |key: &Value| key.as_str().map_or_else(|| key.to_string(), str::to_owned);
                entries.iter().map(|(name, item)| (key(name), self.node(item))).collect()
            }
            Kind::Record(_, fields) => fields
                .iter()
                .map(|field| (field.name.to_string(), self.node(&field.value)))
                .collect(),
            _ => Vec::new(),
        };
        match children.is_empty() {
            true => self.nodes.number(&value.to_string()),
            false => self.nodes.number(&(value.name(), children)),
        }
    }

    pub fn pack(&self, pack: &mut Pack) -> Json {
        let panels = self.panels.iter().map(|columns| columns.each_ref().map(|one| pack.add(one)));
        json!({ "panels": Vec::from_iter(panels), "nodes": self.nodes.pack(pack) })
    }
}
