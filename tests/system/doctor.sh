# shellcheck shell=bash
# Words for the tests of cgquota doctor.

# examine STATUS [COMMAND...]: runs the doctor, under that command if there is one, and keeps its report.
examine() {
	local status=0
	"${@:2}" cgquota doctor --json >report || status=$?
	[[ $status == "$1" ]] || fail "the doctor exited with $status, not $1: $(<report)"
}

# finds RESULT TOPIC MESSAGE FIX: the last two are parts of the texts.
finds() {
	jq -e '$ARGS.positional as [$result, $topic, $message, $fix] | any(.checks[];
		.result == $result and .topic == $topic and (.message | contains($message)) and (.fix | contains($fix)))' \
		report --args "$@" >/dev/null || fail "no such finding: $*: $(<report)"
}

# topics RESULT: of the findings with that result, on one line.
topics() {
	jq -r --arg result "$1" '[.checks[] | select(.result == $result) | .topic] | join(" ")' report
}

# assert_topics RESULT TOPICS
assert_topics() {
	[[ $(topics "$1") == "$2" ]] || fail "$1 are not \"$2\": $(<report)"
}

# Whatever HTCondor the guest has then seems to have no startd, which saves time.
hide_startd() {
	export CONDOR_CONFIG=ONLY_ENV _CONDOR_DAEMON_LIST=MASTER
}
