# shellcheck shell=bash
# The manual's examples, taken from its Markdown and from --help, and run in the test's folder.
#
#   ```ini      is a policy, which holds for the rest of its page, or else a site.conf
#   ```console  has commands after "$ ", continued after "> ", and their output. "$ cat FILE" gives a file
#   ```sh       is searched for cgquota's commands, which must work
#
# Commands that need no daemon must print exactly what is shown. What the others show is some pool's
# state, so only their first line is compared. The caller sets POLICY, and defines is_for_here COMMAND.

OFFLINE_COMMANDS='check|quota|explain|simulate|export htcondor|prio --usage'
# shellcheck disable=SC2034 # for the callers
CENTRAL_COMMANDS='usage|prio|nodes|export apel'

declare -gA was_tried

# is_among COMMANDS LINE
is_among() {
	[[ $2 =~ ^cgquota\ ($1)(\ |$) ]]
}

# Every command, one a line: "check", "export", "export apel".
all_commands() {
	local name
	for name in $(command cgquota --help | sed -n '/^Example/q; s/^  \([a-z-]*\) .*/\1/p'); do
		echo "$name"
		command cgquota "$name" --help | sed -n '1s/^Usage: .* \([a-z]*|[a-z|]*\) \[OPTION...\]$/\1/p' |
			tr '|' '\n' | sed "s/^/$name /"
	done
}

# The groups and files that examples name without showing them.
USUAL_POLICY=$(printf '%s\n' '[Defaults]' 'PoolCores=100' '[Group LongJobs]' 'Quota=50%' '[Group CMS]' 'Quota=25%' \
	'[Group Atlas]' 'Quota=25%' '[Group Atlas.Prod]' 'Quota=1')

set_the_scene() {
	tee policy.conf new.conf <<<"$USUAL_POLICY" >"$POLICY"
	echo 'LongJobs,alice,100' >what-if.csv
	echo '1 0 0 600 1 -1 -1 1 -1 -1 1 17 4 -1 -1 -1 -1 -1' | gzip >trace.swf.gz
}

# The first line, apart from its figures and the widths of its columns.
outline() {
	sed -E 's/[0-9.]+/N/g; s/ +/ /g; s/^ //; q' <<<"$1"
}

# try_shown PLACE LINE OUTPUT
try_shown() {
	local printed
	if [[ $2 =~ ^cat\ ([a-z.-]+)$ ]]; then
		printf %s "$3" >"${BASH_REMATCH[1]}"
		return
	fi
	[[ $2 == 'cgquota '* ]] && is_for_here "$2" || return 0

	printed=$(eval "$2" 2>&1 </dev/null) || [[ $3 ]] || fail "$1: $2: $printed"
	if is_among "$OFFLINE_COMMANDS" "$2"; then
		diff -u <(printf %s "$3") - <<<"${printed//"$PWD"/}" || fail "$1: $2"
	elif [[ $3 && $(outline "$3") != "$(outline "$printed")" ]]; then
		fail "$1: $2 prints: $printed"
	fi
	examples_tried=$((${examples_tried-0} + 1))
}

# try_script PLACE TEXT: each of cgquota's commands in it, up to a comment, pipe or redirection. One for a
# node may name a job or a program that this one lacks, so there only wrong usage is a fault.
try_script() {
	local line printed
	while read -r line; do
		[[ -z ${was_tried[$line]-} ]] || continue
		is_for_here "$line" || continue
		was_tried[$line]=1
		if ! printed=$(eval "$line" 2>&1 </dev/null); then
			if is_among "$OFFLINE_COMMANDS|$CENTRAL_COMMANDS" "$line" || [[ $printed == *'See: '*' --help' ]]; then
				fail "$1: $line: $printed"
			fi
		fi
		examples_tried=$((${examples_tried-0} + 1))
	done < <(sed -Ez 's/\\\n//g; s/ (&&|\|\|?) /\n/g' <<<"$2" | sed -En 's/ +[#>].*//; s/^\s*(sudo )?(cgquota .*)/\2/p')
}

# try_console PLACE TEXT
try_console() {
	local line typed='' shown=''
	while IFS= read -r line; do
		case $line in
		'$'*)
			try_shown "$1" "${typed#sudo }" "$shown"
			typed=${line:2} shown=''
			;;
		'> '*) typed+=$'\n'${line:2} ;;
		*) shown+=$line$'\n' ;;
		esac
	done <<<"$2\$"
}

# try_settings PLACE TEXT
try_settings() {
	if [[ $2 =~ \[(Defaults|Group\ ) ]]; then
		printf %s "$2" >"$POLICY"
		! is_for_here 'cgquota check' || cgquota check >/dev/null || fail "$1"
	elif [[ $2 =~ \[(Network|Central)\] ]] && is_for_here 'cgquota nodes'; then
		printf %s "$2" >shown-site.conf
		cgquota nodes --config shown-site.conf >/dev/null || fail "$1"
	fi
}

try_page() {
	local line number=0 place='' language text
	echo "$USUAL_POLICY" >"$POLICY"
	while IFS= read -r line <&3; do
		number=$((number + 1))
		if [[ $line != '```'* ]]; then
			text+=$line$'\n'
		elif [[ -z $place ]]; then
			place=${1##*/}:$number language=${line:3} text=''
		else
			case $language in
			ini) try_settings "$place" "$text" ;;
			console) try_console "$place" "$text" ;;
			sh) try_script "$place" "$text" ;;
			esac
			place=''
		fi
	done 3<"$1"
}

# try_manual CHECKOUT
try_manual() {
	local page
	set_the_scene
	for page in "$1"/README.md "$1"/docs/*.md; do
		try_page "$page"
	done
}

try_help() {
	local name
	set_the_scene
	while read -r name; do
		# shellcheck disable=SC2086 # a name may have two words
		try_script "cgquota $name --help" "$(command cgquota $name --help | sed '1,/^Example/d')"
	done < <(echo && all_commands)
}
