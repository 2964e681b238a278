#include "condor/starter/socket_peer.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <sys/pidfd.h>
#include <sys/socket.h>

#include "common/memory.h"
#include "common/text.h"

DEFINE_AUTO(DIR, closedir);

/* Whether `from` is connected to the address that `to` has. */
static bool is_connected_to(int from, int to)
{
	struct sockaddr_storage peer, own;
	socklen_t peer_size = sizeof(peer), own_size = sizeof(own);

	return getpeername(from, (struct sockaddr *)&peer, &peer_size) == 0 &&
	       getsockname(to, (struct sockaddr *)&own, &own_size) == 0 && peer_size == own_size &&
	       memcmp(&peer, &own, own_size) == 0;
}

int socket_peer_open(int socket, pid_t owner, Error *error)
{
	int family = AF_UNSPEC;
	uint64_t number;

	/* All unnamed Unix sockets have the same address, so any of them would match. */
	getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){ sizeof(family) });
	if (family != AF_INET && family != AF_INET6)
		return fail(error, -EAFNOSUPPORT,
			    "the startd's socket is not TCP. Is this a new HTCondor?");

	AUTO_FREE char *path = string_format("/proc/%d/fd", owner);
	AUTO_CLOSE int process = pidfd_open(owner, 0);
	AUTO(closedir) DIR *descriptors = process < 0 ? NULL : opendir(path);
	if (!descriptors)
		return fail_errno(error, -errno, "cannot list %s", path);

	for (const struct dirent *entry; (entry = readdir(descriptors));) {
		if (!text_to_count(entry->d_name, 0, INT_MAX, &number))
			continue;

		AUTO_CLOSE int copy = pidfd_getfd(process, (int)number, 0);
		if (copy < 0 && errno != EBADF)
			return fail_errno(error, -errno, "cannot reach the startd's socket");
		if (is_connected_to(socket, copy) && is_connected_to(copy, socket))
			return take_fd(&copy);
	}
	return fail(error, -ENOTCONN, "the startd has closed its socket");
}
