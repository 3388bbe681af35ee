#!/usr/bin/env bash
# Proves `sweep --slurm` on a real one-node Slurm, with a task killed on the way.
#
# Usage: tools/test-slurm.sh WAYLAY
#
# It needs root, and Debian's slurmctld, slurmd, slurm-client and munge. The daemons listen only on
# the loopback, keep everything in a temporary folder, and are ended on the way out.
set -euo pipefail

waylay=$(realpath "${1:?give the path of the waylay command}")
scenario=$(realpath "$(dirname "$0")/../scenarios/study_four_players.ron")
port=${SLURM_TEST_PORT:-16817}
sweep=("$waylay" sweep "$scenario" --seeds "0..${SLURM_TEST_SEEDS:-400}" --vary 'lockstep.input_delay=2,6' --set duration=60s)

fail() {
    echo "FAILED: $*" >&2
    tail -n 20 "$folder"/*.log "$folder"/*/*.log >&2 || true
    exit 1
}

# Waits up to two minutes for a command to succeed.
await() {
    for _ in $(seq 2400); do
        "$@" && return
        sleep 0.05
    done
    fail "gave up waiting for: $*"
}

is_idle() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }
is_drained() { [[ -z $(squeue --noheader) ]]; }
has_rows() { [[ -f $1 && $(wc -l <"$1") -gt 3 ]]; }

daemons=()
finish() {
    if ((${#daemons[@]} == 3)); then scancel --full --signal=KILL --partition=test 2>/dev/null || true; fi
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$folder"
}

start_slurm() {
    mkdir state spool
    mungekey --create --keyfile="$folder/munge.key"
    munged --foreground --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" \
        --pid-file="$folder/munge.pid" --seed-file="$folder/munge.seed" >munged.log 2>&1 &
    daemons+=($!)
    await test -S munge.socket

    cat >slurm.conf <<CONF
ClusterName=waylay
SlurmctldHost=localhost($address)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=$address CPUs=2
PartitionName=test Nodes=localhost Default=YES State=UP
CONF
    slurmctld -D >slurmctld.log 2>&1 &
    daemons+=($!)
    slurmd -D -N localhost >slurmd.log 2>&1 &
    daemons+=($!)
    await is_idle
}

# NoInAddrAny and NoCtldInAddrAny bind the daemons to the address of this machine's name.
address=$(getent ahostsv4 "$(hostname)" | awk 'NR == 1 { print $1 }')
if [[ $address != 127.* ]]; then
    echo "$(hostname) is $address, so Slurm would be open to the network: map it to 127.0.0.1 in /etc/hosts" >&2
    exit 2
fi

folder=$(mktemp -d)
trap finish EXIT
cd "$folder"
export SLURM_CONF=$folder/slurm.conf
start_slurm
"${sweep[@]}" -o whole.csv >/dev/null

echo "Submitting four shards, and killing one of them part of the way through"
array=$("${sweep[@]}" --slurm 4 -o merged.csv | awk 'NR == 1 { print $2 }')
await has_rows merged.csv.shards-4/1.csv
scancel --full --signal=KILL "${array}_1"
await is_drained
grep 'shard 1/4 is unfinished' merged.csv.shards-4/merge.log || fail "the merge did not name the shard"
[[ ! -e merged.csv ]] || fail "an unfinished sweep was merged"

echo "Submitting the same command again"
"${sweep[@]}" --slurm 4 -o merged.csv
await is_drained
grep -E '^([0-9]+) of \1 runs are done already' merged.csv.shards-4/0.log || fail "a finished shard was run again"
grep 'runs are done already' merged.csv.shards-4/1.log || fail "the killed shard started afresh"
cmp whole.csv merged.csv || fail "the merged file is not that of one machine"
echo "The merged file is that of one machine, byte for byte"
