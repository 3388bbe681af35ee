//! Recordings, as people export them.

use waylay::motion::*;
use waylay::value::{DataFile, Problem};
use waylay_netcode::motion::Key;

use crate::rig::assert_near;

fn read_with(text: &str, columns: &str) -> Result<Recording, Problem> {
    let options = ReadOptions { columns: columns.parse()?, ..ReadOptions::default() };
    Recording::read(&DataFile::new("run.csv", text), &options)
}

fn in_frames(text: &str, columns: &str, rate: f64) -> Result<Recording, Problem> {
    let options =
        ReadOptions { columns: columns.parse()?, frame_rate: Some(rate), ..ReadOptions::default() };
    Recording::read(&DataFile::new("run.csv", text), &options)
}

fn read(text: &str) -> Recording {
    read_with(text, "").unwrap_or_else(|problem| panic!("{problem}\n{text}"))
}

/// The time and position of each key of an entity, to a thousandth.
fn keys(recording: &Recording, entity: usize) -> Vec<[f64; 4]> {
    let numbers =
        |&Key { time, pose: Pose { position: Vec3 { x, y, z }, .. }, .. }: &Key| [time, x, y, z];
    let keys = recording.tracks[entity].keys().iter();
    keys.map(|key| numbers(key).map(|number| (number * 1e3).round() / 1e3)).collect()
}

const FLAT: [[f64; 4]; 3] = [[0.0, 1.0, 2.5, 0.0], [0.05, 1.5, 2.0, 0.0], [0.1, 2.0, -1.0, 0.0]];

#[test]
fn the_same_motion_is_read_however_it_was_exported() {
    for text in [
        "t,x,y\n0,1,2.5\n0.05,1.5,2\n0.1,2,-1\n",
        "Y;X;TIME\r\n2,5;1;10,00\r\n2;1,5;10,05\r\n-1;2;10,10\r\n",
        "Run 7\n\nTime (ms)\tPos X\tPos Y\n500\t1\t2.5\n550\t1.5\t2\n\n600\t2\t-1\n",
        "time,posX,posY,velX,velY\n0,1,2.5,9,9\n0.05,1.5,2,9,9\n0.1,2,-1,9,9\n",
        "t,x,y\n0,1,2.5,7.5\n0.05,1.5,2,7.5\n0.1,2,-1,7.5\n",
        "Time (ms) X (m) Y (m)\n0 1 2.5\n50 1.5 2\n100 2 -1\n",
        "\"t\" \"x\" \"y\"\n\"1\" 0 1 2.5\n\"2\" 0.05 1.5 2\n\"3\" 0.1 2 -1\n",
        "      t    x    y\n0  0.00  1.0  2.5\n1  0.05  1.5  2.0\n2  0.10  2.0 -1.0\n",
        "12:00:00.00,1,2.5\n12:00:00.05,1.5,2\n12:00:00.10,2,-1\n",
        "deltaTime,x,y\n0.05,1,2.5\n0.05,1.5,2\n0.05,2,-1\n",
        "Logged: today\nt,x,y\n0,1,2.5\n0.05,1.5,2\n0.1,2,-1\n",
        "timestamp,position.x,position.y\n1700000000000,1,2.5\n1700000000050,1.5,2\n1700000000100,2,-1\n",
        "time_us x_m y_m\n0 1 2.5\n50000 1.5 2\n100000 2 -1\n",
        "0,1,2.5\n0.05,1.5,2\n0.1,2,-1\n",
        "0,hero,1,2.5\n0.05,hero,1.5,2\n0.1,hero,2,-1\n",
        "Frame,Seconds,xpos,zpos\n1,0,1,2.5\n2,0.05,1.5,2\n3,0.1,2,-1\n",
        "time,x,y\n12:00:59.95,1,2.5\n12:01:00.00,1.5,2\n12:01:00.05,2,-1\n",
        "time,x,y\n23:59:59.95,1,2.5\n00:00:00.00,1.5,2\n00:00:00.05,2,-1\n",
        "time,x,y\n2026-05-03T23:59:59.95Z,1,2.5\n2026-05-04T00:00:00Z,1.5,2\n2026-05-04T00:00:00.05Z,2,-1\n",
        "t,x,y\n0.1,2,-1\n0,1,2.5\n0.05,1.5,2\n0.05,1.5,2\n0.07,,\n",
        "time,position\n0,(1.00, 2.50)\n0.05,(1.50, 2.00)\n0.07,\n0.1,(2.00, -1.00)\n",
        "time;position\n0;(1.0, 2.5)\n0,05;(1.5, 2.0)\n0,1;(2.0, -1.0)\n",
        "position;time\n(1,0, 2,5);0\n(1,5, 2,0);0,05\n(2,0, -1,0);0,1\n",
        "0,P(Clone),\"(1, 2.5)\"\n0.05,P(Clone),\"(1.5, 2)\"\n0.1,P(Clone),\"(2, -1)\"\n",
        "Time\tLocation\n0\tX=1.000 Y=2.500\n0.05\tX=1.500 Y=2.000\n0.1\tX=2.000 Y=-1.000\n",
        "Time,Location\n0,\"(X=1,Y=2.5)\"\n0.05,\"(X=1.5,Y=2)\"\n0.1,\"(X=2,Y=-1)\"\n",
        "ticks,x,y\n640000000000000000,1,2.5\n640000000000500000,1.5,2\n640000000001000000,2,-1\n",
        "frame,deltaTime,x,y\n1,0.05,1,2.5\n2,0.05,1.5,2\n3,0.05,2,-1\n",
        "t,localPosition.x,localPosition.y,forward.x,forward.y\n0,1,2.5,0,1\n0.05,1.5,2,0,1\n0.1,2,-1,0,1\n",
        "deltaTime,time,player_x,player_y\n0.05,0,1,2.5\n0.05,0.05,1.5,2\n0.05,0.1,2,-1\n",
    ] {
        let recording = read(text);
        assert_eq!(keys(&recording, 0), FLAT, "{text}");
        assert!(recording.tracks.len() == 1 && !recording.layout.three_d, "{text}");
    }
}

