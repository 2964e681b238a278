# shellcheck shell=bash
# The words that the tests of central are written in. Every server here listens on loopback, and all
# files are in the test's own folder.

# shellcheck source=tests/assert.sh
source "$CHECKOUT/tests/assert.sh"

declare -gA pid_of port_of
# The pids of whatever else a test leaves running.
helpers=()

# make_certificates HOST...: by the recipe in the manual, in the present folder.
make_certificates() {
	sed -n "/^new='openssl/,/^done/p" "$CHECKOUT/docs/central.md" | env "${shifted[@]}" sh -es -- "$@" 2>/dev/null
}

DAY=86400
# shellcheck disable=SC2034 # for the tests
YEAR=$((365 * DAY))

# shift_date SECONDS: from now on, the date of the centrals that start after the first call is so far
# ahead. So is that of whatever runs with `env "${shifted[@]}"`.
shifted=()
shift_date() {
	echo "$1" >shift.new
	mv shift.new shift
	shifted=("LD_PRELOAD=$BUILD/tests/central/date.so" "DATE_SHIFT_FILE=$PWD/shift" ASAN_OPTIONS=verify_asan_link_order=0)
}

# postgres PROGRAM ARGUMENT...: its programs refuse to run as root.
postgres() {
	local folders=(/usr/lib/postgresql/*/bin) as_nobody=()
	((EUID != 0)) || as_nobody=(setpriv --reuid nobody --regid nogroup --clear-groups)
	(cd / && "${as_nobody[@]}" "${folders[-1]}/$1" "${@:2}")
}

start_postgres() {
	postgres pg_ctl start --silent -D "$PWD/postgres/data" -l "$PWD/postgres/log" \
		-o "-c listen_addresses= -k $PWD/postgres"
}

# use_store sqlite|postgres: a new, empty one. Sets DATABASE.
use_store() {
	DATABASE=$PWD/central.db
	[[ $1 == postgres ]] || return 0

	mkdir -m 1777 postgres
	postgres initdb --no-sync --auth trust --username cgquota --encoding UTF8 --locale C -D "$PWD/postgres/data" >/dev/null
	start_postgres
	DATABASE="host=$PWD/postgres user=cgquota dbname=postgres"
}

# in_store SQL
in_store() {
	if [[ $DATABASE == /* ]]; then
		sqlite3 -cmd '.timeout 5000' "$DATABASE" "$1"
	else
		postgres psql --quiet --no-align --tuples-only --command "$1" "$DATABASE"
	fi
}

# back_up FILE and restore FILE: as the manual has them. No central may run during a restore.
back_up() {
	if [[ $DATABASE == /* ]]; then
		cgquota backup "$1" --config one.conf
	else
		postgres pg_dump --format custom "$DATABASE" >"$1"
	fi
}

restore() {
	if [[ $DATABASE == /* ]]; then
		cp "$1" "$DATABASE"
	else
		in_store 'DROP SCHEMA public CASCADE; CREATE SCHEMA public' 2>/dev/null
		postgres pg_restore --single-transaction --dbname "$DATABASE" <"$1"
	fi
}

is_up() {
	kill -0 "${pid_of[$1]}" || fail "central $1 did not start"
	ask "$1" nodes &>/dev/null
}

# start_central NAME [SETTING...]: with the certificate of localhost, and on the same port as before.
# It has no web page without Web= or USUAL_WEB=1, since two could not share the usual port.
start_central() {
	[[ -e policy.conf ]] || : >policy.conf
	[[ -d localhost ]] || make_certificates localhost
	printf '%s\n' '[Network]' "Certificates=$PWD/localhost" '[Central]' "Listen=127.0.0.1:${port_of[$1]-0}" \
		"Database=$DATABASE" 'Nodes=*.pool.test !barred.pool.test' 'Admins=admin.test' "${@:2}" >"$1.conf"
	[[ ${USUAL_WEB-} ]] || grep -q ^Web= "$1.conf" || echo Web=no >>"$1.conf"
	env "${shifted[@]}" cgquota-central --policy policy.conf --config "$1.conf" --socket "$PWD/$1.socket" 2>>"$1.log" &
	pid_of[$1]=$!
	POLL=0.05 wait_until is_up "$1"
	port_of[$1]=$(sed -n 's/.*Listening on .*, port //p' "$1.log" | tail -n 1)
}

# stop_central NAME: it must end well, which under the sanitizers means without a leak.
stop_central() {
	local pid=${pid_of[$1]}
	unset "pid_of[$1]"
	kill "$pid"
	wait "$pid" || fail "central $1 ended badly"
}

kill_central() {
	kill -KILL "${pid_of[$1]}"
	wait "${pid_of[$1]}" 2>/dev/null || true
	unset "pid_of[$1]"
}

stop_servers() {
	local name status=$?
	kill "${helpers[@]}" "${pid_of[@]}" 2>/dev/null || true
	for name in "${!pid_of[@]}"; do
		wait "${pid_of[$name]}" || status=1
	done
	if [[ -e postgres/data/postmaster.pid ]]; then
		postgres pg_ctl stop --silent -m immediate -D "$PWD/postgres/data"
	fi
	((status == 0)) || tail -n 30 ./*.log >&2
	exit "$status"
}

# ask NAME COMMAND...: the CLI, on that central's socket.
ask() {
	cgquota "${@:2}" --config /dev/null --central "$PWD/$1.socket"
}

address_of() {
	echo "https://localhost:${port_of[$1]}"
}

# ask_as HOST ADDRESSES COMMAND...: the CLI, over TLS with that host's certificate.
ask_as() {
	printf '%s\n' '[Network]' "Central=$2" "Certificates=$PWD/$1" >"$1.conf"
	cgquota "${@:3}" --config "$1.conf"
}

# request_as HOST NAME PATH [CURL_OPTION...]: prints the answer and then the status.
request_as() {
	curl -sS --noproxy '*' --cacert authority --cert "$1/certificate.pem" --key "$1/key.pem" -w ' %{http_code}' \
		"${@:4}" "$(address_of "$2")$3"
}

# make_report NODE FIRST LAST [JQ_FILTER]: finished jobs of an hour that use half of their two cores.
make_report() {
	jq -nc --arg node "$1" --argjson first "$2" --argjson last "$3" '{records: [range($first; $last + 1) | {
		node: $node, boot: "b", attempt: ., id: ., user: "alice", group: "Atlas.Prod", requested_group: "", slot: "",
		scheduler_job: "", nice: false, cpus: 2, charge_factor: 1, max_runtime_usec: null, state: "finished",
		end_reason: "exited", observed: null, reason: "", node_cores: 8192, admitted_usec: 0,
		started_usec: (((now | floor) - 7200) * 1e6), wall_usec: 3600e6, suspended_usec: 0, cpu_usec: 3600e6, user_usec: 3600e6,
		system_usec: 0, throttled_usec: 0, peak_memory_bytes: 1048576, read_bytes: 0, written_bytes: 0,
		received_bytes: 0, sent_bytes: 0, processes: 1
	} | '"${4-.}"']}'
}

# post NAME: sends standard input to that central's socket as a report, and prints the answer.
post() {
	curl -sS --unix-socket "$1.socket" --data-binary @- http://localhost/v1/reports
}

# bill NAME: the same, for a report that must be taken whole.
bill() {
	assert_contains "$(post "$1")" '"set_aside":[]'
}

# total NAME KEY
total() {
	ask "$1" usage --json | jq "[.rows[].$2] | add // 0"
}
