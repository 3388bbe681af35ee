//! The files that describe a machine, which the shim shows in place of the real ones.

use std::io;
use std::path::Path;

use crate::protocol::{PRIVATE, address_of};

const FILES: [(&str, &str); 21] = [
    // A name gives its IPv4 address first, since many servers listen on nothing else.
    ("etc/gai.conf", "precedence ::ffff:0:0/96 100\n"),
    ("etc/host.conf", "multi on\n"),
    (
        "etc/nsswitch.conf",
        "passwd: files\ngroup: files\nhosts: files\nprotocols: files\nservices: files\n",
    ),
    ("etc/resolv.conf", "nameserver 127.0.0.53\noptions timeout:1 attempts:1\n"),
    (
        "proc/cpuinfo",
        "processor\t: 0\nmodel name\t: Waylay\ncpu MHz\t\t: 3000.000\ncache size\t: 8192 KB\nphysical id\t: 0\nsiblings\t: 1\ncore id\t\t: 0\ncpu cores\t: 1\nflags\t\t: fpu tsc cmov mmx sse sse2\n\n",
    ),
    ("proc/loadavg", "0.00 0.00 0.00 1/1 1\n"),
    (
        "proc/meminfo",
        "MemTotal:        8388608 kB\nMemFree:         4194304 kB\nMemAvailable:    4194304 kB\nSwapTotal:             0 kB\nSwapFree:              0 kB\n",
    ),
    ("proc/net/if_inet6", "00000000000000000000000000000001 01 80 10 80       lo\n"),
    ("proc/self/cgroup", ""),
    ("proc/self/mountinfo", "1 1 0:1 / / rw - ext4 /dev/root rw\n"),
    (
        "proc/self/stat",
        "1 (program) R 0 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 0 268435456 16384 18446744073709551615 0 0 0 0 0 0 0 0 0 0 0 0 17 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n",
    ),
    ("proc/self/statm", "65536 16384 4096 1 0 16384 0\n"),
    (
        "proc/self/status",
        "Name:\tprogram\nState:\tR (running)\nTracerPid:\t0\nVmSize:\t  262144 kB\nVmHWM:\t   65536 kB\nVmRSS:\t   65536 kB\nThreads:\t1\n",
    ),
    ("proc/stat", "cpu  0 0 0 0 0 0 0 0 0 0\ncpu0 0 0 0 0 0 0 0 0 0 0\nbtime 1767225600\n"),
    ("proc/sys/kernel/osrelease", "6.1.0\n"),
    ("proc/sys/net/core/somaxconn", "4096\n"),
    ("proc/sys/vm/overcommit_memory", "0\n"),
    ("proc/uptime", "1000.00 1000.00\n"),
    ("sys/devices/system/cpu/online", "0\n"),
    ("sys/devices/system/cpu/possible", "0\n"),
    ("sys/devices/system/cpu/present", "0\n"),
];

/// Writes them under `root`, for machines that have these names.
pub fn write(root: &Path, peers: &[&str]) -> io::Result<()> {
    let (user, group) = (rustix::process::getuid().as_raw(), rustix::process::getgid().as_raw());
    let named = peers.iter().enumerate().filter(|(_, name)| !name.contains([' ', '\t', '\n', '#']));
    let hosts = named.flat_map(|(peer, name)| {
        [false, true].map(|is_ipv6| format!("{} {name}\n", address_of(peer, is_ipv6)))
    });
    let own = [
        (
            "etc/hosts",
            "127.0.0.1 localhost\n::1 localhost\n".to_owned() + &String::from_iter(hosts),
        ),
        ("etc/passwd", format!("player:x:{user}:{group}:Player:{PRIVATE}/home:/bin/sh\n")),
        ("etc/group", format!("player:x:{group}:\n")),
    ];
    for (name, text) in FILES.into_iter().chain(own.iter().map(|(name, text)| (*name, &**text))) {
        let path = root.join(name);
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        std::fs::write(path, text)?;
    }
    std::fs::create_dir_all(root.join("dev/shm"))
}
