# shellcheck shell=bash disable=SC2154
# Central's web page, a made-up pool to show on it, and headless Chromium to look at it.

# start_web NAME [SETTING...]: a central with its page on a free port, or as before. Sets PAGE.
start_web() {
	start_central "$1" "Web=127.0.0.1:${PAGE_PORT-0}" "${@:2}"
	PAGE_PORT=$(sed -n 's|.*The web page is at http://127.0.0.1:\(.*\)/|\1|p' "$1.log" | tail -n 1)
	PAGE=http://127.0.0.1:$PAGE_PORT
}

# get PATH [CURL_OPTION...]
get() {
	curl -sS --noproxy '*' "${@:2}" "$PAGE$1"
}

# report_node CENTRAL NODE [JQ_FILTER]: adds a well node to the report on standard input, and posts it.
report_node() {
	jq -c --arg name "$2" --argjson policy "$(ask "$1" nodes --json | jq .policy)" '.node = ({name: $name, boot: "b",
		version: "0.1.0", policy: $policy, trouble: "", cores: 64, jobs: 0, stray_seconds: 0} | '"${3-.}"')' | bill "$1"
}

# add_nodes CENTRAL COUNT CORES JOBS: well nodes that will not fall silent, straight into the store.
add_nodes() {
	in_store "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $2)
		INSERT INTO nodes (name, version, policy, trouble, cores, jobs, set_aside, seen_usec, stray_seconds)
		SELECT 'node' || i, '0.1.0', '$(ask "$1" nodes --json | jq -r .policy)', '', $3, $4, 0,
			$((EPOCHSECONDS + 3600))000000, 0 FROM n"
}

# A central named one, with a month of work by five groups.
start_example_pool() {
	printf '%s\n' '[Defaults]' MaxRuntime=1h \
		'[Group Atlas]' Quota=35% '[Group Atlas.Prod]' Quota=70% '[Group Atlas.Analysis]' Quota=30% \
		'[Group CMS]' Quota=25% '[Group CMS.Prod]' Quota=60% '[Group CMS.Analysis]' Quota=40% \
		'[Group Biology]' Quota=20% '[Group Biology.Genomics]' Quota=50% '[Group Biology.Imaging]' Quota=50% \
		'[Group LongJobs]' Quota=10% AcceptSurplus=no MaxRuntime=infinity '[Group Theory]' Quota=5% >policy.conf
	start_web one
	add_nodes one 120 64 52

	# Each line is a group, a user, their usual cores, and their cores now.
	make_report node1 1 1 | jq -c '.records[0] as $job | (now | floor) as $now | ($now - $now % 86400) as $midnight | [
		["Atlas.Prod", "alice", 1900, 1710], ["Atlas.Analysis", "bob", 520, 840], ["Atlas.Analysis", "carol", 300, 590],
		["CMS.Prod", "dave", 1000, 820], ["CMS.Analysis", "erin", 620, 330], ["Biology.Genomics", "frank", 700, 1040],
		["Biology.Imaging", "grace", 420, 260], ["LongJobs", "heidi", 640, 768], ["Theory", "ivan", 260, 120],
		["<none>", "judy", 200, 300]
	] | {records: [to_entries[] | .key as $line | .value as [$group, $user, $usual, $cores] | range(30) as $age |
		($midnight - $age * 86400) as $start | (if $age == 0 then $now - $start else 86400 end) as $wall | $job + {
			attempt: (100 * $line + $age + 1), group: $group, user: $user, started_usec: ($start * 1e6), wall_usec: ($wall * 1e6),
			cpu_usec: 0, user_usec: 0,
			cpus: (pow(0.8; $age * $age / 3) as $recent | $recent * $cores + (1 - $recent) * $usual
				* (1 + 0.3 * ($age / 3.1 + 2.4 * $line | sin) + 0.06 * ($age * 0.9 + $line | cos)) | floor)
		} + if $age == 0 then {state: "running", end_reason: null} else {} end]}' | bill one

	make_report node17 1 14 '. + {
		user: ["bob", "judy", "carol", "erin"][.id % 4], scheduler_job: "\(48200 - 37 * .id).0", end_reason: "runtime_limit",
		group: ["Atlas.Analysis", "<none>", "Atlas.Analysis", "CMS.Analysis"][.id % 4],
		started_usec: (((now | floor) - 3600 - 170 * .id * .id) * 1e6)
	} | .reason = "Held after 1h: jobs \(if .group == "<none>" then "outside a group" else "in group \(.group)" end
		) have a runtime limit of 1h. For longer jobs, submit with accounting_group = LongJobs."' | bill one
	in_store "UPDATE nodes SET seen_usec = $((EPOCHSECONDS - 11000))000000 WHERE name = 'node7';
		UPDATE nodes SET trouble = 'Cannot write the spool: No space left on device' WHERE name = 'node31'"
}

