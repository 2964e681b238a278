# shellcheck shell=bash
# The words that benchmarks are written in. A benchmark prints samples and targets, and
# tests/bench/report makes medians, ratios and verdicts of them. Progress goes to standard error.

# figure UNIT TITLE: what the samples and targets that follow are about.
figure() {
	FIGURE_UNIT=$1 FIGURE=$2
}

# samples WHO: a value on each line of standard input. The first WHO of a figure is its subject.
samples() {
	local value
	while read -r value; do
		printf 'sample\t%s\t%s\t%s\t%s\n' "$FIGURE" "$FIGURE_UNIT" "$1" "$value"
	done
}

# sample WHO VALUE
sample() {
	samples "$1" <<<"$2"
}

# target median|worst OPERATOR BOUND [PEER]: for the subject's own value, or for PEER's divided by it.
# OPERATOR is '<=' or '>='.
target() {
	printf 'target\t%s\t%s\t%s\t%s\t%s\n' "$FIGURE" "$1" "$2" "$3" "${4-}"
}

# timed WHO COMMAND...: a sample of the milliseconds that it takes. A command that fails is no sample.
timed() {
	local began=${EPOCHREALTIME/./} usec
	"${@:2}" >/dev/null
	usec=$((${EPOCHREALTIME/./} - began))
	printf 'sample\t%s\tms\t%s\t%d.%03d\n' "$FIGURE" "$1" $((usec / 1000)) $((usec % 1000))
}

progress() {
	printf '[%4d s] %s\n' "$SECONDS" "$*" >&2
}