#[test]
fn the_names_of_a_short_header_go_with_the_first_columns() {
    let recording = read(include_str!("../net/recordings/files/short-header.txt"));

    // Each row is 0.4 and 0.2 further on, 55 ms later.
    assert_near(recording.layout.speed, 0.2f64.sqrt() / 0.055, 1e-6);
    assert!(recording.summary().contains("t=pub_time(ms), x=utmX(m), y=utmY(m)"));
}

#[test]
fn with_a_frame_rate_each_row_is_a_frame() {
    let recording = in_frames(include_str!("files/row-a-frame.csv"), "", 50.0).unwrap();
    assert_near(recording.duration(), 6.0, 1e-9);
    assert_near(recording.layout.speed, 2.0, 1e-3);

    for (text, columns) in [
        ("1,2.5\n1.5,2\n2,-1", ""),
        ("frame,x,y\n7,1,2.5\n8,1.5,2\n9,2,-1", ""),
        ("name,x,y\na,1,2.5\nb,0,0\na,1.5,2\nb,0,1\na,2,-1", ""),
        ("time,x,y\n12:00:00,1,2.5\n12:00:00,1.5,2\n12:00:00,2,-1", "t=none"),
        ("LogTemp: X=1 Y=2.5\nLogTemp: X=1.5 Y=2\nLogTemp: X=2 Y=-1", ""),
    ] {
        assert_eq!(keys(&in_frames(text, columns, 20.0).unwrap(), 0), FLAT, "{text}");
    }
    let timed = in_frames("t,x,y\n0,1,2\n0.02,2,3", "", 20.0).unwrap_err();
    assert!(timed.message().contains("a frame rate has no effect"), "{timed}");
}

