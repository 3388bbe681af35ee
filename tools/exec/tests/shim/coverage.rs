//! Sees that no call comes into the shim's dispatcher without a case.

use std::collections::{BTreeMap, BTreeSet};

use libtest_mimic::Trial;

use crate::host::{Run, guest};
use crate::raw::MADE;

const NUMBERS: &str = include_str!("../../shim/abi.rs");

/// Each function that matches on the number of a call: its file, its start and its end.
const DISPATCHERS: [(&str, &str, &str); 4] = [
    (include_str!("../../shim/calls/mod.rs"), "fn dispatch", "\n    }\n"),
    (include_str!("../../shim/calls/mod.rs"), "fn refuse", "\n}\n"),
    (include_str!("../../shim/calls/paths.rs"), "fn path_arguments", "\n}\n"),
    (include_str!("../../shim/calls/system.rs"), "fn ask_about_the_system", "\n    }\n"),
];

fn numbers() -> BTreeMap<&'static str, usize> {
    let (_, table) = NUMBERS.split_once("pub mod nr").unwrap();
    let pairs = table.split([',', ':']).filter_map(|entry| entry.split_once('='));
    pairs.map(|(name, number)| (name.trim(), number.trim().parse().unwrap())).collect()
}

/// The calls that are named, alone or within a range, each with the words that name it.
fn dispatched() -> BTreeMap<usize, &'static str> {
    let (numbers, mut calls) = (numbers(), BTreeMap::new());
    for (file, start, end) in DISPATCHERS {
        let (body, _) = file.split_once(start).unwrap().1.split_once(end).unwrap();
        for word in body.split(|it: char| !it.is_alphanumeric() && !"_.=".contains(it)) {
            let (first, last) = word.split_once("..=").unwrap_or((word, word));
            if let (Some(&first), Some(&last)) = (numbers.get(first), numbers.get(last)) {
                calls.extend((first..=last).map(|number| (number, word)));
            }
        }
    }
    calls
}

fn every_call_that_the_shim_names_is_made_by_a_case() {
    let mut made = BTreeSet::new();
    let names = crate::calls::all().map(|it| it.name).chain([crate::launcher::refusals::guest()]);
    for name in names {
        let errors = Run::of(&guest(&name), 1).stream(1);
        made.extend(errors.lines().filter_map(|it| it.strip_prefix(MADE)?.parse::<usize>().ok()));
    }
    let mut calls = dispatched();
    for known in [libc::SYS_recvmmsg, libc::SYS_ptrace, libc::SYS_mlockall, libc::SYS_uname] {
        assert!(calls.contains_key(&(known as usize)), "the source has been misread");
    }
    calls.retain(|number, _| !made.contains(number));
    assert!(calls.is_empty(), "no case makes these calls: {calls:?}");
}

pub fn trial() -> Trial {
    Trial::test(name_of!(every_call_that_the_shim_names_is_made_by_a_case), || {
        every_call_that_the_shim_names_is_made_by_a_case();
        Ok(())
    })
}
