//! How a link's settings depend on each other: which of them can do nothing, and why.

use waylay_import::recording::Replay;

use super::{LinkChanges, LinkSettings, LinkSpec};

/// Why a setting does nothing on some link.
#[derive(Clone, Copy)]
pub(in crate::net) struct Inert {
    /// The setting that is to blame, and then any others that would put it right.
    pub causes: &'static [&'static str],
    /// Whether the two contradict each other. If not, the cause only switches a feature off.
    pub is_contradiction: bool,
    pub reason: &'static str,
    pub remedy: &'static str,
}

const RECORDED: Inert = Inert {
    causes: &["trace", "latency"],
    is_contradiction: true,
    reason: "the link takes this from its `trace`",
    remedy: "keep one of the two. `trace: None` takes a recording away",
};

impl LinkSpec {
    /// Why `setting` does nothing on a link like this, if it does nothing.
    pub(in crate::net) fn inert(&self, setting: &str) -> Option<Inert> {
        let (basics, extras) = (self.basics, self.extras.as_deref().cloned().unwrap_or_default());
        let off =
            |causes, reason, remedy| Inert { causes, is_contradiction: false, reason, remedy };
        let at_odds = |reason| Inert {
            causes: &["loss", "trace"],
            is_contradiction: true,
            reason,
            remedy: "`loss` is the overall rate, so it lies between `background_loss` and `burst_loss`",
        };
        let has_queue =
            extras.bandwidth.is_some() || matches!(extras.replay, Some(Replay::Cellular(_)));
        Some(match setting {
            "latency" | "jitter" | "jitter_shape" | "correlation"
                if matches!(extras.replay, Some(Replay::Delays(_))) =>
            {
                RECORDED
            }
            "jitter_shape" | "correlation" if basics.jitter == Default::default() => {
                off(&["jitter", "trace"], "the link has no jitter", "give it a `jitter`")
            }
            "background_loss" if extras.background_loss > basics.loss => {
                at_odds("it is more than the link's `loss`")
            }
            "burst_loss" if extras.burst_loss < basics.loss => {
                at_odds("it is less than the link's `loss`")
            }
            "burst" | "burst_loss" | "background_loss" if basics.loss == 0.0 => off(
                &["loss", "trace"],
                "the link loses no packets",
                "give it a `loss`, which is the overall rate",
            ),
            "burst_loss" | "background_loss" if extras.burst.is_none() => off(
                &["burst", "trace"],
                "the link's losses do not come in bursts",
                "give it a `burst`, which is their mean length",
            ),
            "queue" if !has_queue => off(
                &["bandwidth", "trace"],
                "packets never wait on a link with no `bandwidth`",
                "give it one. An `uplink` has a queue of its own, of 250 ms",
            ),
            _ => return None,
        })
    }
}

impl LinkChanges {
    /// Why `setting`, one of these changes, is overruled by the recording beside it, if it is.
    pub(in crate::net) fn overruled_by_trace(&self, setting: &str) -> Option<Inert> {
        self.is_fitted(setting).then_some(RECORDED)
    }

    /// The written setting by which these changes replace an earlier `setting` of `link`, if they do.
    pub(in crate::net) fn replaces(&self, setting: &str, link: &LinkSpec) -> Option<&'static str> {
        let had_delays = link.extras.as_ref().and_then(|extras| extras.replay.as_ref());
        let causes = [
            ("preset", LinkChanges::RESET_BY_PRESET.contains(&setting)),
            ("trace", self.is_fitted(setting)),
            ("latency", setting == "trace" && had_delays.is_some_and(Replay::has_delays)),
        ];
        self.names().find(|&name| name == setting || causes.contains(&(name, true)))
    }

    /// The written setting by which these changes give a link its delay, if they do.
    pub(in crate::net) fn sets_delay(&self) -> Option<&'static str> {
        let has_delays = self.replay.as_ref().is_some_and(Replay::has_delays);
        self.names().find(|&name| name == "latency" || name == "trace" && has_delays)
    }

    /// Whether the link that is fitted to the recording in these changes has its own `setting`.
    fn is_fitted(&self, setting: &str) -> bool {
        let Some(Replay::Fitted(fitted, _)) = &self.replay else { return false };
        let fitted = LinkSettings::from(&**fitted);
        match setting {
            "latency" | "jitter" | "jitter_shape" => true,
            "correlation" => fitted.correlation.is_some(),
            "loss" => fitted.loss.is_some(),
            "burst" => fitted.burst.is_some(),
            "duplicate" => fitted.duplicate.is_some(),
            _ => false,
        }
    }
}
