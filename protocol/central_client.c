#include "protocol/central_client.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/text.h"
#include "protocol/site.h"

#define LIBCURL "libcurl.so.4"
#define CONNECT_TIMEOUT_SECONDS 10L
#define TIMEOUT_SECONDS 60L

/* libcurl brings some thirty libraries, which add 4 ms of CPU time to the start of a program. It is
 * loaded on first use, so that `cgquota run` does not pay that for every job. */
static struct {
	__typeof__(curl_easy_init) *init;
	__typeof__(curl_easy_reset) *reset;
	CURLcode (*set)(CURL *request, CURLoption option, ...);
	CURLcode (*get)(CURL *request, CURLINFO info, ...);
	__typeof__(curl_easy_perform) *perform;
	__typeof__(curl_easy_strerror) *strerror;
	__typeof__(curl_easy_cleanup) *cleanup;
} curl;

static void load_curl(void)
{
	void *library = dlopen(LIBCURL, RTLD_LAZY);
	if (!library)
		return;

	curl.init = dlsym(library, "curl_easy_init");
	curl.reset = dlsym(library, "curl_easy_reset");
	curl.set = dlsym(library, "curl_easy_setopt");
	curl.get = dlsym(library, "curl_easy_getinfo");
	curl.perform = dlsym(library, "curl_easy_perform");
	curl.strerror = dlsym(library, "curl_easy_strerror");
	curl.cleanup = dlsym(library, "curl_easy_cleanup");
}

typedef struct Call {
	CURL *request;
	const char *certificates;
	const char *path;
	const char *body;
} Call;

