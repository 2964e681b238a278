# shellcheck shell=bash
# What the native benchmarks share: their sizes, a policy of any size, and the figure for growth.
# SHRINK=10 divides every size by ten, for a trial.

SHRINK=${SHRINK:-1}

# make_policy GROUPS LEVELS: chains of that many levels, with ten members for each group.
make_policy() {
	awk -v groups="$1" -v levels="$2" 'BEGIN {
		print "[Defaults]\nPoolCores=100000"
		for (i = 0; i < groups; i++) {
			name = (i % levels ? name "." : "") "group" (i * 7919) % groups
			printf "[Group %s]\nQuota=%s\nMembers=", name, i % levels ? "90%" : "0.01%"
			for (j = 0; j < 10; j++)
				printf "user%d ", (10 * i + j) * 7919 % 1000003
			print ""
		}
	}'
}

# growth TITLE COMMAND...: times it RUNS times (5) in each of the folders small and large, in turns.
# Sorting and caches make ten times the input cost a little over ten times as much.
growth() {
	local run size
	figure ms "$1"
	for ((run = 0; run < ${RUNS-5}; run++)); do
		for size in small large; do
			cd "$size" || return
			timed "$size" "${@:2}"
			cd ..
		done
	done
	target median '<=' 15 large
}
