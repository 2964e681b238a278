/* Checks this machine's TLS certificate, its key, and the certificate authority's files. */
#include <errno.h>
#include <gnutls/x509.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "central/auth/tls.h"
#include "central/auth/tls_files.h"
#include "common/text.h"
#include "doctor/checks.h"
#include "os/file.h"

#define RENEW_WITHIN_SECONDS ((time_t)14 * 24 * 60 * 60)
#define TLS_PROBLEMS_PATH "/run/cgquota-central/" TLS_PROBLEMS_FILE

DEFINE_AUTO(struct gnutls_x509_crt_int, gnutls_x509_crt_deinit);

static int read_certificate(const char *path, gnutls_x509_crt_t *certificate, Error *error)
{
	AUTO_FREE char *text = NULL;

	int r = file_read_text(path, &text, error);
	if (r < 0)
		return r;
	if (gnutls_x509_crt_init(certificate) < 0)
		abort();

	gnutls_datum_t pem = { (unsigned char *)text, (unsigned)strlen(text) };
	r = gnutls_x509_crt_import(*certificate, &pem, GNUTLS_X509_FMT_PEM);
	return r < 0 ? fail(error, -EINVAL, "%s has no certificate: %s", path, gnutls_strerror(r))
		     : 0;
}

static void check_dates(Findings *findings, const char *path, gnutls_x509_crt_t certificate)
{
	time_t start = gnutls_x509_crt_get_activation_time(certificate);
	time_t end = gnutls_x509_crt_get_expiration_time(certificate);
	time_t now = time(NULL);

	if (now < start)
		findings_fail(findings, "Set this machine's clock.", "%s is not valid before %s.",
			      path, date_format((double)start).text);
	else if (now >= end)
		findings_fail(findings, "Renew it.", "%s expired on %s.", path,
			      date_format((double)end).text);
	else if (now > end - RENEW_WITHIN_SECONDS)
		findings_warn(findings, "Renew it.", "%s expires on %s.", path,
			      date_format((double)end).text);
}

/* Applies central's own test of a node's name, as if central had Nodes=*. */
static void check_name(Findings *findings, gnutls_x509_crt_t certificate)
{
	__attribute__((cleanup(peer_clear))) Peer peer = { 0 };
	char everyone[] = "*", nobody[] = "";
	struct utsname system;
	size_t count = 0;
	Error error;

	AUTO_FREE char **names = tls_read_names(certificate, &count);
	peer_from_names(&peer, names, count,
			&(Site){ .nodes = everyone, .readers = nobody, .admins = nobody });
	while (count > 0)
		free(names[--count]);

	uname(&system);
	if (peer_require_node(&peer, system.nodename, &error) < 0)
		findings_fail(findings, "Get a certificate for this machine's host name.", "%s.",
			      error.text);
}

static void check_key(Findings *findings, const Site *site)
{
	AUTO_FREE char *path = string_format("%s/" KEY_FILE, site->certificates);
	AUTO_FREE char *fix = string_format("chmod o-rwx %s, and replace the key.", path);
	AUTO(identity_unref) Identity *identity = NULL;
	struct stat status;
	Error error;

	if (stat(path, &status) == 0 && status.st_mode & S_IROTH)
		findings_fail(findings, fix,
			      "Any user can read %s, and so can pretend to be this machine.", path);

	int r = identity_load(site, &identity, &error);
	if (r < 0)
		findings_fail_to_load(findings, r,
				      "Put this machine's " KEY_FILE " beside its " CERTIFICATE_FILE
				      ".",
				      error.text);
}

static void check_authority(Findings *findings, const Site *site, const char *path,
			    gnutls_x509_crt_t certificate)
{
	AUTO(authority_free) Authority *authority = NULL;
	Error error;

	int r = authority_load(site, NULL, &authority, &error);
	if (r < 0) {
		findings_fail_to_load(findings, r,
				      "Put the pool's " AUTHORITY_FILE
				      " beside this machine's " CERTIFICATE_FILE ".",
				      error.text);
		return;
	}

	if (authority_revokes(authority, certificate))
		findings_fail(findings, "Get a new certificate, with a new key.", "%s is revoked.",
			      path);
	for (size_t i = 0; i < authority->problem_count; i++)
		findings_warn(
			findings,
			"Download the file again from the certificate authority. On a grid site, run fetch-crl.",
			"%s", authority->problems[i]);
}

static bool is_reported(const Findings *findings, const char *message)
{
	for (size_t i = 0; i < json_array_size(findings->rows); i++)
		if (text_equal(json_text_at(json_array_get(findings->rows, i), "message"), message))
			return true;
	return false;
}

/* Central does not run as root, so it may fail to read a file that the doctor can read. */
static void check_central_problems(Findings *findings, const Site *site)
{
	AUTO_FREE char *problems = NULL;
	Error ignored;

	if (text_equal(site->certificates, CERTIFICATES_PATH) && access(KEY_SOCKET, F_OK) < 0)
		findings_warn(
			findings,
			"systemctl daemon-reload && systemctl start cgquota-central-key.socket",
			"Central could not take up a new key.");
	if (file_read_text(TLS_PROBLEMS_PATH, &problems, &ignored) < 0)
		return;

	for (char *rest = problems, *line; (line = strtok_r(rest, "\n", &rest));)
		if (!is_reported(findings, line))
			findings_warn(findings, "Mend the file. Central then loads it by itself.",
				      "%s", line);
}

void check_certificates(Findings *findings, const Machine *machine, const Site *site)
{
	AUTO(gnutls_x509_crt_deinit) struct gnutls_x509_crt_int *certificate = NULL;
	AUTO_FREE char *path = string_format("%s/" CERTIFICATE_FILE, site->certificates);
	bool is_client = strcasestr(site->central, "https://");
	bool is_server = machine->is_central && site->listen[0];
	Error error;

	if (!is_client && !is_server)
		return;

	findings->topic = "certificates";
	int r = read_certificate(path, &certificate, &error);
	if (r < 0) {
		findings_fail_to_load(findings, r,
				      "Put this machine's certificate there, in PEM form.",
				      error.text);
		return;
	}

	check_dates(findings, path, certificate);
	if (is_client && machine->is_node)
		check_name(findings, certificate);
	check_key(findings, site);
	check_authority(findings, site, path, certificate);
	if (is_server && machine->central.active)
		check_central_problems(findings, site);
	findings_pass(findings, "The certificate matches its key, and is valid until %s.",
		      date_format((double)gnutls_x509_crt_get_expiration_time(certificate)).text);
}
