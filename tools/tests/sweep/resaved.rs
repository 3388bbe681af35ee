//! Files of rows that a spreadsheet or a script has saved again.

use crate::common::Project;
use crate::rig::project;

tests![
    a_file_gives_the_same_report_however_it_is_saved,
    shards_that_were_sorted_and_rearranged_are_merged,
    what_is_ambiguous_or_lost_is_refused_by_name,
    a_point_that_may_mark_thousands_is_never_read_as_a_fraction,
    a_damaged_line_of_json_is_refused_wherever_it_is,
    directions_outlast_the_loss_of_rows_and_columns,
    a_whole_number_in_json_may_have_a_point_and_any_other_value_is_named,
];

const SWEEP: &str = "waylay sweep rig.ron --seeds 0..9 --vary game.x=0.10,1.5 --vary game.tells=false \
                     --set game.y=0.5 --set game.panics=[3] --metrics rig.*";

type Table = Vec<Vec<String>>;

fn table(project: &Project, name: &str) -> Table {
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).from_path(project.path(name)).unwrap();
    reader.records().map(|row| row.unwrap().iter().map(str::to_owned).collect()).collect()
}

fn saved(table: &Table, separator: u8, ending: &str) -> String {
    let line = |row: &Vec<String>| {
        let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        writer.write_record(row).unwrap();
        String::from_utf8(writer.into_inner().unwrap()).unwrap().trim_end_matches('\n').to_owned()
    };
    Vec::from_iter(table.iter().map(line)).join(ending)
}

/// `table` with each row changed. `change` is told whether that is the header.
fn each_row(table: &Table, change: impl Fn(&mut Vec<String>, bool)) -> Table {
    let mut table = table.clone();
    table.iter_mut().enumerate().for_each(|(at, row)| change(row, at == 0));
    table
}

fn each_cell(table: &Table, change: impl Fn(&str) -> Option<String>) -> Table {
    each_row(table, |row, _| {
        row.iter_mut().for_each(|cell| *cell = change(cell).unwrap_or(cell.clone()))
    })
}

fn shuffled(table: &Table) -> Table {
    let mut table = each_row(table, |row, _| row.rotate_left(6));
    table[1..].reverse();
    table
}

