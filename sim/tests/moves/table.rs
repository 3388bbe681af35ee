//! A pipeline over declared properties, with no simulator.

use waylay::kernel::{PeerId, PeerSet, Time};
use waylay::moves::{
    Approval, Condition, Edit, MoveDraft, MoveId, MoveSettings, Notice, Occasion, Pipeline,
    PlayerNames, PropertyId, PropertySettings, Proposal, Reason, Reconcile, Rules, Sheet,
    SheetRules, Store, Submission, Verdict, hash_of,
};
use waylay::value::{Names, Span, Spanned, Value};
use waylay_planning::moves::{AnswerError, SheetRefusal};

pub const ANA: PeerId = PeerId(0);
pub const BEN: PeerId = PeerId(1);
pub const CY: PeerId = PeerId(2);
pub const DEE: PeerId = PeerId(3);

pub const A: PropertyId = PropertyId(0);
pub const B: PropertyId = PropertyId(1);
pub const C: PropertyId = PropertyId(2);

pub type Ending = Result<(), Reason<PropertyId, SheetRefusal>>;

pub struct SheetGame(pub SheetRules, Condition);

impl Rules for SheetGame {
    type State = Sheet;
    type Order = Vec<Edit>;
    type Outcome = ();
    type Refusal = SheetRefusal;

    fn evaluate(
        &self,
        sheet: &mut Sheet,
        proposal: &Proposal<Vec<Edit>>,
        draft: &mut MoveDraft<PropertyId>,
    ) -> Result<(), SheetRefusal> {
        self.0.evaluate(sheet, proposal.id.by, &proposal.order, draft)
    }

    fn condition(&self) -> &Condition {
        &self.1
    }

    fn approval(&self, edits: &Vec<Edit>) -> Option<&Approval> {
        self.0.approval(edits)
    }

    fn reconcile(&self, property: PropertyId) -> &Reconcile {
        &self.0.declared[property.0 as usize].reconcile
    }

    /// This game's own rule is that the highest bid wins.
    fn merit(&self, _: &Sheet, _: &Proposal<Vec<Edit>>, _: PropertyId, value: i64) -> i64 {
        value
    }

    fn admits(&self, property: PropertyId, value: i64) -> bool {
        self.0.declared[property.0 as usize].range.contains(&value)
    }
}

pub struct Table {
    pub rules: SheetGame,
    sheet: Sheet,
    pub pipeline: Pipeline<Vec<Edit>, PropertyId>,
    pub reports: Vec<(MoveId, Ending)>,
    pub luck: u64,
}

impl Table {
    /// Four players and the properties a, b and c, with these `moves` and these further fields.
    pub fn new(moves: &str, [a, b, c]: [&str; 3]) -> Table {
        let value = |text: &str| Value::parse(text, Span::NOWHERE).unwrap();
        let peers = ["ana", "ben", "cy", "dee"].map(Spanned::from);
        let player_names =
            PlayerNames { peers: &Names::of("peer", &peers).unwrap(), players: PeerSet::all(4) };
        let moves: MoveSettings = value(&format!("({moves})")).read().unwrap();
        let properties = format!(r#"[(id: "a", {a}), (id: "b", {b}), (id: "c", {c})]"#);
        let properties: Vec<PropertySettings> = value(&properties).read().unwrap();
        let rules =
            SheetGame(moves.sheet(&properties, player_names).unwrap(), moves.condition().unwrap());
        let sheet = rules.0.start();
        Table { pipeline: Pipeline::new(&sheet), rules, sheet, reports: Vec::new(), luck: 0 }
    }

    pub fn plain(moves: &str) -> Table {
        Table::new(moves, [""; 3])
    }

    pub fn submit(&mut self, by: PeerId, millis: i64, edits: &[Edit]) -> MoveId {
        self.hand_in(by, millis, edits.to_vec().into())
    }

    pub fn hand_in(
        &mut self,
        by: PeerId,
        millis: i64,
        submission: Submission<Vec<Edit>>,
    ) -> MoveId {
        self.pipeline.submit(&self.rules, by, Time::from_millis(millis), submission)
    }

    pub fn answer(
        &mut self,
        by: PeerId,
        id: MoveId,
        verdict: Verdict<Vec<Edit>>,
    ) -> Result<(), AnswerError> {
        self.pipeline.answer(&self.rules, by, id, verdict)
    }

    pub fn advance(&mut self, millis: i64) {
        let occasion =
            Occasion { now: Time::from_millis(millis), players: PeerSet::all(4), luck: self.luck };
        let (due, before) =
            (self.pipeline.is_due(&self.rules, occasion.now, occasion.players), self.reports.len());
        self.pipeline.advance(&self.rules, &mut self.sheet, occasion, |notice, _| {
            if let Notice::Report(report) = notice {
                assert!(report.result.is_ok() || report.moves.is_empty());
                self.reports.push((report.proposal.id, report.result));
            }
        });
        assert!(due || self.reports.len() == before, "it reported when nothing was due");
        assert_eq!(self.pipeline.state_hash(), hash_of(&self.sheet));
    }

    pub fn values(&self) -> [i64; 3] {
        [A, B, C].map(|property| self.sheet.get(property))
    }

    pub fn ending(&self, id: MoveId) -> Option<Ending> {
        self.reports.iter().find(|report| report.0 == id).map(|report| report.1.clone())
    }
}
