//! Files of rows that a spreadsheet or a script has saved again.

use crate::common::Project;
use crate::rig::project;

tests![
    a_file_gives_the_same_report_however_it_is_saved,
    shards_that_were_sorted_and_rearranged_are_merged,
    what_is_ambiguous_or_lost_is_refused_by_name,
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
    let with_last_error = |text: &str| {
        let mut table = table.clone();
        table[18][5] = text.to_owned();
        table
    };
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
        ([&table[..], &[totals], &table[..1]].concat(), "line 20: it is not a run"),
    ] {
        project.write("saved.csv", saved(&table, b',', "\n"));
        project.run(2, "waylay report saved.csv").says(complaint);
    }
    project.write("saved.csv", saved(&table, b',', "\r\n"));
    project.run(2, &format!("{SWEEP} -o saved.csv")).says("another program has saved again");
}
