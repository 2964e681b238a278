#include "central/http/listen.h"

#include <endian.h>
#include <errno.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/xattr.h>

#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"
#include "protocol/central_client.h"

#define SOCKET_TYPE (SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK)

DEFINE_AUTO(struct addrinfo, freeaddrinfo);

int listen_on_path(const char *path, mode_t mode, Error *error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCKET_TYPE, 0);
	struct stat status;

	if (snprintf(address.sun_path, sizeof(address.sun_path), "%s", path) >=
	    (int)sizeof(address.sun_path))
		return fail(error, -ENAMETOOLONG, "%s is too long for a Unix socket", path);

	/* Remove an old socket only if nobody answers on it. */
	if (lstat(path, &status) == 0 && S_ISSOCK(status.st_mode)) {
		if (connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0 ||
		    errno != ECONNREFUSED)
			return fail(
				error, -EADDRINUSE,
				"Another central listens on %s. Stop it, or choose another --socket.",
				path);
		unlink(path);
	}
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 || chmod(path, mode) < 0 ||
	    listen(fd, SOMAXCONN) < 0)
		return fail_errno(error, -errno, "Cannot listen on %s", path);
	return take_fd(&fd);
}

/* The feed runs as root but without CAP_DAC_OVERRIDE, and central may not change the socket's
 * owner. So this does what `setfacl -m u:root:rw` does. */
static int grant_root_access(const char *path)
{
	const __le16 both = htole16(ACL_READ | ACL_WRITE);
	const struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[5];
	} acl = { { htole32(POSIX_ACL_XATTR_VERSION) },
		  { { htole16(ACL_USER_OBJ), both, 0 },
		    { htole16(ACL_USER), both, 0 },
		    { htole16(ACL_GROUP_OBJ), 0, 0 },
		    { htole16(ACL_MASK), both, 0 },
		    { htole16(ACL_OTHER), 0, 0 } } };

	return lsetxattr(path, "system.posix_acl_access", &acl, sizeof(acl), 0) < 0 ? -errno : 0;
}

int listen_for_admins(int listener, Error *error)
{
	struct sockaddr_un address = { 0 };

	if (getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }) < 0)
		return fail_errno(error, -errno, "Cannot find the path of the socket");

	AUTO_FREE char *path = string_format("%s" ADMIN_SOCKET_SUFFIX, address.sun_path);
	int fd = listen_on_path(path, 0600, error);
	int r = fd < 0 || geteuid() == 0 ? 0 : grant_root_access(path);
	if (r < 0)
		log_write(
			LOG_WARNING, NULL, r,
			"The negotiator feed cannot use %s, because central cannot set an ACL on it",
			path);
	return fd;
}

static int listen_at(const struct addrinfo *at)
{
	AUTO_CLOSE int fd = socket(at->ai_family, SOCKET_TYPE, 0);

	if (fd < 0)
		return -errno;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
	if (bind(fd, at->ai_addr, at->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
		return -errno;
	return take_fd(&fd);
}

static int listen_on_host(const char *host, const char *port, Error *error)
{
	AUTO(freeaddrinfo) struct addrinfo *found = NULL;

	int r = getaddrinfo(host, port, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);
	if (r != 0)
		return fail(error, -EINVAL, "Cannot listen on %s: %s", host, gai_strerror(r));

	int fd = listen_at(found);
	return fd < 0 ? fail_errno(error, fd, "Cannot listen on %s, port %s", host, port) : fd;
}

int listen_on_address(const char *address, Error *error)
{
	const char *port = strrchr(address, ':') + 1;
	AUTO_FREE char *host = allocated(strndup(address, (size_t)(port - 1 - address)));

	host[strcspn(host, "]")] = '\0';
	return listen_on_host(host + (host[0] == '['), port, error);
}

static int listen_everywhere(const char *port, Error *error)
{
	/* "::" takes IPv4 too, unless the machine has no IPv6. */
	int fd = listen_on_host("::", port, error);

	return fd == -EAFNOSUPPORT ? listen_on_host("0.0.0.0", port, error) : fd;
}

int listen_on_network(const char *address, Error *error)
{
	const char *colon = strrchr(address, ':');

	if (!text_to_count(colon ? colon + 1 : address, 0, UINT16_MAX, &(uint64_t){ 0 }))
		return fail(error, -EINVAL, "Listen=%.200s has no port. Write 7443 or host:7443.",
			    address);

	int fd = colon ? listen_on_address(address, error) : listen_everywhere(address, error);
	if (fd >= 0) {
		Endpoint bound = listener_endpoint(fd);
		log_info("Listening on %s, port %s", bound.host, bound.port);
	}
	return fd;
}

Endpoint listener_endpoint(int fd)
{
	struct sockaddr_storage address;
	socklen_t size = sizeof(address);
	Endpoint bound = { "", "" };

	if (getsockname(fd, (struct sockaddr *)&address, &size) == 0)
		getnameinfo((struct sockaddr *)&address, size, bound.host, sizeof(bound.host),
			    bound.port, sizeof(bound.port), NI_NUMERICHOST | NI_NUMERICSERV);
	return bound;
}
