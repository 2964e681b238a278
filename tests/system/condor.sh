# shellcheck shell=bash
# More words, for the tests that use HTCondor.

# HTCondor's tools are slow to start under emulation.
export POLL=1

# A job's clock runs from before its starter is up. That takes seconds, and more on a crowded
# machine, so a limit that must outlast it is 15 s or more.

# The policy of the founding case, with its hour cut to $1.
long_jobs_policy() {
	policy "MaxRuntime=$1" '[Group LongJobs]' 'Quota=75%' 'AcceptSurplus=no' 'MaxRuntime=infinity' 'Members=*'
}

# script NAME LINE...: an executable in the test's folder.
script() {
	printf '%s\n' '#!/bin/bash' "${@:2}" >"$1"
	chmod 755 "$1"
}

# submit_as USER [SUBMIT_LINE...] -- WORKLOAD_ARGUMENT...: prints the job's HTCondor id.
submit_as() {
	local user=$1 lines=() output
	shift
	while [[ $1 != -- ]]; do
		lines+=("$1")
		shift
	done
	output=$(printf '%s\n' 'executable = /usr/bin/workload' 'transfer_executable = false' \
		"arguments = ${*:2}" 'request_memory = 128' 'request_disk = 1024' \
		"log = $PWD/$user.log" "${lines[@]}" queue | as "$user" condor_submit -terse -) || return
	echo "${output%% *}"
}

# queued JOB ATTRIBUTE
queued() {
	condor_q "$1" -af "$2"
}

# remembered JOB ATTRIBUTE: of a job that has left the queue.
remembered() {
	condor_history -limit 1 "$1" -af "$2"
}

has_left_queue() {
	[[ -n $(remembered "$1" JobStatus) ]]
}

# wait_for_event CODE JOB
wait_for_event() {
	POLL=0.5 wait_until grep -qs "^$1 (0*${2%.*}\.0*${2#*.}\." /var/log/condor/EventLog
}

wait_until_completed() {
	wait_for_event 005 "$1"
	wait_until has_left_queue "$1"
	assert_equal "$(remembered "$1" JobStatus)/$(remembered "$1" ExitCode)" 4/0
}

wait_until_held() {
	wait_for_event 012 "$1"
	wait_until prints 5 queued "$1" JobStatus
}

# assert_hold JOB SUBCODE TEXT
assert_hold() {
	assert_equal "$(queued "$1" HoldReasonCode)/$(queued "$1" HoldReasonSubCode)" "21/$2"
	assert_contains "$(queued "$1" HoldReason)" "$3"
}

# attempts_of JOB: cgquota's ids for an HTCondor job, one a line.
attempts_of() {
	cgquota jobs --all --json | jq -r --arg job "$1" '.jobs[] | select(.scheduler_job == $job) | .id'
}

last_attempt() {
	attempts_of "$1" | tail -n 1
}

attempt_field() {
	job_field "$(last_attempt "$1")" "$2"
}

attempt_fields() {
	job_fields "$(last_attempt "$1")" "${@:2}"
}

# Sets job.
has_attempt() {
	job=$(last_attempt "$1")
	[[ -n $job ]]
}

has_payload() {
	has_attempt "$1" || return
	cgroup=$(job_cgroup "$job")
	[[ -n $cgroup ]] && grep -qs 'populated 1' "$cgroup/htcondor/cgroup.events"
}

# wait_until_computing JOB: sets job and cgroup.
wait_until_computing() {
	wait_until has_payload "$1"
}

# site_config LINE...: the site's own settings, read before cgquota's drop-in.
site_config() {
	printf '%s\n' "$@" >/etc/condor/config.d/60-site.conf
	restart_pool
}

pool_is_ready() {
	[[ $(condor_status -direct "$(head -n 1 /var/log/condor/.startd_address)" -af CgquotaReady) == true* ]] &&
		condor_q >/dev/null
} 2>/dev/null

restart_pool() {
	systemctl stop condor
	rm -f /var/log/condor/StartLog "$(condor_config_val SPOOL)"/Accountant*
	systemctl start condor
	wait_until pool_is_ready
}

# negotiator_agrees_with POLICY CORES: each group has the same quota there.
negotiator_agrees_with() {
	local ours theirs
	ours=$(cgquota quota --policy "$1" --cores "$2" --json | jq -r '.groups[1:][] | "\(.name) \(.quota_cores)"')
	theirs=$(condor_userprio -negotiator -quotas -allusers -constraint IsAccountingGroup -af Name SubtreeQuota |
		grep -ve '^<none>' -e '\.nice-user ')
	[[ $ours ]] || return
	diff <(awk '{ printf "%s %.4f\n", tolower($1), $2 }' <<<"$ours" | sort) \
		<(awk '{ printf "%s %.4f\n", tolower($1), $2 }' <<<"$theirs" | sort) >disagreement
}

empty_queue() {
	[[ -n $(condor_q -allusers -af ClusterId) ]] || return 0
	condor_rm -all &>/dev/null || true
	condor_rm -all -forcex &>/dev/null || true
	wait_until prints '' condor_q -allusers -af ClusterId
}

reset_pool() {
	empty_queue
	if [[ -n $(find /etc/condor/config.d -name '[6-8]*' -print -delete) ]]; then
		restart_pool
	fi
}
