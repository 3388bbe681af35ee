//! `Trail()` with no settings, against `Hermite()` with none, on the same budget.

use waylay::kernel::Time;
use waylay::motion::{Curve, Hermite, Layout, Measures, Meter, Motion, Strategy};
use waylay::motion::{Trail, Trial, Vec3, Viewing};
use waylay::net::Preset;
use waylay_netcode::motion::{Platformer, Waypoints};

use crate::rig::{line, ms, platformer, secs};

/// 1% of a frame's movement at a speed of 6. On a straight line, a spline has no error at all.
const FLOOR: f64 = 0.001;

fn trial(motions: impl IntoIterator<Item = Motion>, layout: &Layout) -> Trial {
    let lives = motions.into_iter().map(|motion| (motion, Time::ZERO..secs(30)));
    let trial = Trial::new("owner", layout, lives);
    (0..trial.entities()).for_each(|entity| trial.remember_forecasts(entity));
    trial
}

#[track_caller]
fn assert_no_worse(trials: &[Trial], budgets: &[f64]) {
    let viewing = Viewing { within: ms(200), ..Viewing::over(Preset::Dsl) };
    for budget in budgets.iter().copied().map(Some).chain([None]) {
        let error = |mut strategy: Strategy| {
            strategy.send.budget = budget;
            let meters = trials.iter().flat_map(|it| it.watch(&it.send(&strategy), &viewing));
            let measures: Measures = meters.map(|meter| Meter::rough_measures(&meter)).sum();
            measures.error_within_delay().unwrap().max(FLOOR)
        };
        let [trail, spline] =
            [Strategy::new(Trail::default()), Strategy::new(Hermite::default())].map(error);
        assert!(trail <= spline, "{trail} against {spline} at {budget:?} bytes a second");
    }
}

const BUDGETS: [f64; 8] = [35.0, 60.0, 100.0, 200.0, 300.0, 500.0, 1000.0, 4000.0];

fn platformers() -> Layout {
    let world = Some(Platformer::default().world);
    Layout { facing: true, head: true, speed: 6.0, world, ..Layout::default() }
}

#[test]
fn it_is_no_worse_for_a_player_though_the_spline_knows_the_world() {
    let trials = [21, 22, 23].map(|seed| trial([platformer(seed, 30.0)], &platformers()));
    assert_no_worse(&trials, &BUDGETS);
}

#[test]
fn it_is_no_worse_for_a_crowd_that_shares_packets() {
    let crowd = trial((30..42).map(|seed| platformer(seed, 30.0)), &platformers());
    assert_no_worse(&[crowd], &[10.0, 18.0, 30.0, 60.0, 100.0, 200.0, 500.0]);
}

#[test]
fn it_is_no_worse_on_the_smooth_motion_that_suits_a_spline() {
    let circle = Curve::Circle { center: Vec3::ZERO, radius: 5.0, period: 5.0 };
    let route = Waypoints::new([Vec3::ZERO, Vec3::flat(9.0, 2.0), Vec3::flat(2.0, 4.0)], 6.0);
    let layout = Layout { facing: true, speed: 6.0, ..Layout::default() };
    for motion in [line(), circle.into(), route.track().into()] {
        assert_no_worse(&[trial([motion], &layout)], &BUDGETS);
    }
}
