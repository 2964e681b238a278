# shellcheck shell=bash
# Runs the test_ functions of a suite's *.test files, and prints "ok", "FAIL" or "skip" and a title for each.
#
# A suite is a script that sources this file, defines any of the four functions below anew, and calls
# run_suite with the rest of its arguments:
#
#   [PATTERN]         runs each test whose title, "file: name", matches
#   --list [PATTERN]  prints the titles instead, each after "shared", "alone" or "long"
#
# A test is "alone" or "long" if the line above it starts with "# Alone:" or "# Long:". A long test
# runs only if LONG is set or a pattern picks it.
#
# Several runs of a suite share out its tests if TAKEN names the same empty folder for each.
#
# Test files are sourced inside a function, so they declare their arrays with `declare -g`.

SUITE=$(realpath "$0")
# A test fails after so many seconds. TEST_SECONDS_MAX in the environment overrides it, and 0 is no limit.
TIME_LIMIT=600
[[ -z ${LONG-} ]] || TIME_LIMIT=3600
# A suite sets this to true if each of its tests builds on the one before.
STOP_AT_FAILURE=false

# set_up FILE VARIANT: runs in the test's own process, and must source the file.
set_up() {
	# shellcheck source=/dev/null
	source "$1"
}

# supervise COMMAND...: runs the test's process. It may add output, and may fail the test.
supervise() {
	"$@"
}

# list_runs TITLE: sets `runs` to "VARIANT TITLE" for each run of this test. There may be none.
list_runs() {
	runs=("- $1")
}

# skip_reason TITLE: prints why this test cannot run here, or nothing.
skip_reason() {
	:
}

# Each test is a process of its own, so that errexit holds in it and a hang can be ended.
run_one() {
	set -eE
	trap 'echo "FAILED at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR
	set_up "$1" "$3"
	"test_$2"
}

# report_test TITLE FILE NAME VARIANT
report_test() {
	local began=$SECONDS log reason status=0
	reason=$(skip_reason "$1")
	if [[ $reason ]]; then
		echo "skip $1 ($reason)"
		return
	fi

	log=$(mktemp)
	if supervise timeout "${TEST_SECONDS_MAX:-$TIME_LIMIT}" bash "$SUITE" --one "${@:2}" &>"$log" </dev/null; then
		echo "ok   $1 ($((SECONDS - began)) s)"
		sed -n 's/^measured: /       /p' "$log"
	else
		echo "FAIL $1"
		sed 's/^/       /' "$log"
		status=1
	fi
	rm "$log"
	return "$status"
}

# all_tests FILE...: prints "KIND NAME FILE" for each.
all_tests() {
	awk '/^test_.*\(\) \{$/ {
		kind = above ~ /^# Alone:/ ? "alone" : above ~ /^# Long:/ ? "long" : "shared"
		print kind, substr($1, 6, length($1) - 7), FILENAME
	}
	{ above = $0 }' "$@"
}

# run_suite FOLDER [--list] [PATTERN]
run_suite() {
	local folder=$1 list=false status=0 kind file name runs run title
	shift
	if [[ ${1-} == --one ]]; then
		run_one "$2" "$3" "${4--}"
		exit
	elif [[ ${1-} == --list ]]; then
		list=true
		shift
	fi
	PATTERN=${1-}

	while read -r kind name file; do
		title=${file##*/}
		list_runs "${title%.test}: ${name//_/ }"
		for run in "${runs[@]}"; do
			title=${run#* }
			if [[ ! $title =~ $PATTERN ]]; then
				continue
			elif $list; then
				echo "$kind $title"
			elif [[ ${TAKEN-} ]] && ! mkdir "$TAKEN/$title" 2>/dev/null; then
				continue
			elif [[ $kind == long && -z ${LONG-}$PATTERN ]]; then
				echo "long $title"
			elif ! report_test "$title" "$file" "$name" "${run%% *}"; then
				status=1
				! $STOP_AT_FAILURE || return 1
			fi
		done
	done <<<"$(all_tests "$folder"/*.test)"
	return "$status"
}
