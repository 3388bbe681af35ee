//! Files, folders and their paths.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::fs;
use std::os::unix::fs::{DirEntryExt, MetadataExt};

use libc::*;

use crate::guest::*;
use crate::raw::Word;

guests! {
    a_file_is_read_and_written_in_each_way,
    bytes_are_copied_between_files,
    paths_are_made_changed_and_removed,
    paths_can_start_from_a_descriptor,
    each_form_of_stat_tells_the_same,
    times_and_owners_can_be_set,
    attributes_go_by_path_link_or_descriptor,
    a_folder_lists_each_entry_once,
    the_working_folder_can_be_changed,
    a_program_can_read_about_itself,
}

/// The absolute path of something in the working folder, which the shim has to translate.
fn absolute(name: &str) -> String {
    format!("{}/{name}\0", std::env::current_dir().unwrap().display())
}

fn create(name: &CStr, text: &str) -> i64 {
    let file = must!(SYS_open, name, O_CREAT | O_RDWR, 0o600);
    put(file, text);
    must!(SYS_lseek, file, 0, SEEK_SET);
    file
}

/// Each entry of a folder, with its mode and what it holds.
fn listing(folder: &str) -> BTreeSet<String> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let describe = |it: fs::DirEntry| {
        let mode = it.metadata().unwrap().mode() & !S_ISGID;
        format!("{:?} {mode:o} {:?}", it.file_name(), fs::read_to_string(it.path()).ok())
    };
    entries.map(describe).collect()
}

fn a_file_is_read_and_written_in_each_way() {
    let file = create(c"file", "0123456789");
    show!(SYS_pwrite64, file, "ab", 2, 1);
    show!(SYS_pwritev, file, &["cd".word(), 2], 1, 4, 0);
    see!(filled(3, |bytes| sys!(SYS_pread64, file, bytes, 3, 2)));
    see!(filled(3, |bytes| sys!(SYS_preadv, file, &[bytes.word(), 3], 1, 5, 0)));
    show!(SYS_ftruncate, file, 7);
    show!(SYS_fadvise64, file, 0, 0, POSIX_FADV_SEQUENTIAL);
    show!(SYS_readahead, CLOSED, 0, 1);
    show!(SYS_fallocate, file, 0, 0, 0);
    for call in [SYS_fsync, SYS_fdatasync] {
        show!(call, file);
        show!(call, CLOSED);
    }
    see!(take(file, 99), take(file, 99), take(CLOSED.into(), 1));
    show!(SYS_open, c"file", O_CREAT | O_EXCL, 0o600);
    show!(SYS_open, c"file", O_DIRECTORY);
    show!(SYS_open, c"", 0);
    show!(SYS_open, NOWHERE, 0);
    show!(SYS_open, &*format!("{}\0", "x/".repeat(3000)), 0);
    see!(
        take(must!(SYS_open, c"/dev/zero", 0), 2),
        put(must!(SYS_open, c"/dev/null", O_WRONLY), "x")
    );
}

fn bytes_are_copied_between_files() {
    let (from, to) = (create(c"from", "abcdef"), create(c"to", ""));
    show!(SYS_sendfile, to, from, 0, 2);
    show!(SYS_copy_file_range, from, 0, to, 0, 3, 0);
    show!(SYS_splice, from, 0, to, 0, 1, 0);
    see!(fs::read_to_string("to"));
}

