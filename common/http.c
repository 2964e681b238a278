#include "common/http.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>

#define LIBCURL "libcurl.so.4"
#define TIMEOUT_SECONDS 60L

/* libcurl brings some thirty libraries with it. Loading it on first use keeps that cost out of
 * `cgquota run`, which starts every job. */
static struct {
	__typeof__(curl_easy_init) *init;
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
	curl.set = dlsym(library, "curl_easy_setopt");
	curl.get = dlsym(library, "curl_easy_getinfo");
	curl.perform = dlsym(library, "curl_easy_perform");
	curl.strerror = dlsym(library, "curl_easy_strerror");
	curl.cleanup = dlsym(library, "curl_easy_cleanup");
}

static CURLcode transfer(const char *socket_path, const char *path, const char *body, FILE *sink,
			 long *status)
{
	AUTO_FREE char *url = string_format("http://localhost%s", path);
	struct curl_slist no_expect = { .data = (char[]){ "Expect:" } };
	struct curl_slist headers = { (char[]){ "Content-Type: application/json" }, &no_expect };
	CURL *request = allocated(curl.init());

	curl.set(request, CURLOPT_URL, url);
	curl.set(request, CURLOPT_UNIX_SOCKET_PATH, socket_path);
	curl.set(request, CURLOPT_PROXY, "");
	curl.set(request, CURLOPT_NOSIGNAL, 1L);
	curl.set(request, CURLOPT_TIMEOUT, TIMEOUT_SECONDS);
	curl.set(request, CURLOPT_WRITEDATA, sink);
	if (body) {
		curl.set(request, CURLOPT_HTTPHEADER, &headers);
		curl.set(request, CURLOPT_POSTFIELDS, body);
	}

	CURLcode result = curl.perform(request);
	curl.get(request, CURLINFO_RESPONSE_CODE, status);
	curl.cleanup(request);
	return result;
}

int http_call(const char *socket_path, const char *path, const char *body, json_t **reply,
	      Error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	AUTO_FREE char *text = NULL;
	size_t length = 0;
	long status = 0;

	pthread_once(&once, load_curl);
	if (!curl.init)
		return fail(error, -ELIBACC, "Cannot load " LIBCURL ". Is libcurl installed?");

	FILE *sink = allocated(open_memstream(&text, &length));
	CURLcode result = transfer(socket_path, path, body, sink, &status);
	fclose(sink);
	if (result != CURLE_OK)
		return fail(error, -EHOSTUNREACH,
			    "Cannot reach central at %s: %s. Is cgquota-central.service running?",
			    socket_path, curl.strerror(result));

	AUTO_JSON json_t *answer = json_loadb(text, length, 0, NULL);
	if (!answer)
		return fail(error, -EBADMSG, "Central answered %ld without JSON", status);
	if (status != 200)
		return fail(error, -EREMOTEIO, "Central answered %ld: %s", status,
			    json_text_at(answer, "error"));

	*reply = TAKE(answer);
	return 0;
}
