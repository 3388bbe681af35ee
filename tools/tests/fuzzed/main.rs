//! Inputs that the fuzzer found to panic a reader. Each is in `finds/`, in its reader's folder.

mod readers;

use std::path::Path;

#[test]
fn no_find_panics_its_reader() {
    let mut tried = 0;
    for (name, read) in readers::READERS {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzzed/finds").join(name);
        for find in folder.read_dir().into_iter().flatten() {
            let path = find.unwrap().path();
            println!("{}", path.display());
            read(&std::fs::read(path).unwrap());
            tried += 1;
        }
    }
    assert!(tried > 0);
}
