# shellcheck shell=bash
# The Debian package lists in this folder, and root rights for those who install them.

packages_dir=$(dirname "$(realpath "${BASH_SOURCE[0]}")")

# package_names LIST...: the packages of the named lists, one a line.
package_names() {
	(cd "$packages_dir" && grep -hv '^#' -- "$@")
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		sudo -- "$@"
	fi
}