fn paths_are_made_changed_and_removed() {
    let [file, folder, linked, pointer, moved] =
        &["file", "folder", "linked", "pointer", "moved"].map(absolute).map(|it| &*it.leak());
    must!(SYS_umask, 0o027);
    see!(put(must!(SYS_creat, *file, 0o666), "text"));
    show!(SYS_mkdir, *folder, 0o777);
    show!(SYS_link, *file, *linked);
    show!(SYS_symlink, *file, *pointer);
    show!(SYS_truncate, *pointer, 3);
    see!(listing("."));
    assert_eq!(fs::read_link("pointer").unwrap(), std::path::absolute("file").unwrap());
    show!(SYS_readlink, *pointer, &mut [0u8; 2], 2);
    show!(SYS_readlink, *pointer, &mut [0u8; 2], 0);
    show!(SYS_readlink, *file, &mut [0u8; 2], 2);
    show!(SYS_rename, *linked, *moved);
    show!(SYS_chmod, *moved, 0o604);
    show!(SYS_access, *moved, X_OK);
    show!(SYS_unlink, *file);
    show!(SYS_access, *pointer, F_OK);
    show!(SYS_rmdir, *folder);
    see!(listing("."));
}

fn paths_can_start_from_a_descriptor() {
    must!(SYS_umask, 0o022);
    show!(SYS_mkdirat, AT_FDCWD, &*absolute("folder"), 0o700);
    let folder = must!(SYS_openat, AT_FDCWD, c"folder", O_DIRECTORY);
    let file = must!(SYS_openat, folder, c"a", O_CREAT | O_WRONLY, 0o600);
    show!(SYS_linkat, folder, c"a", AT_FDCWD, &*absolute("folder/b"), 0);
    show!(SYS_symlinkat, c"b", folder, c"c");
    see!(filled(9, |target| sys!(SYS_readlinkat, folder, c"c", target, 9)));
    show!(SYS_renameat, folder, c"c", folder, c"d");
    show!(SYS_renameat2, folder, c"d", folder, c"a", RENAME_NOREPLACE);
    show!(SYS_fchmod, file, 0o400);
    show!(SYS_fchmodat, folder, c"d", 0o700);
    show!(SYS_faccessat, folder, c"a", X_OK);
    show!(SYS_faccessat2, folder, c"e", F_OK, 0);
    show!(SYS_unlinkat, folder, c"a", 0);
    see!(listing("folder"));
}

fn each_form_of_stat_tells_the_same() {
    let (file, mut forms, mut extended) = (create(c"file", "12345"), [[0u64; 18]; 5], [0u64; 32]);
    must!(SYS_symlink, c"file", c"pointer");
    show!(SYS_stat, &*absolute("pointer"), &mut forms[0]);
    show!(SYS_lstat, c"./file", &mut forms[1]);
    show!(SYS_fstat, file, &mut forms[2]);
    show!(SYS_newfstatat, AT_FDCWD, c"pointer", &mut forms[3], 0);
    show!(SYS_newfstatat, file, c"", &mut forms[4], AT_EMPTY_PATH);
    show!(SYS_statx, AT_FDCWD, c"file", 0, STATX_BASIC_STATS, &mut extended);
    let [device, inode, links, mode, _, _, size, .., modified, _, _, _, _, _, _] = forms[0];
    assert!(forms.iter().all(|it| it[..7] == forms[0][..7]));
    assert_eq!([inode, size, modified], [extended[4], extended[5], extended[14]]);
    assert_eq!(device, fs::metadata("file").unwrap().dev());
    see!(links, mode as u32, size);
    see!(fs::symlink_metadata("pointer").unwrap().ino() == inode);
    show!(SYS_lstat, c"pointer", &mut forms[0]);
    see!(forms[0][1] == inode, forms[0][3] as u32);
    show!(SYS_stat, c"missing", &mut forms[0]);
    show!(SYS_stat, c"file", NOWHERE);
    show!(SYS_statfs, &*absolute("file"), &mut [0u64; 15]);
    show!(SYS_fstatfs, file, &mut [0u64; 15]);
}

