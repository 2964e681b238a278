#include "central/auth/peer.h"

#include <argz.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>

#include "common/memory.h"

void peer_from_credentials(Peer *peer, const struct ucred *credentials)
{
	bool trusted = credentials->uid == 0 || credentials->uid == geteuid();

	*peer = (Peer){ RIGHT_READ | (trusted ? RIGHT_REPORT | RIGHT_ADMIN : 0), .local = true };
	snprintf(peer->label, sizeof(peer->label), "uid %u", credentials->uid);
}

/* Whether a pattern in the list matches. `among_denied` selects the patterns that start with "!".
 */
static bool is_listed(const char *list, const char *name, bool among_denied)
{
	AUTO_FREE char *copy = string_copy(list);

	for (char *rest = copy, *pattern; (pattern = strtok_r(rest, LIST_SEPARATORS, &rest));)
		if ((pattern[0] == '!') == among_denied &&
		    fnmatch(pattern + among_denied, name, FNM_CASEFOLD) == 0)
			return true;
	return false;
}

/* If the list denies one of the names, it denies the whole certificate. */
static bool admits(const char *list, char *const *names, size_t count)
{
	bool admitted = false;

	for (size_t i = 0; i < count; i++) {
		if (is_listed(list, names[i], true))
			return false;
		admitted = admitted || is_listed(list, names[i], false);
	}
	return admitted;
}

void peer_from_names(Peer *peer, char *const *names, size_t count, const Site *site)
{
	*peer = (Peer){ 0 };
	TEXT_COPY(peer->label, count > 0 ? names[0] : "A certificate without a name");

	if (admits(site->admins, names, count))
		peer->rights |= RIGHT_READ | RIGHT_ADMIN;
	if (admits(site->readers, names, count))
		peer->rights |= RIGHT_READ;
	if (!admits(site->nodes, names, count))
		return;

	peer->rights |= RIGHT_REPORT | (site->readers[0] ? 0 : RIGHT_READ);
	for (size_t i = 0; i < count; i++)
		if (is_listed(site->nodes, names[i], false) &&
		    argz_add(&peer->node_names, &peer->node_names_size, names[i]) != 0)
			abort();
}

void peer_clear(Peer *peer)
{
	free(peer->node_names);
	*peer = (Peer){ 0 };
}

int peer_require(const Peer *peer, Right right, Error *error)
{
	if (peer->rights & right)
		return 0;
	if (peer->local)
		return fail(error, -EPERM, "Only root may do this");
	return fail(error, -EPERM, "%s is not among the %s= in central's site.conf", peer->label,
		    right == RIGHT_READ     ? "Readers"
		    : right == RIGHT_REPORT ? "Nodes"
					    : "Admins");
}

int peer_require_node(const Peer *peer, const char *node, Error *error)
{
	if (peer->local)
		return 0;

	for (const char *name = NULL;
	     (name = argz_next(peer->node_names, peer->node_names_size, name));) {
		const char *rest = text_after_any_case(name, node);
		if (rest && (*rest == '\0' || (*rest == '.' && !strchr(node, '.'))))
			return 0;
	}
	return fail(error, -EPERM, "The certificate of %s is not that of the node %s", peer->label,
		    node);
}
