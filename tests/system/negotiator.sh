# shellcheck shell=bash
# More words again, for pools whose negotiator follows central.

RANK_MAP=/run/cgquota-negotiator-feed/rank.map

# steered_pool SITE_LINE...: HTCondor with the policy's quotas and the feed, and no one's charges.
steered_pool() {
	trap 'systemctl stop cgquota-negotiator-feed; cgquota prio --user bob --factor 1 >/dev/null; empty_queue' EXIT
	cgquota flush
	cgquota prio --reset --all >/dev/null
	site_config "$@" "$(cgquota export htcondor --only negotiator)" \
		"$(cat /usr/share/cgquota/99-cgquota-negotiator.conf)"
	systemctl start cgquota-negotiator-feed
	wait_until test -e "$RANK_MAP"
}

# submit_sleepers USER COUNT SECONDS [SUBMIT_LINE...]
submit_sleepers() {
	printf '%s\n' 'executable = /bin/sleep' 'transfer_executable = false' "arguments = $3" 'request_memory = 32' \
		'request_disk = 1024' "log = $PWD/$1.log" "${@:4}" "queue $2" | as "$1" condor_submit -terse - >/dev/null
}

# slots_of PREFIX...: how many claims each start of a submitter's name has, as in 6/4/10.
slots_of() {
	local claims prefix counts=()
	claims=$(condor_status -direct "$(head -n 1 /var/log/condor/.startd_address)" \
		-constraint 'State == "Claimed"' -af 'AccountingGroup ?: RemoteUser')
	for prefix; do
		counts+=("$(grep -c "^$prefix" <<<"$claims" || true)")
	done
	(IFS=/ && echo "${counts[*]}")
}

feed_field() {
	cgquota nodes --json | jq -r ".feed.$1"
}

# Whether any job's log tells of an end other than its own. A job that a released claim turned down
# never began, though the log calls it evicted.
any_job_was_interrupted() {
	awk '$1 == "001" { began[$2] } $1 ~ /^(004|007|010|012)$/ && $2 in began { found = 1 } END { exit !found }' ./*.log
}
