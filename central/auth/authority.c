#include "central/auth/authority.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "common/duration.h"
#include "common/memory.h"
#include "common/text.h"

#define PEM_BEGIN "-----BEGIN "
#define CERTIFICATE_BEGIN PEM_BEGIN "CERTIFICATE-----"
#define OLD_CERTIFICATE_BEGIN PEM_BEGIN "X509 CERTIFICATE-----"
#define LIST_BEGIN PEM_BEGIN "X509 CRL-----"
/* The name that fetch-crl and `openssl rehash` give a revocation list. */
#define LIST_NAME "*.r+([0-9])"
#define AUTHORITY_DEPTH_MAX 8

#define add_problem(authority, ...)                                                                \
	APPEND((authority)->problems, (authority)->problem_count, string_format(__VA_ARGS__))

typedef struct File {
	char *path;
	gnutls_datum_t data;
} File;

typedef void TakeBlock(Authority *authority, const char *path, const gnutls_datum_t *block);

char **authority_list_files(const Site *site, size_t *count)
{
	AUTO_FREE char *path = string_format("%s/" AUTHORITY_FILE, site->certificates);
	AUTO_FREE struct dirent **entries = NULL;
	char **paths = NULL;

	*count = 0;
	int entry_count = scandir(path, &entries, NULL, alphasort);
	if (entry_count < 0)
		APPEND(paths, *count, TAKE(path));
	for (int i = 0; i < entry_count; i++) {
		if (entries[i]->d_type != DT_DIR)
			APPEND(paths, *count, string_format("%s/%s", path, entries[i]->d_name));
		free(entries[i]);
	}
	return paths;
}

/* Passes on the PEM blocks one at a time, because GnuTLS would drop a whole file for one damaged
 * block. Returns the number of blocks. */
static size_t for_each_block(Authority *authority, const File *file, const char *begin,
			     TakeBlock *take)
{
	unsigned char *at = file->data.data;
	size_t count = 0;

	if (!at)
		return 0;

	unsigned char *end = at + file->data.size;
	for (; (at = memmem(at, (size_t)(end - at), begin, strlen(begin))); at++, count++) {
		unsigned char *next =
			memmem(at + 1, (size_t)(end - at - 1), PEM_BEGIN, strlen(PEM_BEGIN));

		take(authority, file->path,
		     &(gnutls_datum_t){ at, (unsigned)((next ? next : end) - at) });
	}
	return count;
}

static void take_certificate(Authority *authority, const char *path, const gnutls_datum_t *block)
{
	gnutls_x509_crt_t certificate;

	if (gnutls_x509_crt_init(&certificate) < 0)
		abort();

	int r = gnutls_x509_crt_import(certificate, block, GNUTLS_X509_FMT_PEM);
	bool wanted = r >= 0;
	if (r < 0)
		add_problem(authority, "%s has a damaged certificate: %s", path,
			    gnutls_strerror(r));
	/* A folder has each certificate under several names. */
	for (size_t i = 0; wanted && i < authority->certificate_count; i++)
		wanted = !gnutls_x509_crt_equals(certificate, authority->certificates[i]);

	if (wanted)
		APPEND(authority->certificates, authority->certificate_count, certificate);
	else
		gnutls_x509_crt_deinit(certificate);
}

/* Takes over the list. Returns false if the authority already has this list or a newer one. */
static bool add_list(Authority *authority, Crl *list)
{
	for (size_t i = 0; i < authority->list_count; i++)
		if (crl_replaces(authority->lists[i], list)) {
			crl_free(list);
			return false;
		}

	for (size_t i = authority->list_count; i-- > 0;)
		if (crl_replaces(list, authority->lists[i])) {
			crl_free(authority->lists[i]);
			authority->lists[i] = authority->lists[--authority->list_count];
		}
	APPEND(authority->lists, authority->list_count, list);
	return true;
}

static void take_list_as(Authority *authority, const char *path, const gnutls_datum_t *data,
			 gnutls_x509_crt_fmt_t format)
{
	Error error;
	Crl *list;

	if (crl_parse(data, format, authority->certificates, authority->certificate_count, &list,
		      &error) < 0) {
		add_problem(authority,
			    "%s has a damaged revocation list: %s Earlier lists still count.", path,
			    error.text);
		return;
	}

	time_t end = list->next_update;
	if (add_list(authority, list) && end != -1 && end <= time(NULL))
		add_problem(authority,
			    "%s has a revocation list that expired on %s. It still counts.", path,
			    date_format((double)end).text);
}

static void take_list(Authority *authority, const char *path, const gnutls_datum_t *block)
{
	take_list_as(authority, path, block, GNUTLS_X509_FMT_PEM);
}