#[test]
fn positions_are_taken_from_among_the_lines_of_an_unreal_log() {
    let rows = [
        ("59:950", "0", "1.000", "2.500"),
        ("00:000", "0.05", "1.500", "2.000"),
        ("00:050", "0.1", "2.000", "-1.000"),
    ];
    for (message, name) in [
        ("LogBlueprintUserMessages: [BP_Hero_C_0] X={x} Y={y} Z=0.000", "BP_Hero_C_0"),
        (
            "LogBlueprintUserMessages: [BP_Hero_C_0] Client 1: X={x} Y={y} Z=0.000",
            "BP_Hero_C_0 Client 1",
        ),
        ("LogTemp: Warning: Location: X={x} Y={y} Z=0.000", "entity"),
        ("LogHero: Display: Ana vel=(X=9,Y=9,Z=9) pos=(X={x},Y={y},Z=0)", "Ana"),
        ("LogTemp: Ana is at V(X={x}, Y={y})", "Ana"),
        ("LogTemp: Ana t={t} X: {x}, Y: {y} Rotation: P=0.0 Y=90.0 R=0.0", "Ana"),
    ] {
        let lines = rows.map(|(stamp, t, x, y)| {
            let stamp = format!("[2026.05.03-14.0{}.{stamp}][ 41]", if t == "0" { 7 } else { 8 });
            let message = message.replace("{t}", t).replace("{x}", x).replace("{y}", y);
            format!("{stamp}{message}\n{stamp}LogTemp: Velocity: X=600.0 Y=0.0 Z=0.0\n{stamp}LogNet: 3 bytes\n")
        });
        let spawn =
            "[2026.05.03-14.07.58:000][  0]LogSpawn: Warning: failed at [X=9.0 Y=9.0 Z=9.0]";
        let recording = read(&format!(
            "Log file open, 05/03/26 14:07:50\nLogInit: Build: 5.4\n{spawn}\n{}",
            lines.concat()
        ));

        assert_eq!(keys(&recording, 0), FLAT, "{message}");
        assert_eq!(Vec::from_iter(recording.names.iter()), [name]);
        assert_eq!(recording.layout.facing, message.contains("Rotation"));
    }
}

#[test]
fn columns_map_any_header() {
    let text = "wann,wer,links,oben,tief\n0,a,1,2.5,7\n50,a,1.5,2,7\n100,a,2,-1,7\n";
    assert_eq!(keys(&read_with(text, "t=wann:ms, entity=WER, x=links, y=4").unwrap(), 0), FLAT);
    assert_eq!(
        keys(&in_frames(text, "frame=wann,x=3,y=4,z=tief", 60.0).unwrap(), 0)[1],
        [0.833, 1.5, 2.0, 7.0]
    );
    assert!(!read_with("t,x,y,z\n0,0,0,0\n0.5,1,1,1", "z=none").unwrap().layout.three_d);
}

#[test]
fn entities_are_told_apart_by_a_column_or_by_columns_of_their_own() {
    for text in [
        "t,player,x,y,z\n0,p1,0,0,1\n0,p2,5,5,2\n0.5,p2,6,5,2\n0.5,p1,1,0,1\n",
        "t,P1_x,P1_y,P1_z,P2_x,P2_y,P2_z\n0,0,0,1,5,5,2\n0.5,1,0,1,6,5,2\n",
    ] {
        let recording = read(text);
        assert_eq!(recording.names.iter().collect::<Vec<_>>(), ["p1", "p2"]);
        assert_eq!(keys(&recording, 1), [[0.0, 5.0, 5.0, 2.0], [0.5, 6.0, 5.0, 2.0]]);
    }
}

#[test]
fn a_name_is_one_entity_however_its_accents_are_encoded() {
    let recording =
        read("t,name,x,y\n0,Zoe\u{308},1,2.5\n0.05,Zo\u{eb},1.5,2\n0.1,Zoe\u{308},2,-1\n");

    assert_eq!(recording.names.iter().collect::<Vec<_>>(), ["Zo\u{eb}"]);
    assert_eq!(keys(&recording, 0), FLAT);
}