fn times_and_owners_can_be_set() {
    let (file, path) = (create(c"file", ""), &*absolute("file"));
    let modified = || fs::metadata("file").map(|it| (it.mtime(), it.mtime_nsec()));
    see!(sys!(SYS_utime, path, &[1i64, 2]), modified());
    see!(sys!(SYS_utimes, path, &[1i64, 0, 3, 0]), modified());
    see!(sys!(SYS_utimensat, AT_FDCWD, path, &[1i64, 0, 4, 0], 0), modified());
    see!(sys!(SYS_utimensat, file, 0, &[1i64, 0, 5, 0], 0), modified());
    let user = sys!(SYS_geteuid);
    show!(SYS_chown, path, user, -1);
    show!(SYS_lchown, path, user, -1);
    show!(SYS_fchown, file, user, -1);
    show!(SYS_fchownat, AT_FDCWD, path, user, -1, 0);
}

/// On a file system that has no attributes, both runs show its refusals.
fn attributes_go_by_path_link_or_descriptor() {
    let (file, path) = (create(c"file", ""), absolute("file"));
    for (form, target) in (0..).zip([(&*path).word(), (&*path).word(), file.word()]) {
        show!(SYS_setxattr + form, target, c"user.name", "value", 5, 0);
        see!(filled(9, |value| sys!(SYS_getxattr + form, target, c"user.name", value, 9)));
        see!(filled(999, |names| sys!(SYS_listxattr + form, target, names, 999)));
        show!(SYS_removexattr + form, target, c"user.name");
    }
}

fn a_folder_lists_each_entry_once() {
    for number in 0..40 {
        fs::write(format!("file {number}"), "").unwrap();
    }
    let folder = must!(SYS_open, c".", O_DIRECTORY);
    for (call, name_at) in [(SYS_getdents, 18), (SYS_getdents64, 19)] {
        let (mut entries, mut buffer) = (Vec::new(), [0u8; 100]);
        show!(SYS_lseek, folder, 0, SEEK_SET);
        show!(call, folder, &mut buffer, 8);
        while let length @ 1.. = must!(call, folder, &mut buffer, 100) {
            let mut rest = &buffer[..length as usize];
            while let Some((entry, after)) = rest.get(16).map(|&it| rest.split_at(it.into())) {
                let name = CStr::from_bytes_until_nul(&entry[name_at..]).unwrap().to_owned();
                // What has been listed is removed, which must hide nothing that is left.
                if call == SYS_getdents64 {
                    sys!(SYS_unlink, &*name);
                }
                entries.push((name, entry[if name_at == 19 { 18 } else { entry.len() - 1 }]));
                rest = after;
            }
        }
        entries.sort();
        see!(entries);
    }
    show!(SYS_getdents64, create(c"file", ""), &mut [0u8; 100], 100);
    let entry = fs::read_dir(".").unwrap().next().unwrap().unwrap();
    assert_eq!(entry.ino(), entry.metadata().unwrap().ino());
}

fn the_working_folder_can_be_changed() {
    let (start, home) = (must!(SYS_open, c".", O_DIRECTORY), std::env::current_dir().unwrap());
    fs::create_dir("inner").unwrap();
    show!(SYS_chdir, &*absolute("inner"));
    see!(std::env::current_dir().unwrap().strip_prefix(&home));
    assert_eq!(fs::canonicalize("..").unwrap(), home);
    show!(SYS_getcwd, &mut [0u8; 2], 2);
    show!(SYS_chdir, c"missing");
    show!(SYS_fchdir, start);
    assert_eq!(std::env::current_dir().unwrap(), home);
}

fn a_program_can_read_about_itself() {
    see!(fs::read_link("/proc/self/exe"));
    for name in ["cmdline", "environ"] {
        see!(fs::read_to_string(format!("/proc/{}/{name}", std::process::id())));
    }
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let code = a_program_can_read_about_itself as *const () as usize;
    let line = maps.lines().find(|line| {
        let mut ends = line.split([' ', '-']).map(|it| usize::from_str_radix(it, 16).unwrap());
        (ends.next().unwrap()..ends.next().unwrap()).contains(&code)
    });
    let fields = Vec::from_iter(line.unwrap().split_whitespace());
    see!(fields[1], fields[2], &fields[5..]);
    see!(fs::read_dir("/proc/self/fd").unwrap().count());
}
