/* Usage: nodes PORT POLICY NODES
 * Simulates a pool that reports to the central on that local port. As an agent does, each node
 * keeps one TLS connection, under a certificate of its own, and reports all its jobs each time. The
 * authority's two files are in the current folder, and the jobs belong to the policy's members.
 *
 * For the line "prepare" on standard input it writes the next round's reports, and for any other it
 * sends them as fast as central answers. It prints a line when it has done either. */
#include <arpa/inet.h>
#include <gnutls/abstract.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <stdio.h>

#include "common/log.h"
#include "common/text.h"
#include "policy/loader/load.h"
#include "protocol/wire.h"

#define SLOTS 100
#define NODE_CORES 128
#define ROUNDS_OF_A_JOB 100 /* so one job of each node ends in each round */
#define IN_FLIGHT 128
#define ANSWER_SIZE 4096

typedef struct Member {
	const char *user, *group;
} Member;

typedef struct Node {
	char name[32];
	gnutls_certificate_credentials_t credentials;
	gnutls_session_t session;
	char *request;
} Node;

typedef struct Pool {
	uint16_t port;
	Node *nodes;
	size_t node_count;
	Member *members;
	size_t member_count;
	uint64_t first_round_usec;
} Pool;

static void require(bool holds, const char *what)
{
	if (!holds) {
		log_error("Failed: %s", what);
		exit(EXIT_FAILURE);
	}
}

static void require_tls(ssize_t result)
{
	require(result >= 0, gnutls_strerror((int)result));
}

static void certify_nodes(const Pool *pool)
{
	gnutls_x509_privkey_t authority_key, key;
	gnutls_x509_crt_t authority;
	gnutls_datum_t file;

	gnutls_x509_crt_init(&authority);
	gnutls_x509_privkey_init(&authority_key);
	gnutls_x509_privkey_init(&key);
	require_tls(gnutls_load_file("authority", &file));
	require_tls(gnutls_x509_crt_import(authority, &file, GNUTLS_X509_FMT_PEM));
	require_tls(gnutls_load_file("authority.key", &file));
	require_tls(gnutls_x509_privkey_import(authority_key, &file, GNUTLS_X509_FMT_PEM));
	require_tls(gnutls_x509_privkey_generate(
		key, GNUTLS_PK_ECDSA, GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0));

	for (size_t i = 0; i < pool->node_count; i++) {
		Node *node = &pool->nodes[i];
		uint32_t serial = htonl((uint32_t)i + (1U << 24));
		gnutls_x509_crt_t certificate;

		snprintf(node->name, sizeof(node->name), "node%05u", (unsigned)i);
		AUTO_FREE char *host = string_format("%s.pool.test", node->name);
		gnutls_x509_crt_init(&certificate);
		gnutls_x509_crt_set_version(certificate, 3);
		gnutls_x509_crt_set_serial(certificate, &serial, sizeof(serial));
		gnutls_x509_crt_set_activation_time(certificate, time(NULL) - 60);
		gnutls_x509_crt_set_expiration_time(certificate, time(NULL) + 86400);
		gnutls_x509_crt_set_dn_by_oid(certificate, GNUTLS_OID_X520_COMMON_NAME, 0, host,
					      (unsigned)strlen(host));
		gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_DNSNAME, host,
						     (unsigned)strlen(host), GNUTLS_FSAN_SET);
		gnutls_x509_crt_set_key(certificate, key);
		require_tls(gnutls_x509_crt_sign2(certificate, authority, authority_key,
						  GNUTLS_DIG_SHA256, 0));
		gnutls_certificate_allocate_credentials(&node->credentials);
		require_tls(
			gnutls_certificate_set_x509_key(node->credentials, &certificate, 1, key));
		gnutls_x509_crt_deinit(certificate);
	}
}

