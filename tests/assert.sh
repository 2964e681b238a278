# shellcheck shell=bash
# Assertions and waiting, for every test that is written in bash.

fail() {
	echo "FAILED: $*" >&2
	exit 1
}

assert_equal() {
	[[ $1 == "$2" ]] || fail "got \"$1\", expected \"$2\""
}

# assert_same VALUE VALUE: for two that were both measured. Two failed measurements would be equal too.
assert_same() {
	[[ $1 == *[![:space:]]* && $1 != null ]] || fail "got \"$1\", expected a value"
	assert_equal "$1" "$2"
}

assert_contains() {
	[[ $2 ]] || fail "there is no text to look for in \"$1\""
	[[ $1 == *"$2"* ]] || fail "\"$1\" lacks \"$2\""
}

# assert_lacks TEXT PART: an empty text proves nothing.
assert_lacks() {
	[[ $1 ]] || fail "there is no text to search for \"$2\""
	[[ $1 != *"$2"* ]] || fail "\"$1\" has \"$2\""
}

# is_arithmetic TEXT: numbers with + - * / between them, and brackets. To awk a word such as null is 0,
# two numbers in a row are one, and " - 5", whose first number went missing, is -5.
is_arithmetic() {
	local operand='[( ]*-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?[ )]*'
	[[ $1 =~ ^$operand([-+*/]$operand)*$ ]]
}

# calculate EXPRESSION [FORMAT]: arithmetic with fractions.
calculate() {
	local result
	is_arithmetic "$1" || fail "\"$1\" is not arithmetic"
	result=$(awk "BEGIN { printf \"${2-%.6f}\", ($1) }") || fail "\"$1\" cannot be worked out"
	is_arithmetic "$result" || fail "$1 is $result"
	echo "$result"
}

# is_between LOW EXPRESSION HIGH: false if one of them is no number.
is_between() {
	local low value high
	(($# == 3)) && low=$(calculate "$1" %.17g) && value=$(calculate "$2" %.17g) && high=$(calculate "$3" %.17g) &&
		awk "BEGIN { exit !($value >= $low && $value <= $high) }"
}

assert_between() {
	is_between "$@" || fail "$2 = $(calculate "$2") is not between $1 and ${3-}"
}

# assert_exits STATUS TEXT COMMAND...: the command exits so, and its output contains the text.
assert_exits() {
	local output status=0
	output=$("${@:3}" 2>&1) || status=$?
	[[ $status == "$1" ]] || fail "${*:3} exited with $status, not $1: $output"
	[[ -z $2 ]] || assert_contains "$output" "$2"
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

# prints TEXT COMMAND...: true if that is the command's output. Silence counts only if the command works.
prints() {
	local printed_text
	printed_text=$("${@:2}") || [[ $1 ]] || return
	[[ $printed_text == "$1" ]]
}
