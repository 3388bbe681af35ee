use waylay::value::{DataFile, Table};

type Read = (Option<Vec<String>>, Vec<Vec<Option<f64>>>);

fn read(text: &str) -> Result<Read, String> {
    let read = || {
        let table = Table::parse(&DataFile::new("t.csv", text))?;
        let rows =
            table.rows().map(|row| (0..table.columns()).map(|column| row.number(column)).collect());
        Ok((table.header().map(<[_]>::to_vec), rows.collect::<Result<_, _>>()?))
    };
    read().map_err(|problem: waylay::value::Problem| problem.to_string())
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let header = Some(vec!["t".to_owned(), "rtt".to_owned()]);
    let rows =
        vec![vec![Some(0.5), Some(1200.25)], vec![Some(1.0), None], vec![Some(1.5), Some(30.0)]];
    for text in [
        "t,rtt\n0.5,1200.25\n1,\n1.5,30\n",
        "t, rtt\r\n0.5, 1200.25\r\n1, NA\r\n1.5, 30",
        "t;rtt\r0,5;1200,25\r1;\r1,5;30\r",
        "sep=;\nt;rtt\n0,5;1.200,25\n1;timeout\n1,5;30\n",
        "t\trtt\n0,5\t1200,25\n1\t\n1,5\t30\n",
        "t   rtt \n 0.5 1200.25 \n 1 - \n 1.5 30 \n",
        "\"t\",\"rtt\"\n\"0.5\",\"1,200.25\"\n\"1\",\"\"\n\"1.5\",\"30\"\n",
        "Ping of 3 May 2026,\n,\nt,rtt\n\n0.5,1200.25\n# a note\n1,\nt,rtt\n1.5,30\n,\n",
        "The 5\" screen, \"raw\nt,\"rtt\"\n0.5,\"1200.25\"\n\"1\",\n\"1.5\",30\n",
        "Rate,60\nt,rtt\n0.5,1200.25,\n1,,\n1.5,30,\n",
        "# t,rtt\n0.5,1200.25\n1,\n1.5,30\n",
    ] {
        assert_eq!(read(text), Ok((header.clone(), rows.clone())), "{text}");
    }
}

#[test]
fn a_header_is_optional() {
    assert_eq!(
        read("1,2\n3,4"),
        Ok((None, vec![vec![Some(1.0), Some(2.0)], vec![Some(3.0), Some(4.0)]]))
    );
}

#[test]
fn one_column_keeps_its_decimal_commas() {
    assert_eq!(read("rtt\n20,5\n21,25").unwrap().1, [[Some(20.5)], [Some(21.25)]]);
}

#[test]
fn what_cannot_be_read_for_sure_is_refused_at_its_line() {
    for (text, cause) in [
        ("t\tx\n1\t1,234\n2\t2,345", "t.csv:2:1"),
        ("t,x\n1,2\n2,3O\n3,4", "t.csv:3:1"),
        ("t;x\n1;2,5\n2;2.5\n3;4", "t.csv:3:1"),
        ("t;x\n0.5;2,5\n1.5;3,5", "other numbers have decimal commas"),
        ("t,x\n#DIV/0!,1\n1,2\n2,3", "t.csv:2:1"),
        ("t,x\nabout 0,1\n1,2\n2,3", "t.csv:2:1"),
        ("only words", "no rows of numbers"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