static int use_certificates(CURL *request, const char *folder, Error *error)
{
	AUTO_FREE char *certificate = string_format("%s/" CERTIFICATE_FILE, folder);
	AUTO_FREE char *key = string_format("%s/" KEY_FILE, folder);
	AUTO_FREE char *authority = string_format("%s/" AUTHORITY_FILE, folder);
	const char *files[] = { certificate, key, authority };
	struct stat status = { 0 };

	/* libcurl's messages do not say which of the files it cannot read. */
	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (access(files[i], R_OK) < 0 || stat(files[i], &status) < 0)
			return fail_errno(error, -errno, "cannot read %s", files[i]);

	curl.set(request, CURLOPT_SSLCERT, certificate);
	curl.set(request, CURLOPT_SSLKEY, key);
	/* Both are set, so that the system's default authorities are not trusted. */
	curl.set(request, CURLOPT_CAINFO, S_ISDIR(status.st_mode) ? NULL : authority);
	curl.set(request, CURLOPT_CAPATH, S_ISDIR(status.st_mode) ? authority : NULL);
	curl.set(request, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
#if LIBCURL_VERSION_NUM >= 0x075700
	/* From 7.87 on, libcurl would cache a replaced authority for a day. */
	curl.set(request, CURLOPT_CA_CACHE_TIMEOUT, 0L);
#endif
	return 0;
}

static int prepare_request(const Call *call, const char *address, Error *error)
{
	bool is_socket = !text_after_any_case(address, "https://");
	const char *origin = is_socket ? "http://localhost" : address;
	size_t length = strlen(origin);
	AUTO_FREE char *url = string_format("%.*s%s", (int)length - (origin[length - 1] == '/'),
					    origin, call->path);

	curl.reset(call->request);
	curl.set(call->request, CURLOPT_URL, url);
	curl.set(call->request, CURLOPT_UNIX_SOCKET_PATH, is_socket ? address : NULL);
	curl.set(call->request, CURLOPT_PROXY, "");
	curl.set(call->request, CURLOPT_NOSIGNAL, 1L);
	curl.set(call->request, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_SECONDS);
	curl.set(call->request, CURLOPT_TIMEOUT, TIMEOUT_SECONDS);
	return is_socket ? 0 : use_certificates(call->request, call->certificates, error);
}

/* Returns the HTTP status. `*answer` is NULL if the body is not JSON. */
static int transfer(const Call *call, const char *address, json_t **answer, Error *error)
{
	struct curl_slist headers = { .data = (char[]){ "Content-Type: application/json" } };
	char detail[CURL_ERROR_SIZE] = "";
	TextStream body;
	long status = 0;

	int r = prepare_request(call, address, error);
	if (r < 0)
		return r;

	curl.set(call->request, CURLOPT_WRITEDATA, text_stream_open(&body));
	curl.set(call->request, CURLOPT_ERRORBUFFER, detail);
	if (call->body) {
		curl.set(call->request, CURLOPT_HTTPHEADER, &headers);
		curl.set(call->request, CURLOPT_POSTFIELDS, call->body);
	}

	CURLcode result = curl.perform(call->request);
	curl.get(call->request, CURLINFO_RESPONSE_CODE, &status);
	curl.set(call->request, CURLOPT_ERRORBUFFER, NULL);
	AUTO_FREE char *text = text_stream_close(&body);
	if (result == CURLE_COULDNT_CONNECT)
		return fail(error, -ECONNREFUSED,
			    "nothing answers. Is cgquota-central.service running?");
	if (result != CURLE_OK)
		return fail(error, -EHOSTUNREACH, "%s", detail[0] ? detail : curl.strerror(result));

	*answer = json_loadb(text, body.length, 0, NULL);
	return (int)status;
}

/* In a folder that others can write to, only the same owner shows that both sockets are
 * central's. */
static bool may_use_admin_socket(const char *address, const char *admin_path)
{
	struct stat usual, admin;

	return !text_after_any_case(address, "https://") && stat(address, &usual) == 0 &&
	       lstat(admin_path, &admin) == 0 && S_ISSOCK(admin.st_mode) &&
	       admin.st_uid == usual.st_uid && access(admin_path, W_OK) == 0;
}

/* -EHOSTUNREACH means that the caller should try another address. */
static int call_address(const Call *call, const char *address, json_t **reply, Error *error)
{
	AUTO_JSON json_t *answer = NULL;
	AUTO_FREE char *admin_path = string_format("%s" ADMIN_SOCKET_SUFFIX, address);
	int status = -ECONNREFUSED;

	if (may_use_admin_socket(address, admin_path))
		status = transfer(call, admin_path, &answer, error);
	if (status == -ECONNREFUSED)
		status = transfer(call, address, &answer, error);
	if (status < 0)
		return fail(error, -EHOSTUNREACH, "Cannot reach central at %s: %s", address,
			    error->text);
	if (!answer)
		return fail(error, -EHOSTUNREACH, "%s answered %d without JSON. Is it central?",
			    address, status);
	if (status >= 500)
		return fail(error, -EHOSTUNREACH, "Central at %s is failing: %s", address,
			    json_text_at(answer, "error"));
	if (status != 200)
		return fail(error, status == 409 ? -EBUSY : -EREMOTEIO, "Central refuses: %s",
			    json_text_at(answer, "error"));

	if (reply)
		*reply = TAKE(answer);
	return 0;
}

static int call_any(CentralClient *client, const Call *call, const char *list, json_t **reply,
		    Error *error)
{
	AUTO_FREE char *copy = string_copy(list);
	AUTO_FREE char **addresses = NULL;
	Error failures = { "" };
	size_t count = 0;

	for (char *rest = copy, *word; (word = strtok_r(rest, LIST_SEPARATORS, &rest));)
		APPEND(addresses, count, word);

	for (size_t tried = 0; tried < count; tried++, client->address_index++) {
		int r = call_address(call, addresses[client->address_index % count], reply, error);
		if (r != -EHOSTUNREACH)
			return r;
		error_format(&failures, "%s%s%s", failures.text, tried > 0 ? "; " : "",
			     error->text);
	}
	return fail(error, -EHOSTUNREACH, "%s", failures.text);
}

int central_call_with_text(CentralClient *client, const char *path, const char *text,
			   json_t **reply, Error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	AUTO(site_free) Site *site = NULL;

	int r = site_load(client->site_path, &site, error);
	if (r >= 0 && client->addresses)
		r = site_check_addresses(client->addresses, error);
	if (r < 0)
		return r;

	pthread_once(&once, load_curl);
	if (!curl.init)
		return fail(error, -ELIBACC, "Cannot load " LIBCURL ". Is libcurl installed?");
	if (!client->connection) {
		client->connection = allocated(curl.init());
		/* A random start spreads the nodes of a pool over the addresses. */
		client->address_index = arc4random();
	}

	return call_any(client, &(Call){ client->connection, site->certificates, path, text },
			client->addresses ? client->addresses : site->central, reply, error);
}

int central_call(CentralClient *client, const char *path, const json_t *body, json_t **reply,
		 Error *error)
{
	AUTO_FREE char *text = body ? json_to_text(body) : NULL;

	return central_call_with_text(client, path, text, reply, error);
}

void central_client_close(CentralClient *client)
{
	if (client->connection)
		curl.cleanup(TAKE(client->connection));
}
