use waylay_core::value::Override;

use crate::{parse, with};

const TREE: &str = r#"(units: [(id: "a.b", at: (1, 2)), (id: "hero", style: Hermite)], seed: 1)"#;

fn set(text: &str) -> Result<String, String> {
    with(TREE, |mut tree, sources| {
        Override::parse(text, "--set", sources)?.apply(&mut tree)?;
        Ok(tree.to_string())
    })
}

#[test]
fn a_path_finds_items_by_id_and_passes_through_variants() {
    for (text, old, new) in [
        ("units.hero.style.delay=80ms", "Hermite", "Hermite(delay: \"80ms\")"),
        ("units.1.style=Snap", "Hermite", "Snap"),
        ("units[a.b].at.0=-3", "(1, 2)", "(-3, 2)"),
        ("network.trace=../a b.csv", "seed: 1", "seed: 1, network: (trace: \"../a b.csv\")"),
    ] {
        assert_eq!(set(text), Ok(TREE.replace(old, new)));
    }
}

#[test]
fn a_wrong_override_says_why() {
    for (text, mend) in [
        ("units.heor.style=Snap", "did you mean \"hero\"?"),
        ("seed", "PATH=VALUE"),
        ("seed.low=1", "end the path"),
        ("a..b=1", "joined by dots"),
        ("units.hero.style=Hermite(delay: 80ms)", "write \"80ms\""),
    ] {
        let error = set(text).unwrap_err();
        assert!(error.contains("--set") && error.contains(mend), "{error}");
    }
}

#[test]
fn extending_merges_records_and_replaces_the_rest() {
    let mut base = parse("S(net: (a: 1, b: 2), list: [1, 2], style: Old(x: 1))").unwrap();

    base.extend(parse("S(net: (b: 3, c: 4), list: [9], style: New(y: 2))").unwrap());

    assert_eq!(base.to_string(), "S(net: (a: 1, b: 3, c: 4), list: [9], style: New(y: 2))");
}

#[test]
fn a_record_merges_though_it_is_empty_or_its_name_is_spelt_another_way() {
    let mut base = parse("(net: (a: 1), link: wifi, style: DeadReckoning(x: 1))").unwrap();

    base.extend(parse("(net: (/* a: 2 */), link: (), style: dead_reckoning(y: 2))").unwrap());

    assert_eq!(base.to_string(), "(net: (a: 1), link: wifi, style: DeadReckoning(x: 1, y: 2))");
}
