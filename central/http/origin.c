#include "central/http/origin.h"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "common/cleanup.h"

typedef union Address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
} Address;

static void describe_end(const Address *address, __be32 host[4], __be16 *port)
{
	if (address->any.sa_family == AF_INET) {
		host[0] = address->v4.sin_addr.s_addr;
		*port = address->v4.sin_port;
	} else {
		memcpy(host, &address->v6.sin6_addr, sizeof(address->v6.sin6_addr));
		*port = address->v6.sin6_port;
	}
}

/* TCP has no SO_PEERCRED, so this asks the kernel for the socket at the other end, as ss does. */
static bool find_local_user(const Address *ours, const Address *theirs, uid_t *uid)
{
	AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} request = { { sizeof(request), SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST },
		      { (__u8)theirs->any.sa_family, IPPROTO_TCP,
			.id.idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } } };
	struct {
		struct nlmsghdr header;
		struct inet_diag_msg body;
	} reply;

	describe_end(theirs, request.body.id.idiag_src, &request.body.id.idiag_sport);
	describe_end(ours, request.body.id.idiag_dst, &request.body.id.idiag_dport);
	if (fd < 0 || send(fd, &request, sizeof(request), 0) < 0 ||
	    recv(fd, &reply, sizeof(reply), MSG_DONTWAIT) != sizeof(reply) ||
	    reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
		return false;

	/* The kernel may answer with a listener on that port, or name root for a closed socket. */
	*uid = reply.body.idiag_uid;
	return reply.body.id.idiag_dport != 0 && reply.body.idiag_inode != 0;
}

/* A whole network counts as one origin where one caller can use any address in it. That is so for
 * an IPv6 /64, and for 127.0.0.0/8. */
static ClientOrigin name_network(Address address)
{
	bool is_v4 = address.any.sa_family == AF_INET;
	struct in6_addr *v6 = &address.v6.sin6_addr;
	ClientOrigin origin = { "" };

	if (is_v4 || IN6_IS_ADDR_V4MAPPED(v6)) {
		in_addr_t host = is_v4 ? address.v4.sin_addr.s_addr : v6->s6_addr32[3];

		if (ntohl(host) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET)
			host = htonl(INADDR_LOOPBACK);
		inet_ntop(AF_INET, &host, origin.name, sizeof(origin.name));
	} else {
		char network[INET6_ADDRSTRLEN] = "";

		v6->s6_addr32[2] = v6->s6_addr32[3] = 0;
		inet_ntop(AF_INET6, v6, network, sizeof(network));
		snprintf(origin.name, sizeof(origin.name), "%s/64", network);
	}
	return origin;
}

ClientOrigin origin_of(int fd)
{
	ClientOrigin origin = { "an unknown address" };
	Address ours = { .v6 = { 0 } }, theirs = ours;
	uid_t uid;

	if (getsockname(fd, &ours.any, &(socklen_t){ sizeof(ours) }) < 0 ||
	    getpeername(fd, &theirs.any, &(socklen_t){ sizeof(theirs) }) < 0)
		return origin;
	if (!find_local_user(&ours, &theirs, &uid))
		return name_network(theirs);

	snprintf(origin.name, sizeof(origin.name), "uid %u", uid);
	return origin;
}
