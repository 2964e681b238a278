# shellcheck shell=bash
# Assertions and waiting, for every test that is written in bash.

fail() {
	echo "FAILED: $*" >&2
	exit 1
}

assert_equal() {
	[[ $1 == "$2" ]] || fail "got \"$1\", expected \"$2\""
}

assert_contains() {
	[[ $1 == *"$2"* ]] || fail "\"$1\" lacks \"$2\""
}

# calculate EXPRESSION: arithmetic with fractions.
calculate() {
	awk "BEGIN { printf \"%.6f\\n\", $1 }"
}

# assert_between LOW EXPRESSION HIGH
assert_between() {
	awk "BEGIN { exit !(($2) >= ($1) && ($2) <= ($3)) }" ||
		fail "$2 = $(calculate "$2") is not between $1 and $3"
}

# assert_exits STATUS TEXT COMMAND...: the command exits so, and its output contains the text.
assert_exits() {
	local output status=0
	output=$("${@:3}" 2>&1) || status=$?
	[[ $status == "$1" ]] || fail "${*:3} exited with $status, not $1: $output"
	assert_contains "$output" "$2"
}

# A figure for the log, shown even if the test passes.
measured() {
	echo "measured: $*"
}

wait_until() {
	local deadline=$((SECONDS + ${PATIENCE:-150}))
	until "$@"; do
		((SECONDS < deadline)) || fail "waited in vain for: $*"
		sleep "${POLL:-0.2}"
	done
}

# prints TEXT COMMAND...: true if that is the command's output.
prints() {
	[[ $("${@:2}") == "$1" ]]
}
