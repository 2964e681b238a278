# shellcheck shell=bash
# The words that system tests are written in. Each test runs in a subshell with errexit on, in a
# scratch folder that everyone may write to.

# shellcheck source=tests/assert.sh
source /checkout/tests/assert.sh

SCOPE=/sys/fs/cgroup/cgquota.slice/cgquota-jobs.scope

uptime_seconds() {
	cut -d ' ' -f 1 /proc/uptime
}

as() {
	setpriv --reuid "$1" --regid "$1" --init-groups -- "${@:2}"
}

# write_policy LINE...: the lines follow [Defaults].
write_policy() {
	printf '%s\n' '[Defaults]' "$@" >/etc/cgquota/policy.conf
}

policy() {
	write_policy "$@"
	cgquota reload
}

# job_field ID KEY
job_field() {
	cgquota jobs --all --json | jq -r --arg id "$1" ".jobs[] | select(.id == \$id) | .$2"
}

# job_fields ID KEY...: on one line.
job_fields() {
	cgquota jobs --all --json |
		jq -r --arg id "$1" '.jobs[] | select(.id == $id) | [.[$ARGS.positional[]] | tostring] | join(" ")' --args "${@:2}"
}

last_job() {
	cgquota jobs --all --json | jq -r '.jobs[-1].id // 0'
}

running_jobs() {
	cgquota jobs --json | jq '.jobs | length'
}

status_field() {
	{ cgquota status --json || true; } | jq -r ".$1"
}

job_cgroup() {
	find "$SCOPE" -type d -name "j-$1"
}

# cpu_seconds CGROUP: straight from the kernel.
cpu_seconds() {
	awk '$1 == "usage_usec" { printf "%.6f\n", $2 / 1e6 }' "$1/cpu.stat"
}

# admitted_at CGROUP: the monotonic time in the note that the agent keeps on it.
admitted_at() {
	getfattr --absolute-names --only-values -n user.cgquota "$1" | jq '.memo["clock.admitted_usec"] / 1e6'
}

# has_used SECONDS CGROUP
has_used() {
	awk -v least="$1" '$1 == "usage_usec" { exit $2 < least * 1e6 }' "$2/cpu.stat"
}

is_empty() {
	grep -q 'populated 0' "$1/cgroup.events"
}

# A job that runs `read -r word <gate` or `cat gate` waits there until the test opens the gate.
make_gate() {
	mkfifo -m 666 gate
}

open_gate() {
	timeout 150 sh -c 'echo >gate'
}

# start_job ARGUMENT...: `cgquota run` in the background, up to the start of its command, when the
# agent has done all its part. Sets job, cgroup and runner, its pid.
start_job() {
	local child='' program=cgquota line
	cgquota run "$@" &
	runner=$!
	until [[ $program != cgquota ]]; do
		kill -0 "$runner" || fail "cgquota run $* ended before it was seen"
		sleep 0.05
		read -r child <"/proc/$runner/task/$runner/children" || true
		[[ -z $child ]] || read -r program <"/proc/$child/comm"
	done
	read -r line <"/proc/$child/cgroup"
	cgroup=/sys/fs/cgroup${line#0::}
	# shellcheck disable=SC2034 # for the tests
	job=${cgroup##*/j-}
}

# assert_runner_exits PID STATUS
assert_runner_exits() {
	local status=0
	wait "$1" || status=$?
	assert_equal "$status" "$2"
}

# cores_used SECONDS CGROUP...: how many cores each uses over that time, on one line.
cores_used() {
	perl -e '
		sub sample {
			map { open my $f, "<", $_ or die "$_: $!"; <$f> =~ /([\d.]+)/; $1 }
				"/proc/uptime", map { "$_/cpu.stat" } @ARGV;
		}
		my $seconds = shift;
		my @before = sample;
		sleep $seconds;
		my @after = sample;
		my $usec = 1e6 * ($after[0] - $before[0]);
		print join(" ", map { sprintf "%.4f", ($after[$_] - $before[$_]) / $usec } 1 .. @ARGV), "\n";
	' "$@"
}

# This is slow, so a test calls it before it starts a job whose limit must outlast the agent.
forbid_agent_restart() {
	[[ ! -e /run/systemd/system/cgquotad.service.d/stay-down.conf ]] || return 0
	mkdir -p /run/systemd/system/cgquotad.service.d
	printf '%s\n' '[Service]' 'Restart=no' >/run/systemd/system/cgquotad.service.d/stay-down.conf
	systemctl daemon-reload
}

kill_agent_for_good() {
	forbid_agent_restart
	systemctl kill --signal=KILL cgquotad
	wait_until prints failed systemctl is-active cgquotad
}

# Its next start fails, and it stays down.
hide_btf_from_agent() {
	forbid_agent_restart
	printf '%s\n' '[Service]' 'TemporaryFileSystem=/sys/kernel/btf' >/run/systemd/system/cgquotad.service.d/no-btf.conf
	systemctl daemon-reload
}

revive_agent() {
	if [[ -e /run/systemd/system/cgquotad.service.d ]]; then
		rm -r /run/systemd/system/cgquotad.service.d
		systemctl daemon-reload
	fi
	systemctl start cgquota-central cgquotad
}

# A stopped agent leaves an ended job's cgroup in place, so that a test can read it.
signal_agent() {
	pkill "-$1" -x cgquotad
}

# A bus that is stopped stands for one that users have filled: it takes no call and delivers none.
stop_bus() {
	bus_pid=$(systemctl show --property MainPID --value dbus)
	kill -STOP "$bus_pid"
}

continue_bus() {
	kill -CONT "$bus_pid"
}

# logind does not connect again by itself, and later tests need it.
restart_bus() {
	systemctl restart dbus
	systemctl stop systemd-logind
}

# step_date SECONDS
step_date() {
	date --set "$1 seconds" >/dev/null
}

# central_row JOB KEY: from central's rows for that job of this node.
central_row() {
	cgquota usage --by job --json | jq -r --arg name "node1/$1" ".rows[] | select(.name == \$name) | .$2"
}

# journal_has TEXT: since this test began.
journal_has() {
	[[ $(journalctl --quiet --after-cursor "$JOURNAL_CURSOR" -o cat) == *"$1"* ]]
}

no_job_cgroups() {
	[[ -z $(job_cgroup '*') ]]
}

reset_node() {
	local leftover
	pkill -CONT '^(cgquota|condor_|dbus-)' || true
	rm -f /etc/cgquota/policy.conf.d/*
	write_policy
	revive_agent
	for leftover in $(job_cgroup '*'); do
		echo 1 >"$leftover/cgroup.kill" || true
	done
	wait_until no_job_cgroups
	cgquota resume
	cgquota reload
}