/* A known list fails to parse only if its signer was replaced by an authority of the same name. */
static void take_known_list(Authority *authority, const char *path, const gnutls_datum_t *block)
{
	Error ignored;
	Crl *list;

	if (crl_parse(block, GNUTLS_X509_FMT_PEM, authority->certificates,
		      authority->certificate_count, &list, &ignored) >= 0)
		add_list(authority, list);
}

static void take_lists(Authority *authority, const File *file)
{
	if (for_each_block(authority, file, LIST_BEGIN, take_list) > 0 ||
	    fnmatch(LIST_NAME, file->path, FNM_EXTMATCH) != 0)
		return;

	if (file->data.size > 0)
		take_list_as(authority, file->path, &file->data, GNUTLS_X509_FMT_DER);
	else
		add_problem(
			authority,
			"The revocation list %s is empty or cannot be read. Earlier lists still count.",
			file->path);
}

/* A folder also has files of other kinds, and links that lead nowhere. */
static File read_file(char *path)
{
	File file = { .path = path };
	struct stat status;

	if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
		gnutls_load_file(path, &file.data);
	return file;
}

static void take_files(Authority *authority, const Site *site)
{
	size_t count;
	AUTO_FREE char **paths = authority_list_files(site, &count);
	AUTO_FREE File *files = NEW(File, count);

	for (size_t i = 0; i < count; i++) {
		files[i] = read_file(paths[i]);
		for_each_block(authority, &files[i], CERTIFICATE_BEGIN, take_certificate);
		for_each_block(authority, &files[i], OLD_CERTIFICATE_BEGIN, take_certificate);
	}
	/* A list is checked against its authority, which may be in any file. */
	for (size_t i = 0; i < count; i++) {
		take_lists(authority, &files[i]);
		gnutls_free(files[i].data.data);
		free(files[i].path);
	}
}

int authority_load(const Site *site, const char *known_lists, Authority **authority, Error *error)
{
	AUTO_FREE char *path = string_format("%s/" AUTHORITY_FILE, site->certificates);
	AUTO_FREE char *known = string_copy(known_lists ? known_lists : "");
	AUTO(authority_free) Authority *loaded = NEW(Authority, 1);

	if (gnutls_x509_trust_list_init(&loaded->trust, 0) < 0)
		abort();
	if (access(path, R_OK) < 0)
		return fail_errno(error, -errno, "Cannot read %s", path);

	take_files(loaded, site);
	if (loaded->certificate_count == 0)
		return fail(error, -EINVAL, "%s has no certificate of an authority in PEM form",
			    path);

	for_each_block(loaded,
		       &(File){ .data = { (unsigned char *)known, (unsigned)strlen(known) } },
		       LIST_BEGIN, take_known_list);
	gnutls_x509_trust_list_add_cas(loaded->trust, loaded->certificates,
				       (unsigned)loaded->certificate_count, 0);
	*authority = TAKE(loaded);
	return 0;
}

void authority_free(Authority *authority)
{
	if (!authority)
		return;

	gnutls_x509_trust_list_deinit(authority->trust, false);
	for (size_t i = 0; i < authority->list_count; i++)
		crl_free(authority->lists[i]);
	for (size_t i = 0; i < authority->certificate_count; i++)
		gnutls_x509_crt_deinit(authority->certificates[i]);
	for (size_t i = 0; i < authority->problem_count; i++)
		free(authority->problems[i]);
	free(authority->lists);
	free(authority->certificates);
	free(authority->problems);
	free(authority);
}

char *authority_export_lists(const Authority *authority)
{
	TextStream text;
	FILE *stream = text_stream_open(&text);

	for (size_t i = 0; i < authority->list_count; i++)
		fputs((const char *)authority->lists[i]->pem.data, stream);
	return text_stream_close(&text);
}

/* NULL for a root, and if the issuer is not among the trusted. */
static gnutls_x509_crt_t find_issuer(const Authority *authority, gnutls_x509_crt_t certificate)
{
	gnutls_x509_crt_t issuer;

	if (gnutls_x509_crt_check_issuer(certificate, certificate) ||
	    gnutls_x509_trust_list_get_issuer(authority->trust, certificate, &issuer, 0) < 0)
		return NULL;
	return issuer;
}

/* This walks up to the root by itself. GnuTLS verifies a chain only up to the first trusted
 * authority, and a grid's folder has the intermediate authorities too. */
bool authority_revokes(const Authority *authority, gnutls_x509_crt_t certificate)
{
	for (unsigned depth = 0; certificate && depth < AUTHORITY_DEPTH_MAX; depth++) {
		for (size_t i = 0; i < authority->list_count; i++)
			if (crl_revokes(authority->lists[i], certificate))
				return true;
		certificate = find_issuer(authority, certificate);
	}
	return false;
}
