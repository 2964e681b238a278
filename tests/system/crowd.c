/* Usage: crowd SOCKET|PORT USERS CONNECTIONS TEXT [CERTIFICATES]
 * Opens that many connections to a Unix socket, or to a port of 127.0.0.1, as that many users in
 * turn. It sends the text on each and reads nothing. With a folder of certificates it speaks TLS.
 * It prints how many it opened, and holds them until standard input ends. It needs root. */
#include <arpa/inet.h>
#include <errno.h>
#include <gnutls/gnutls.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/un.h>

#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"
#include "protocol/site.h"

#define FIRST_UID 61000
#define CONNECTIONS_MAX 10000
#define LIFETIME_SECONDS 300

static void require(bool holds, const char *what)
{
	if (!holds) {
		log_errno(-errno, "Cannot %s", what);
		exit(EXIT_FAILURE);
	}
}

/* Returns -1 if the server's queue of new connections is full. */
static int open_connection(const char *target)
{
	struct sockaddr_in network = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr_un local = { .sun_family = AF_UNIX };
	uint64_t port = 0;
	bool is_port = text_to_count(target, 1, UINT16_MAX, &port);
	AUTO_CLOSE int fd = socket(is_port ? AF_INET : AF_UNIX, SOCK_STREAM, 0);
	const struct timeval patience = { .tv_sec = 2 };

	require(fd >= 0, "make a socket");
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	network.sin_port = htons((uint16_t)port);
	TEXT_COPY(local.sun_path, target);

	int r = is_port ? connect(fd, (struct sockaddr *)&network, sizeof(network))
			: connect(fd, (struct sockaddr *)&local, sizeof(local));
	require(r == 0 || errno == EAGAIN || errno == EINPROGRESS, "connect");
	return r == 0 ? take_fd(&fd) : -1;
}

static gnutls_certificate_credentials_t load_credentials(const char *folder)
{
	AUTO_FREE char *certificate = string_format("%s/" CERTIFICATE_FILE, folder);
	AUTO_FREE char *key = string_format("%s/" KEY_FILE, folder);
	gnutls_certificate_credentials_t credentials;

	gnutls_certificate_allocate_credentials(&credentials);
	require(gnutls_certificate_set_x509_key_file(credentials, certificate, key,
						     GNUTLS_X509_FMT_PEM) >= 0,
		"load the certificate");
	return credentials;
}

/* Returns whether the server took up the handshake. */
static bool send_over_tls(int fd, gnutls_certificate_credentials_t credentials, const char *text)
{
	gnutls_session_t session;

	gnutls_init(&session, GNUTLS_CLIENT);
	gnutls_set_default_priority(session);
	gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, credentials);
	gnutls_transport_set_int(session, fd);
	gnutls_handshake_set_timeout(session, 10000);

	bool sent = gnutls_handshake(session) >= 0 &&
		    gnutls_record_send(session, text, strlen(text)) >= 0;
	gnutls_deinit(session);
	return sent;
}

int main(int argc, char **argv)
{
	uint64_t users = 1, wanted = 0, opened = 0;
	struct rlimit files = { 0 };

	errno = EINVAL;
	require(argc >= 5 && text_to_count(argv[2], 1, 1000, &users) &&
			text_to_count(argv[3], 1, CONNECTIONS_MAX, &wanted),
		"read the arguments");
	alarm(LIFETIME_SECONDS);
	signal(SIGPIPE, SIG_IGN);
	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });

	gnutls_certificate_credentials_t credentials = argc > 5 ? load_credentials(argv[5]) : NULL;
	for (; opened < wanted; opened++) {
		require(seteuid((uid_t)(FIRST_UID + opened % users)) == 0, "become another user");
		int fd = open_connection(argv[1]);
		require(seteuid(0) == 0, "become root again");

		if (fd < 0 || (credentials && !send_over_tls(fd, credentials, argv[4])))
			break;
		if (!credentials)
			send(fd, argv[4], strlen(argv[4]), MSG_DONTWAIT);
	}
	if (credentials)
		gnutls_certificate_free_credentials(credentials);

	printf("%u\n", (unsigned)opened);
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	/* A process that has changed its user cannot be traced, as the leak checker would. */
	_exit(EXIT_SUCCESS);
}