static void connect_node(const Pool *pool, Node *node)
{
	const struct sockaddr_in address = { AF_INET, htons(pool->port),
					     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	require(fd >= 0 && connect(fd, (const struct sockaddr *)&address, sizeof(address)) == 0,
		"to connect. Is ulimit -n above the number of nodes?");
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	require_tls(gnutls_init(&node->session, GNUTLS_CLIENT));
	gnutls_set_default_priority(node->session);
	gnutls_credentials_set(node->session, GNUTLS_CRD_CERTIFICATE, node->credentials);
	gnutls_transport_set_int(node->session, fd);
	require_tls(gnutls_handshake(node->session));
}

/* The slot's job of that generation, once it has run for so many rounds. */
static json_t *job_in_slot(const Pool *pool, size_t node, size_t slot, uint64_t generation,
			   uint64_t rounds)
{
	uint64_t number = (generation * pool->node_count + node) * SLOTS + slot;
	uint64_t admitted = (generation * ROUNDS_OF_A_JOB + slot) * REPORT_INTERVAL_USEC + node;
	uint64_t wall = rounds * REPORT_INTERVAL_USEC + number % 1000003;
	const Member *member = &pool->members[number * 7919 % pool->member_count];
	Record record = {
		.attempt = 20000 + 37 * (generation * SLOTS + slot),
		.id = 1 + generation * SLOTS + slot,
		.cpus = 1,
		.charge_factor = 1,
		.max_runtime_usec = 2 * USEC_PER_DAY,
		.state = rounds == ROUNDS_OF_A_JOB ? JOB_FINISHED : JOB_RUNNING,
		.end_reason = rounds == ROUNDS_OF_A_JOB ? END_EXITED : END_NONE,
		.node_cores = NODE_CORES,
		.admitted_usec = USEC_PER_DAY + admitted,
		.started_usec =
			pool->first_round_usec + admitted - ROUNDS_OF_A_JOB * REPORT_INTERVAL_USEC,
		.wall_usec = wall,
		.cpu_usec = wall / 10 * 9,
		.user_usec = wall / 10 * 8,
		.system_usec = wall / 10,
		.peak_memory_bytes = 1000000000 + wall / 2,
		.read_bytes = wall / 3,
		.written_bytes = wall / 30,
		.received_bytes = wall / 4,
		.sent_bytes = wall / 40,
		.processes = 3 + rounds,
	};

	TEXT_COPY(record.node, pool->nodes[node].name);
	snprintf(record.boot, sizeof(record.boot), "%032zx", node);
	TEXT_COPY(record.user, member->user);
	TEXT_COPY(record.group, member->group);
	snprintf(record.requested_group, NAME_SIZE, "%s.%s", member->group, member->user);
	snprintf(record.slot, NAME_SIZE, "slot1_%zu@%s.pool.test", slot + 1,
		 pool->nodes[node].name);
	snprintf(record.scheduler_job, NAME_SIZE, "%" PRIu64 ".0", 1000000 + number);
	return record_to_json(&record);
}

static char *compose_request(const Pool *pool, size_t node, uint64_t round)
{
	NodeStatus status = { .version = VERSION, .cores = NODE_CORES, .jobs = SLOTS };
	SpoolStatus spool = { .sequence = round + 1, .after = round };
	json_t *records = allocated(json_array());

	TEXT_COPY(status.name, pool->nodes[node].name);
	snprintf(status.boot, sizeof(status.boot), "%032zx", node);
	snprintf(spool.id, sizeof(spool.id), "%032zx", ~node);
	for (size_t slot = 0; slot < SLOTS; slot++) {
		uint64_t age = round + ROUNDS_OF_A_JOB - slot;
		uint64_t generation = age / ROUNDS_OF_A_JOB, rounds = age % ROUNDS_OF_A_JOB;

		if (rounds == 0)
			json_array_append_new(records, job_in_slot(pool, node, slot, generation - 1,
								   ROUNDS_OF_A_JOB));
		json_array_append_new(records, job_in_slot(pool, node, slot, generation, rounds));
	}

	AUTO_JSON json_t *report =
		json_pack("{so so so}", "node", fields_to_json(node_status_fields, &status),
			  "spool", fields_to_json(spool_status_fields, &spool), "records", records);
	AUTO_FREE char *body = json_to_text(report);
	return string_format("POST " PATH_REPORTS " HTTP/1.1\r\nHost: localhost\r\n"
			     "Content-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s",
			     strlen(body), body);
}

static void send_request(const Pool *pool, Node *node)
{
	AUTO_FREE char *request = TAKE(node->request);
	size_t length = strlen(request);

	if (!node->session)
		connect_node(pool, node);
	for (size_t done = 0; done < length;) {
		ssize_t sent = gnutls_record_send(node->session, request + done, length - done);

		require_tls(sent);
		done += (size_t)sent;
	}
}

/* Central must have accepted every record, and none as a repeat. */
static void check_answer(const Node *node)
{
	char answer[ANSWER_SIZE] = "";

	for (size_t length = 0; length == 0 || answer[length - 1] != '}';) {
		ssize_t got = gnutls_record_recv(node->session, answer + length,
						 ANSWER_SIZE - 1 - length);

		require_tls(got);
		require(got > 0, "central hung up");
		length += (size_t)got;
	}
	require(strstr(answer, "\"set_aside\":[]") && strstr(answer, "\"repeated\":0"), answer);
}

static void send_round(const Pool *pool)
{
	for (size_t i = 0; i < pool->node_count + IN_FLIGHT; i++) {
		if (i >= IN_FLIGHT)
			check_answer(&pool->nodes[i - IN_FLIGHT]);
		if (i < pool->node_count)
			send_request(pool, &pool->nodes[i]);
	}
}

static void list_members(const Policy *policy, Pool *pool)
{
	for (size_t i = 1; i < policy->group_count; i++) {
		const Group *group = policy->groups[i];
		const Members *members = group->settings[KEY_MEMBERS].members;

		for (size_t j = 0; members && j < members->user_count; j++)
			APPEND(pool->members, pool->member_count,
			       ((Member){ members->users[j], group->name }));
	}
	require(pool->member_count > 0, "the policy names no member");
}

int main(int argc, char **argv)
{
	uint64_t port = 0, node_count = 0, round = 0;
	Policy *policy;
	char line[32];
	Error error;

	require(argc == 4 && text_to_count(argv[1], 1, UINT16_MAX, &port) &&
			text_to_count(argv[3], 1, 99999, &node_count),
		"usage: nodes PORT POLICY NODES");
	require(policy_load(argv[2], &policy, &error) >= 0, error.text);

	Pool pool = { (uint16_t)port, NEW(Node, node_count), node_count,
		      .first_round_usec = now_usec(CLOCK_REALTIME) - 10 * REPORT_INTERVAL_USEC };
	list_members(policy, &pool);
	certify_nodes(&pool);

	while (fgets(line, sizeof(line), stdin)) {
		if (text_equal(line, "prepare\n")) {
			for (size_t i = 0; i < node_count; i++)
				pool.nodes[i].request = compose_request(&pool, i, round);
			round++;
		} else {
			send_round(&pool);
		}
		puts("done");
		fflush(stdout);
	}
	exit(EXIT_SUCCESS);
}
