//! All that would differ between two runs on Linux comes from the seed, or is fixed.

use std::fs;
use std::os::unix::fs::DirEntryExt;

use libc::*;

use crate::calls::sockets::{V4, bound};
use crate::guest::*;
use crate::host::{Run, assert_same_lines, guest, natively};
use crate::raw::{self, Word};

guests! { draw, look_around, draw_in_a_container }

tests! {
    one_seed_gives_the_same_entropy,
    another_seed_changes_every_source,
    files_show_no_real_time_inode_or_path,
    a_folder_is_listed_in_one_order_however_it_was_filled,
    nothing_changes_where_personality_and_unshare_are_denied,
}

fn draw() {
    let read = |path: &std::ffi::CStr| take(must!(SYS_open, path, 0), 16);
    let map = || must!(SYS_mmap, 0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    must!(SYS_symlink, c"/dev/urandom", c"dice");
    see!(
        filled(16, |bytes| sys!(SYS_getrandom, bytes, 16, 0)),
        read(c"/dev/urandom"),
        read(c"/dev/random"),
        read(c"dice"),
        Vec::from_iter((0..16).map(|at| raw::peek(raw::auxiliary(AT_RANDOM) + at))),
        // Enough reads for the shim to patch the instructions.
        [(); 20].map(|()| raw::counters()),
        now(CLOCK_MONOTONIC),
        (&std::hint::black_box(0)).word(),
        (&*Box::new(0)).word(),
        draw as *const (),
        map(),
        must!(SYS_mremap, map(), 4096, 4096, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, 0),
        sys!(SYS_getpid),
        std::thread::spawn(|| sys!(SYS_gettid)).join().unwrap(),
        [(); 4].map(|()| bound(V4).1),
    );
    if let Some(number) = raw::processor_entropy() {
        see!(number);
    }
    status_of(in_child(|| {
        see!(sys!(SYS_getpid), read(c"/dev/urandom"));
    }));
}

fn drawn(seed: u64) -> String {
    Run::of(&guest(&name_of!(draw)), seed).output()
}

const SEEDS: [u64; 2] = [0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7344];

fn one_seed_gives_the_same_entropy() {
    assert_same_lines([("first", &drawn(SEEDS[0])), ("second", &drawn(SEEDS[0]))]);
}

fn another_seed_changes_every_source() {
    let [first, second] = SEEDS.map(drawn);
    let values =
        |text: &str| Vec::from_iter(text.lines().filter(|it| it.contains(" = ")).map(String::from));
    assert!(values(&first).len() >= 17, "{first}");
    for (first, second) in values(&first).into_iter().zip(values(&second)) {
        assert_ne!(first, second);
    }
}

fn look_around() {
    fs::write("file", "text").unwrap();
    let file = must!(SYS_open, c"file", 0);
    must!(SYS_mmap, 0, 4, PROT_READ, MAP_SHARED, file, 0);
    let nameless = sys!(SYS_open, c".", O_TMPFILE | O_RDWR, 0o600).max(file);
    for descriptor in [0, 1, file, nameless, must!(SYS_memfd_create, c"", 0), bound(V4).0] {
        let mut status = [0u64; 18];
        must!(SYS_fstat, descriptor, &mut status);
        see!(status, fs::read_link(format!("/proc/self/fd/{descriptor}")));
    }
    for path in
        ["file", ".", "..", "/waylay/tmp", "/waylay/..", "/dev/shm", "/etc/hosts", "/proc/self/fd"]
    {
        see!(
            fs::metadata(path),
            fs::metadata(path).map(|it| std::os::unix::fs::MetadataExt::ino(&it))
        );
    }
    for entry in fs::read_dir("/waylay").unwrap().map(Result::unwrap) {
        see!((entry.path(), entry.ino()));
    }
    for name in ["self/maps", "self/stat", "self/status", "uptime", "sys/kernel/random/boot_id"] {
        see!(fs::read_to_string(format!("/proc/{name}")));
    }
    see!(std::env::current_dir(), fs::canonicalize("file"), now(CLOCK_REALTIME));
}

fn files_show_no_real_time_inode_or_path() {
    // Both exist at once, so the second cannot be given the inodes of the first.
    let [first, second] = [(); 2].map(|()| Run::of(&guest(&name_of!(look_around)), 1));
    assert_same_lines([("first", &first.output()), ("second", &second.output())]);
    assert!(!first.output().contains(first.home().to_str().unwrap()));
}

fn a_folder_is_listed_in_one_order_however_it_was_filled() {
    // It is the order of the names' hashes, which owes nothing to the file system.
    for names in ["a b c d e f", "f d b e c a"] {
        let script = format!("touch {names}; ls -f");
        let run = Run::of(&["/bin/sh", "-c", &script].map(String::from), 1);
        assert_eq!(Vec::from_iter(run.output().split_whitespace()).join(" "), ". .. f b c d e a");
    }
}

/// Runs natively, and launches a guest itself.
fn draw_in_a_container() {
    let step =
        |code: u32, [yes, no]: [u8; 2], k| sock_filter { code: code as u16, jt: yes, jf: no, k };
    let filter = [
        step(BPF_LD | BPF_W | BPF_ABS, [0, 0], 0),
        step(BPF_JMP | BPF_JEQ, [2, 0], SYS_personality as u32),
        step(BPF_JMP | BPF_JEQ, [1, 0], SYS_unshare as u32),
        step(BPF_RET, [0, 0], SECCOMP_RET_ALLOW),
        step(BPF_RET, [0, 0], SECCOMP_RET_ERRNO | EPERM as u32),
    ];
    must!(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1);
    must!(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &[filter.len(), (&filter).word()]);
    assert_eq!([sys!(SYS_personality, u32::MAX), sys!(SYS_unshare, 0)], [-i64::from(EPERM); 2]);
    print!("{}", drawn(SEEDS[0]));
}

fn nothing_changes_where_personality_and_unshare_are_denied() {
    let denied = natively(&guest(&name_of!(draw_in_a_container)));
    assert_same_lines([("allowed", &drawn(SEEDS[0])), ("denied", &denied)]);
}
