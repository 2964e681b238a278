# shellcheck shell=bash
# Bash completion for cgquota and its daemons. The commands and options are read from --help. The
# placeholder of an option, such as GROUP, says which values to offer. Users choose some of those
# values, so no value is ever expanded.

# _cgquota_column COMMAND...: prints the first column of that cgquota command's output.
_cgquota_column() {
	local line quoted='^"(([^"]|"")*)"'
	"${command[0]}" "$@" --csv | tail -n +2 | while IFS= read -r line; do
		if [[ $line =~ $quoted ]]; then
			printf '%s\n' "${BASH_REMATCH[1]//\"\"/\"}"
		else
			printf '%s\n' "${line%%,*}"
		fi
	done
}

# _cgquota_values PLACEHOLDER: prints the values to offer, one on each line.
# A placeholder in lower case, such as a|b, is itself the list of values.
_cgquota_values() {
	local group
	case $1 in
	COMMAND) compgen -A command ;;
	GROUP) _cgquota_column quota "${policy[@]}" ;;
	GROUP=*)
		_cgquota_values GROUP | while IFS= read -r group; do
			printf '%s%s=\n' "${value%"${value##*,}"}" "$group"
		done
		;;
	JOB) _cgquota_column jobs ;;
	NODE) _cgquota_column nodes "${central[@]}" ;;
	USER)
		compgen -A user
		[[ -z ${placeholder_of[--central]-} ]] || _cgquota_column usage --by user "${central[@]}"
		;;
	'' | *[![:lower:]\|-]*) ;;
	*) printf '%s\n' "${1//|/$'\n'}" ;;
	esac
}

# Reads the --help of `command` into usage, placeholder_of and operands.
_cgquota_read_help() {
	local line word subcommands='' option='^  (--[a-z-]+) ([^ ]*)'
	placeholder_of=() operands=()
	while IFS= read -r line && [[ $line != Example* ]]; do
		if [[ $line == Usage:* ]]; then
			usage=$line
			line=${line/'[OPTION...]'/}
			read -ra operands <<<"${line/'[--]'/}"
			operands=("${operands[@]:1+${#command[@]}}")
		elif [[ $line =~ $option ]]; then
			placeholder_of[${BASH_REMATCH[1]}]=${BASH_REMATCH[2]}
		elif [[ $line == '  '[a-z]* ]]; then
			read -r word _ <<<"$line"
			subcommands+=${subcommands:+|}$word
		fi
	done < <("${command[@]}" --help)
	[[ -z $subcommands ]] || operands=("$subcommands")
}

# _cgquota_read_value OPTION VALUE: remembers which policy or central the command line names.
_cgquota_read_value() {
	case $1 in
	--policy) policy=("$1" "${2/#\~\//$HOME/}") ;;
	--config | --central) central+=("$1" "${2/#\~\//$HOME/}") ;;
	esac
}

# _cgquota_read_word WORD: handles a word before the one at the cursor.
# `pending_option` is the option whose value comes next.
_cgquota_read_word() {
	if [[ $pending_option ]]; then
		_cgquota_read_value "$pending_option" "$1"
		pending_option=''
	elif [[ $1 == -- ]]; then
		placeholder_of=()
	elif [[ $1 == --*=* ]]; then
		_cgquota_read_value "${1%%=*}" "${1#*=}"
	elif [[ $1 == -* ]]; then
		pending_option=${placeholder_of[$1]:+$1}
	elif [[ $usage == *' [OPTION...]' && "|${operands[0]-}|" == *"|$1|"* ]]; then
		command+=("$1")
		_cgquota_read_help
	elif [[ ${operands[0]-} == COMMAND ]]; then
		placeholder_of=() operands=(ARGUMENT)
	elif [[ ${operands[0]-} != ARGUMENT ]]; then
		operands=("${operands[@]:1}")
	fi
}

# _cgquota_offer: offers each line of its input that starts with `value`, quoted for the shell.
# Readline replaces only `tail`, which is the part of the word after the last of @ : = < >.
_cgquota_offer() {
	local candidate kept=${value%"$tail"}
	while IFS= read -r candidate; do
		[[ $candidate == "$value"* ]] || continue
		printf -v candidate %q "${candidate#"$kept"}"
		COMPREPLY+=("${candidate//\\,/,}")
	done
}

_cgquota() {
	local -A placeholder_of
	local command=("${1/#\~\//$HOME/}") operands policy=() central=() words
	local usage='' pending_option='' word value tail wanted

	# Without -r, read removes backslashes but expands nothing. The x keeps an empty last word.
	# shellcheck disable=SC2162
	read -a words <<<"${COMP_LINE:0:COMP_POINT}x"
	# shellcheck disable=SC2162
	read tail <<<"$2"
	value=${words[-1]%x}

	_cgquota_read_help
	for word in "${words[@]:1:${#words[@]}-2}"; do
		_cgquota_read_word "$word"
	done
	if [[ -z $pending_option && $value == --*=* ]]; then
		pending_option=${value%%=*} value=${value#*=}
	fi

	COMPREPLY=()
	wanted=${operands[0]-}
	[[ -z $pending_option ]] || wanted=${placeholder_of[$pending_option]-}
	if [[ -z $pending_option && ($value == -* || -z $wanted) && ${#placeholder_of[@]} != 0 ]]; then
		_cgquota_offer < <(printf '%s\n' "${!placeholder_of[@]}")
	elif [[ $wanted == FOLDER ]]; then
		compopt -o dirnames
	elif [[ $wanted =~ ^(ARGUMENT|FILE|PATH|TRACE)$ ]]; then
		compopt -o default
	else
		_cgquota_offer < <(_cgquota_values "$wanted")
		[[ $wanted != GROUP=* ]] || compopt -o nospace
	fi
} 2>/dev/null

complete -F _cgquota cgquota cgquotad cgquota-central