/// 600 rows, 10 ms apart, with the `x` that is given for each.
fn rows(x: fn(u32) -> u32) -> String {
    "t_ms,x,y\n".to_owned()
        + &String::from_iter((0..600).map(|row| format!("{row}0,{},0\n", x(row))))
}

#[test]
fn paths_that_share_a_name_are_refused_though_their_times_differ() {
    for x in [|row| row + row % 2 * 500, |row| row + row % 3 * 500] {
        let problem = read_with(&rows(x), "").unwrap_err().to_string();
        assert!(problem.contains("as if it were several"), "{problem}");
    }
    assert_eq!(read(&rows(|row| (row % 20).abs_diff(10))).tracks.len(), 1);
}

#[test]
fn physics_that_is_logged_on_every_frame_is_pointed_out() {
    assert!(read(&rows(|row| row / 3)).summary().contains("log on physics steps"));
    assert!(!read(&rows(|row| row.min(300))).summary().contains("physics"));
}

#[test]
fn what_any_one_entity_has_is_sent() {
    let layout =
        read("t,p1_x,p1_y,p2_x,p2_y,p2_z,p2_yaw\n0,0,0,5,5,2,90\n0.5,1,0,6,5,3,95\n").layout;
    assert!(layout.three_d && layout.facing && !layout.head);
}

#[test]
fn rotations_are_read_as_angles_or_quaternions() {
    // Each faces 90 degrees and looks up by 30, on its second row.
    for (header, still, turned) in [
        ("yaw,pitch", "0,0", "90,30"),
        ("heading,head angle", "0,0", "1.5708,0.5236"),
        ("Facing (rad),Aim (deg)", "0,0", "7.85398,-330"),
        ("rot_x,rot_y,rot_z", "0,0,0", "30,90,0"),
        ("Rotation", "P=0 Y=0 R=0", "P=30.0 Y=90.0 R=0.0"),
        ("rotation", "(0, 0, 0, 1)", "(-0.18301, 0.68301, 0.18301, 0.68301)"),
        ("qx,qy,qz,qw", "0,0,0,1", "0.18301,-0.18301,0.68301,0.68301"),
        (
            "rotation.w,rotation.x,rotation.y,rotation.z",
            "1,0,0,0",
            "0.68301,-0.18301,0.68301,0.18301",
        ),
    ] {
        let recording = read(&format!("t,x,y,z,{header}\n0,0,0,0,{still}\n0.1,1,0,0,{turned}\n"));
        let Pose { facing, head, .. } = recording.tracks[0].keys()[1].pose;
        assert!(
            (facing - 90.0).abs() < 0.01 && (head - 30.0).abs() < 0.01,
            "{header}: {facing}, {head}"
        );
        assert!(recording.layout.facing && recording.layout.head);
    }
    assert_eq!(read("t,x,y,facing\n0,0,0,1\n0.1,1,0,-1\n").tracks[0].keys()[1].pose.facing, 180.0);
}

/// 200 rows at `rate` a second, with times to the millisecond and one leap of 50 steps.
fn walk(rate: f64, scale: f64) -> Recording {
    let row = |row: u32| {
        format!("{:.3},{},0\n", f64::from(row) / rate, scale * f64::from(row + 49 * (row / 100)))
    };
    read(&("t,x,y\n".to_owned() + &(0..200).map(row).collect::<String>()))
}

#[test]
fn the_length_of_a_teleport_is_worked_out_in_no_assumed_unit() {
    for scale in [0.001, 1.0, 100.0] {
        let recording = walk(50.0, scale);
        assert_near(recording.teleport / scale, 10.0, 1e-9);
        assert_eq!(recording.tracks[0].teleports(), 1);
        assert_near(recording.layout.speed / scale, 50.0 * 198.0 / 199.0, 1e-6);
    }
}

