use waylay::value::{Names, Spanned};

/// What is said of `written`, when `known` is the one name.
fn complaint(known: &str, written: &str) -> String {
    let names = Names::of("peer", [&Spanned::from(known.to_owned())]).unwrap();
    names.find(&Spanned::from(written.to_owned())).unwrap_err().to_line()
}

#[test]
fn names_that_look_alike_are_told_apart_by_their_code_points() {
    for (known, written, ending) in [
        (
            "Zo\u{eb}",
            "Zoe\u{308}",
            "another Unicode form, with U+00EB where this has U+0065 U+0308",
        ),
        (
            "Zoe\u{308}",
            "Zo\u{eb}",
            "another Unicode form, with U+0065 U+0308 where this has U+00EB",
        ),
        ("\u{bbfc}", "\u{1106}\u{1175}\u{11ab}", "with U+BBFC where this has U+1106 U+1175 U+11AB"),
        ("a b", "a\u{a0}b", "with U+0020 where this has U+00A0"),
        ("ana", "\u{430}na", "? It has U+0061 where this has U+0430"),
        ("ana", "ana\u{200b}", "? It has nothing where this has U+200B"),
        ("Zo\u{eb}", "zo\u{eb}", "did you mean \"Zo\u{eb}\"?"),
    ] {
        let complaint = complaint(known, written);
        assert!(complaint.ends_with(ending), "{complaint}");
    }
}