# webdriver METHOD PATH [JSON]: prints the answer's value.
webdriver() {
	local answer
	answer=$(curl -sS --noproxy '*' --fail-with-body -X "$1" ${3:+--data-binary "$3"} "$DRIVER$2") || fail "$2: $answer"
	answer=${answer#'{"value":'}
	echo "${answer%\}}"
}

# Passes the test's status on to stop_servers.
stop_browser() {
	local status=$?
	curl -s --noproxy '*' -o /dev/null -X DELETE "$DRIVER"
	return "$status"
}

# The browser can look up no name, and so reaches nothing but this machine.
start_browser() {
	HOME=$PWD TMPDIR=$PWD XDG_CONFIG_HOME=$PWD XDG_CACHE_HOME=$PWD chromedriver --port=0 >driver.log 2>&1 &
	helpers+=($!)
	wait_until grep -qs 'started successfully' driver.log
	DRIVER=http://127.0.0.1:$(sed -n 's/.*started successfully on port \([0-9]*\).*/\1/p' driver.log)/session
	DRIVER+=/$(webdriver POST '' '{"capabilities": {"alwaysMatch": {
		"timeouts": {"script": 150000}, "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"},
		"goog:chromeOptions": {"perfLoggingPrefs": {"enablePage": false}, "args": ["--headless", "--no-sandbox", "--disable-gpu",
			"--disable-dev-shm-usage", "--remote-debugging-pipe", "--no-proxy-server", "--disable-component-update",
			"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--hide-scrollbars"]}
	}}}' | jq -r .sessionId)
	trap 'stop_browser && true; stop_servers' EXIT
	use_screen 1280 800 light
}

# use_screen WIDTH HEIGHT light|dark
use_screen() {
	webdriver POST /goog/cdp/execute '{"cmd": "Emulation.setDeviceMetricsOverride",
		"params": {"width": '"$1"', "height": '"$2"', "deviceScaleFactor": 1, "mobile": false}}' >/dev/null
	webdriver POST /goog/cdp/execute '{"cmd": "Emulation.setEmulatedMedia",
		"params": {"features": [{"name": "prefers-color-scheme", "value": "'"$3"'"}]}}' >/dev/null
}

# in_page EXPRESSION: its value, once the page has drawn itself. all(SELECTOR) is an array of elements.
in_page() {
	webdriver POST /execute/sync "$(jq -nc --arg expression "$1" '{args: [], script: "
		const all = selector => [...document.querySelectorAll(selector)];
		do await new Promise(resolve => setTimeout(resolve, 20)); while (all(`[aria-busy=true]`).length > 0);
		return \($expression)"}')" | jq -r .
}

# shown SELECTOR: the texts of those elements, with a bar between them.
shown() {
	in_page "all(\`$1\`).map(element => element.textContent).join('|')"
}

# visit PLACE: what follows the # in the address.
visit() {
	webdriver POST /url "{\"url\": \"$PAGE/#$1\"}" >/dev/null
	in_page true >/dev/null
}

# In one step, since the page may draw itself again at any time.
click() {
	in_page "(([element]) => { element.focus(); element.click() })(all(\`$1\`))" >/dev/null
}

# press KEY...: each is Enter or the direction of an arrow, or else text to type.
press() {
	webdriver POST /actions "$(jq -nc '{actions: [{type: "key", id: "keyboard", actions: [$ARGS.positional[] |
		{Enter: "\ue007", Left: "\ue012", Up: "\ue013", Right: "\ue014", Down: "\ue015"}[.] // split("")[] |
		{type: ("keyDown", "keyUp"), value: .}]}]}' --args "$@")" >/dev/null
	in_page true >/dev/null
}

screenshot() {
	webdriver GET /screenshot | jq -r . | base64 --decode >"$1"
}

# Both print what is new since they were last asked.
console_messages() {
	webdriver POST /se/log '{"type": "browser"}' | jq -r '.[].message'
}

requested_addresses() {
	webdriver POST /se/log '{"type": "performance"}' |
		jq -r '.[].message | fromjson.message | select(.method == "Network.requestWillBeSent").params.request.url'
}
