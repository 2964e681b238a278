# shellcheck shell=bash disable=SC2154,SC2016
# The words for a pool of three real agents, each in a guest of its own, and two centrals that they
# reach over TLS. The folder GUESTS has an ssh configuration for each node.

NODES=(n1 n2 n3)

# on NODE SCRIPT
on() {
	ssh -F "$GUESTS/$1" -o "ControlPath=$PWD/$1.ssh" guest "$2" </dev/null
}

# on_all SCRIPT: at the same time.
on_all() {
	local node pids=()
	for node in "${NODES[@]}"; do
		on "$node" "$1" &
		pids+=($!)
	done
	for node in "${pids[@]}"; do
		wait "$node"
	done
}

# The guests have no route out, so ssh carries two of their ports to the centrals.
connect() {
	rm -f "$1.ssh"
	ssh -F "$GUESTS/$1" -o "ControlPath=$PWD/$1.ssh" -o LogLevel=QUIET -MN guest \
		-R "${port_of[one]}:127.0.0.1:${port_of[one]}" -R "${port_of[two]}:127.0.0.1:${port_of[two]}" &
	helpers+=($!)
	wait_until test -S "$1.ssh"
}

start_pool() {
	local node
	printf '%s\n' '[Defaults]' 'HalfLife=infinity' '[Group A]' 'Quota=50%' '[Group B]' 'Quota=50%' >policy.conf
	# They are then valid for five years either way.
	shift_date $((-5 * YEAR))
	make_certificates localhost "${NODES[@]/%/.pool.test}" "${NODES[@]/%/b.pool.test}"
	shift_date 0
	start_central one
	start_central two

	for node in "${NODES[@]}"; do
		connect "$node"
		printf '%s\n' '[Network]' "Central=$(address_of one) $(address_of two)" >site.conf
		tar -cf - --owner 0 policy.conf site.conf n*.pool.test |
			ssh -F "$GUESTS/$node" -o "ControlPath=$PWD/$node.ssh" guest 'tar -C /etc/cgquota -xmf -'
		on "$node" "$(naming "$node"); $(dating 0)"
	done
	on_all 'systemctl stop cgquotad cgquota-central cgquota-jobs.scope
		rm -f /var/lib/cgquota/* /etc/cgquota/policy.conf.d/*; systemctl start cgquotad; cgquota flush'
}

# naming NAME: prints a script that gives a node this host name, and its certificate if there is one.
# HTCondor's tools wait for a minute for a name that they cannot look up.
naming() {
	echo "echo $1 >/etc/hostname; hostname $1; grep -qw $1 /etc/hosts || echo 127.0.1.1 $1 >>/etc/hosts
		cd /etc/cgquota; [ ! -d $1.pool.test ] || { rm -rf tls; cp -r $1.pool.test tls; }"
}

# dating SECONDS: prints a script that puts a node's date so far ahead of this machine's.
dating() {
	echo "date --set @$((EPOCHSECONDS + $1)) >/dev/null"
}

# job_at_central NODE/ID KEY...
job_at_central() {
	ask two usage --by job --json | jq -r --arg name "$1" '.rows[] | select(.name == $name) | [.[$ARGS.positional[]]] | join(" ")' --args "${@:2}"
}

# The count and the CPU time in microseconds that each node has, and that central has for it.
assert_totals_agree() {
	local node
	for node in "${NODES[@]}"; do
		assert_same "$(ask two usage --by node --json | jq -r --arg node "$node" '.rows[] | select(.name == $node) | "\(.jobs) \(.cpu_seconds * 1e6 | round)"')" \
			"$(on "$node" 'cgquota jobs --all --json' | jq -r '.jobs | "\(length) \(map(.cpu_seconds) | add * 1e6 | round)"')"
	done
}

spool() {
	on "$1" "sqlite3 -cmd '.timeout 20000' /var/lib/cgquota/spool.db \"$2\""
}