#[test]
fn regular_rows_set_the_tick_rate() {
    assert_eq!(
        [30.0, 60.0, 128.0, 5.0].map(|rate| walk(rate, 1.0).layout.tick_rate),
        [30, 60, 128, 60]
    );
}

#[test]
fn it_says_what_it_understood() {
    assert_eq!(
        read("T,Name,X,Y,Yaw\n100,ana,0,0,90\n120,ana,3,4,95\n130,ana,,,\n").summary(),
        "motion: 1 entity (ana) in 2-D for 0.02 s, at a mean speed of 250 a second; \
         columns: t=T, entity=Name, x=X, y=Y, facing=Yaw; \
         times: in milliseconds, judging by their steps; 20 ms apart; angles: facing in degrees; \
         rows: 1 with a blank time or position left out; \
         teleports: 0, taking a teleport to be a step over 50"
    );
}

#[test]
fn what_is_wrong_or_ambiguous_is_named() {
    for (text, columns, message) in [
        ("time,x,y\n0,0000,5,000,1,000\n0,0167,4,999,1,000", "", "and to mark fractions"),
        ("t,name,x,y\n0,ana,-5,25,1\n0,5,ana,-4,5,1,5", "", "and to mark fractions"),
        ("t,pos\n0,00,(1.0, 2.0)\n0,05,(1.5, 2.0)", "", "and to mark fractions"),
        ("frame,x,y\n0,1,2\n1,2,3", "", "`frame_rate` (--frame-rate)"),
        ("t,x,y\n0,1,2\n1,2,3", "", "`frame_rate` (--frame-rate)"),
        ("name,x,y\na,1,2\na,2,3", "", "`frame_rate` (--frame-rate)"),
        ("2.5,1,0\n1.5,2,0\n2.25,3,0\n1,4,0", "", "found no column for t"),
        ("LogInit: Build: ++UE5\nLogTemp: Warning: 1,2,3", "", "none of its lines has a position"),
        ("t,a,b\n0,1,2\n1,2,3", "", "found no column for x among t, a, b"),
        ("t,x,y\n0,1,2\n1,2,3", "x=xx", "no column is called \"xx\""),
        ("t,x,y\n0,1,2\n1,2,3", "w=x", "no kind of column is called \"w\""),
        ("t,x,y\n0,1,2\n1,2,3", "x=x:ms", "does not suit that column"),
        ("t,x,y\n0,1,2\n1,2,3", "x", "does not say which column is which"),
        ("t,x,y,x\n0,1,2,3\n1,2,3,4", "", "more than one column could be x"),
        ("t,x,y\n0,1,2\n0,5,5\n1,2,3", "", "run.csv:3"),
        ("t,x,y\n0,1,2\n1,two,3\n2,2,3", "", "expected a number in column 2"),
        ("t,pos\n0,(1, 2)\n1,(1, 2, 3)\n2,(2, 3)", "", "run.csv:3"),
        ("t,x,y\n0,1,2\n1,1e300,3", "", "beyond 1e15"),
        ("t (s),x,y\n0,1,2\n1e12,1,3", "", "over 1,000 days"),
        ("t,x,y\n0,1,2", "", "no entity has more than one row"),
        ("t,id,x,y\n0,1,1,2\n1,2,1,3", "", "say entity=none"),
        ("t,id,x,y\n0,fox,1,2\n1,Fox,1,3\n2,fox,1,4", "", "from `fox` only in its capitals"),
        ("t,id,x,y\n0,fox,1,2\n1,ｆｏｘ.,1,3\n2,fox,1,4", "", "its width or a full stop"),
        ("t,x,y,qx,qy,qz,qw\n0,1,2,0,0,0,0\n1,2,3,0,0,0,0", "", "not a quaternion of length 1"),
        ("t,id,x,y\n0,a,1,2\n1,,2,3", "", "needs a name"),
    ] {
        let problem = read_with(text, columns).expect_err(message).to_string();
        assert!(problem.contains(message), "{problem}");
    }
}