fn a_file_gives_the_same_report_however_it_is_saved() {
    let project = project();
    project.run(1, &format!("{SWEEP} -o a.csv"));
    let report =
        |name| project.run(1, &format!("waylay report {name} --metrics rig.error,rig.score")).out;
    let table = &table(&project, "a.csv");
    let number = |cell: &str| cell.parse::<f64>().ok().filter(|_| cell.len() != 16);

    let german = &each_cell(table, |cell| match cell {
        "true" => Some("WAHR".to_owned()),
        "false" => Some("FALSCH".to_owned()),
        _ => Some(number(cell)?.to_string().replace('.', ",")),
    });
    let pandas = each_cell(table, |cell| Some(format!("{:?}", number(cell)?)));
    let pandas = each_row(&pandas, |row, is_header| {
        row.insert(0, if is_header { "" } else { "7" }.to_owned())
    });
    let noted = each_row(table, |row, is_header| {
        row.insert(6, if is_header { "my note" } else { "see\nabove, \"twice\"" }.to_owned());
        row.push(if is_header { "ratio" } else { "0.5" }.to_owned());
    });
    let capitals = each_cell(table, |cell| {
        ["seed", "game.x", "passed", "true", "false"].contains(&cell).then(|| cell.to_uppercase())
    });
    let r = each_cell(table, |cell| cell.is_empty().then(|| "NA".to_owned()));
    let titled = format!("\u{feff}sep=;\r\nMy results;;\r\n\r\n{}", saved(german, b';', "\r\n"));
    for (kind, bytes) in [
        ("macintosh", saved(table, b',', "\r").into_bytes()),
        ("shuffled", saved(&shuffled(table), b',', "\n").into_bytes()),
        ("tabs", saved(german, b'\t', "\r\n").into_bytes()),
        ("quoted commas", saved(german, b',', "\r\n").into_bytes()),
        ("utf-16", titled.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("pandas", saved(&pandas, b',', "\n").into_bytes()),
        ("r", saved(&r, b',', "\n").into_bytes()),
        ("noted", saved(&noted, b',', "\r\n").into_bytes()),
        ("capitals", saved(&capitals, b',', "\n").into_bytes()),
    ] {
        project.write("saved.csv", bytes);
        let metrics = &project.run(1, "waylay report saved.csv --json").json()["metrics"];

        assert_eq!(report("saved.csv"), report("a.csv"), "{kind}");
        assert_eq!(metrics.as_array().unwrap().len(), 2, "{kind}");
    }
}

fn shards_that_were_sorted_and_rearranged_are_merged() {
    let project = project();
    project.run(1, &format!("{SWEEP} -o whole.csv"));
    for shard in 0..2 {
        project.run(1, &format!("{SWEEP} --shard {shard}/2 -o {shard}.csv"));
    }
    project.write("1.csv", saved(&shuffled(&table(&project, "1.csv")), b';', "\r"));
    project.run(0, "waylay merge 0.csv 1.csv -o merged.csv");

    assert_eq!(project.text("merged.csv"), project.text("whole.csv"));
}

fn what_is_ambiguous_or_lost_is_refused_by_name() {
    let project = project();
    project.run(1, &format!("{SWEEP} -o a.csv"));
    let table = table(&project, "a.csv");
    let with_last = |column: usize, text: &str| {
        let mut table = table.clone();
        table[18][column] = text.to_owned();
        table
    };
    let with_last_error = |text| with_last(5, text);
    let mut totals = vec![String::new(); table[0].len()];
    totals[5] = "150".to_owned();
    for (table, complaint) in [
        (
            with_last_error("1,234"),
            "line 19: \"1,234\" is not a value of `rig.error`: the comma may",
        ),
        (with_last_error("12 ms"), "save it as a plain number"),
        (with_last_error("NaN"), "save it as a plain number"),
        (each_row(&table, |row, _| drop(row.pop())), "the column `origin` is missing"),
        ([&table[..], &table[5..6]].concat(), "is there twice"),
        ([&table[1..2], &table[..1], &table[2..]].concat(), "line 1: this run is above the header"),
        (
            [&table[..3], &[vec!["\0\0".to_owned()]], &table[4..]].concat(),
            "line 4: it is not a run",
        ),
        (with_last(table[0].len() - 2, "3"), "line 19: it is in format 3"),
        (with_last(table[0].len() - 3, "lower: rig.*"), "line 19: its `directions` are not"),
        ([&table[..], &[totals], &table[..1]].concat(), "line 20: it is not a run"),
    ] {
        project.write("saved.csv", saved(&table, b',', "\n"));
        project.run(2, "waylay report saved.csv").says(complaint);
    }
    project.write("saved.csv", saved(&table, b',', "\r\n"));
    project.run(2, &format!("{SWEEP} -o saved.csv")).says("another program has saved again");
}

fn a_point_that_may_mark_thousands_is_never_read_as_a_fraction() {
    let project = project();
    project.run(
        0,
        "waylay sweep rig.ron --seeds 0..2 --set game.x=114081 --metrics rig.score -o a.csv",
    );
    let grouped = each_cell(&table(&project, "a.csv"), |cell| {
        (cell == "114081").then(|| "114.081".to_owned())
    });
    for separator in *b";\t" {
        project.write("saved.csv", saved(&grouped, separator, "\r\n"));

        for files in ["saved.csv", "a.csv --baseline saved.csv"] {
            project.run(2, &format!("waylay report {files}")).says(
                "line 2: \"114.081\" is not a value of `rig.score`: the point may mark thousands",
            );
        }
    }
    // A metric with no dot in its name is not taken for a note because it cannot be read.
    project.write(
        "saved.csv",
        saved(&grouped, b';', "\n").replace("rig.score", "score").replace("114.081", "1.114,5"),
    );
    project.run(2, "waylay report saved.csv").says("is not a value of `score`");
}

fn a_damaged_line_of_json_is_refused_wherever_it_is() {
    let project = project();
    project.run(1, &format!("{SWEEP} --shard 0/1 -o a.jsonl"));
    let whole = project.text("a.jsonl");
    let lines = Vec::from_iter(whole.lines().map(str::to_owned));
    for at in [0, 5, 17] {
        let line = &lines[at];
        let wrong_kind = line.replace("\"passed\":true", "\"passed\":\"yes\"");
        for damaged in
            [&line[..60], &line[1..], &line[60..], "{\"", "\0\0\0", "# mine", &wrong_kind]
        {
            let mut lines = lines.clone();
            lines[at] = damaged.to_owned();
            project.write("bad.jsonl", lines.join("\n") + "\n");

            for command in [
                "report bad.jsonl",
                "report a.jsonl --baseline bad.jsonl",
                "merge bad.jsonl -o b.csv",
            ] {
                project
                    .run(2, &format!("waylay {command}"))
                    .says(&format!("bad.jsonl: line {}: ", at + 1));
            }
        }
    }
    // A last line that is whole was not cut short, though it lacks its line break.
    let last = lines[17].replace("\"passed\":true", "\"passed\":7");
    project.write("bad.jsonl", format!("{}\n{last}", lines[0]));
    project.run(2, "waylay report bad.jsonl").says("line 2: ");
    project.write("bad.jsonl", lines[0].replace("\"passed\":true", "\"passed\":false"));
    project.run(1, "waylay report bad.jsonl").says("1 failed");
    project.write("bad.jsonl", "{\"seed\":0,\"format\":3}\n");
    project.run(2, "waylay report bad.jsonl").says("line 1: it is in format 3");
}

fn a_whole_number_in_json_may_have_a_point_and_any_other_value_is_named() {
    let project = project();
    let summary = project.run(0, "waylay sweep rig.ron --seeds 0..2 -o a.jsonl").out;
    let report = |status, old: &str, new: &str| {
        assert!(project.text("a.jsonl").contains(old));
        project.write("b.jsonl", project.text("a.jsonl").replace(old, new));
        project.run(status, "waylay report b.jsonl")
    };

    for whole in [r#""seed":0"#, r#""setting":0"#, r#""format":2"#] {
        assert_eq!(report(0, whole, &format!("{whole}.0")).out, summary);
    }
    report(2, r#""seed":1"#, r#""seed":1.5"#)
        .says("line 2: in `seed`: invalid value 1.5, expected a whole number");
    report(2, r#""passed":true"#, r#""passed":1"#).says("line 1: in `passed`: ");
}

fn directions_outlast_the_loss_of_rows_and_columns() {
    let project = project();
    project.run(0, "waylay sweep rig.ron --seeds 0..4 --metrics lockstep.quorum,lockstep.stalls,lockstep.ticks,rig.* -o a.csv");
    let mut table = each_row(&table(&project, "a.csv"), |row, _| drop(row.remove(3)));
    table.remove(1);
    project.write("saved.csv", saved(&shuffled(&table), b';', "\r\n"));

    assert_eq!(
        project.run(0, "waylay report saved.csv --json").json()["directions"],
        serde_json::json!({"lockstep.stalls": "lower", "lockstep.ticks": "higher", "rig.error": "lower"})
    );
}
