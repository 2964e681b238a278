# shellcheck shell=bash
# What the benchmarks of a node share. Each runs in a guest, in a folder that everyone may write to.
set -euo pipefail
# shellcheck source=tests/system/lib.sh
source /checkout/tests/system/lib.sh
# shellcheck source=tests/system/condor.sh
source /checkout/tests/system/condor.sh
# shellcheck source=tests/bench/lib.sh
source /checkout/tests/bench/lib.sh
cd "$(mktemp -d /srv/bench.XXXXXX)"
chmod 1777 .
export PATIENCE=${PATIENCE:-600}

DROP_IN=/etc/condor/config.d/99-cgquota.conf

# The programs stay pinned when the agent stops, so that takes more than stopping it.
cgquota_off() {
	systemctl stop cgquotad
	pkill -x cgquota-keeper || true
	rm -rf /sys/fs/bpf/cgquota
}

# cgquota_on [POLICY_LINE...]
cgquota_on() {
	write_policy "$@"
	systemctl reload-or-restart cgquotad
}

pool_is_up() {
	[[ $(condor_status -af Start) == true* ]] && condor_q >/dev/null
} 2>/dev/null

pool_off() {
	systemctl stop condor
	rm -f /var/spool/condor/{job_queue.log*,Accountant*} /var/log/condor/EventLog
}

# pool_on stock|cgquota SETTING...: a fresh pool, whose startd, starters and shadows have their default
# intervals. The negotiator keeps its short ones, which only save waiting for a match.
pool_on() {
	local knob
	pool_off
	{
		for knob in {,STARTER_,SHADOW_QUEUE_}UPDATE_INTERVAL; do
			echo "$knob = $(CONDOR_CONFIG=/dev/null condor_config_val "$knob" 2>/dev/null)"
		done
		printf '%s\n' 'NEGOTIATOR_INTERVAL = 5' 'MEMORY = 65536' 'DISK = 100000000' 'MAX_JOBS_RUNNING = 1000' "${@:2}"
	} >/etc/condor/config.d/60-site.conf

	rm -f "$DROP_IN"
	if [[ $1 == stock ]]; then
		cgquota_off
	else
		ln -s /usr/share/cgquota/99-cgquota.conf "$DROP_IN"
	fi
	systemctl start condor
	wait_until pool_is_up
}

# submit COUNT PROGRAM ARGUMENTS [SUBMIT_LINE...]: as alice.
submit() {
	printf '%s\n' "executable = $2" 'transfer_executable = false' "arguments = $3" \
		'request_memory = 128' 'request_disk = 1024' "${@:4}" "queue $1" | as alice condor_submit -terse - >/dev/null
}

# count_events CODE: 001 is a start, 005 an end and 012 a hold.
count_events() {
	grep -cs "^$1 " /var/log/condor/EventLog || true
}

# has_events CODE COUNT
has_events() {
	(($(count_events "$1") >= $2))
}

slurm_is_up() {
	[[ $(sinfo --noheader --format %t) == idle ]]
} 2>/dev/null

slurm_on() {
	cat >/etc/slurm/slurm.conf <<-END
		ClusterName=bench
		SlurmctldHost=node1
		SlurmUser=slurm
		StateSaveLocation=/var/lib/slurm/slurmctld
		SlurmdSpoolDir=/var/lib/slurm/slurmd
		SlurmdParameters=config_overrides
		SelectTypeParameters=CR_CPU
		NodeName=node1 CPUs=256
		PartitionName=all Nodes=ALL Default=YES
	END
	systemctl restart munge slurmctld slurmd
	wait_until slurm_is_up
}

slurm_off() {
	systemctl stop slurmd slurmctld munge
}

# Each benchmark starts from a node where only cgquota runs.
slurm_off
pool_off
cgquota_on ""
