# shellcheck shell=bash
# Debian roots that are built once and kept.

# shellcheck source=tests/packages/packages.sh
source "$(dirname "${BASH_SOURCE[0]}")/../packages/packages.sh"

cache=${CGQUOTA_GUEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/cgquota}

# The machine's own mirror is the one known to be reachable from here.
debian_mirror() {
	local uri list
	# shellcheck disable=SC2016 # apt expands this, not the shell
	uri=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Component: main' | sed -n 1p)
	list=${uri#mirror+file:}
	if [[ $list == "$uri" ]]; then
		echo "$uri"
	else
		awk '/^[a-z]/ { print $1; exit }' "${list%/}"
	fi
}

# bootstrap SUITE FOLDER MMDEBSTRAP_OPTION...
bootstrap() {
	local mirror proxy=${http_proxy-}
	eval "$(apt-config shell proxy Acquire::http::Proxy)"
	mirror=$(debian_mirror)
	if [[ -z $mirror ]]; then
		as_root apt-get -qq update
		mirror=$(debian_mirror)
	fi
	: "${mirror:?apt has no Debian source on this machine}"

	as_root env ${proxy:+"http_proxy=$proxy"} mmdebstrap --architectures=amd64 "${@:3}" "$1" "$2" "$mirror"
}

# cached NAME RECIPE COST BUILDER: prints the folder that the function BUILDER fills, once for each recipe.
cached() {
	local lock errors
	folder=$cache/$1-$(sha256sum <<<"$2" | cut -c1-12)
	mkdir -p "$cache"
	exec {lock}>"$cache/$1.lock"
	flock "$lock"
	if [[ ! -e $folder/complete ]]; then
		echo "Building $1 in $cache, as root (once: $3)" >&2
		as_root rm -rf --one-file-system "$cache/$1-"*
		mkdir "$folder"
		trap 'tail -n 30 "$folder/build.log" >&"$errors"' EXIT
		exec {errors}>&2
		"$4" >"$folder/build.log" 2>&1
		trap - EXIT
		touch "$folder/complete"
	fi
	echo "$folder"
}
