# shellcheck shell=bash disable=SC2154
# Policies for the LCG-2005 trace, whose file is in $trace. Each is printed by a function.

# group NAME CONTRIBUTION
group() {
	printf '[Group %s]\nContribution=%s\n' "$1" "$2"
}

# leaves PARENT NUMBER...: equal subgroups for these groups of the trace.
leaves() {
	local parent=$1 number
	shift
	for number; do group "$parent.g$number" 1; done
}

# The trace's 28 groups, dealt in turn to four equal parents.
dealt() {
	local parent
	for parent in 1 2 3 4; do
		group "P$parent" 1
		leaves "P$parent" $(seq "$parent" 4 28)
	done
}

# Three parents of 50, 30 and 20%, which take the trace's groups in order.
blocks() {
	group A 50 && leaves A {1..4}
	group B 30 && leaves B {5..12}
	group C 20 && leaves C {13..28}
}

# Case F4's shape: a deep group, a plain one, and a wide one.
uneven() {
	group A 30 && group A.Prod 80 && group A.User 20
	leaves A.Prod 1 2 3 && leaves A.User {5..10}
	group g4 50
	group C 20 && leaves C {11..28}
}

# The busiest group's 83 users each have a subgroup, and the other groups are not split.
split() {
	local number
	group g4 50
	zcat -f "$trace" | awk '!/^;/ && $13 == 4 && !seen[$12]++ { print $12 }' |
		while read -r number; do group "g4.u$number" 1; done
	for number in 1 2 16; do group "g$number" 10; done
	group Rest 20 && leaves Rest 3 {5..15} {17..28}
}
