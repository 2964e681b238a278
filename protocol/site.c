#include "protocol/site.h"

#include <errno.h>
#include <stddef.h>

#include "common/duration.h"
#include "common/memory.h"
#include "common/text.h"
#include "os/inifile.h"
#include "protocol/wire.h"

int site_check_addresses(const char *list, Error *error)
{
	AUTO_FREE char *copy = string_copy(list);
	char *rest = copy, *address;

	if (list[strspn(list, LIST_SEPARATORS)] == '\0')
		return fail(error, -EINVAL, "central needs an address.");
	while ((address = strtok_r(rest, LIST_SEPARATORS, &rest))) {
		const char *host = text_after_any_case(address, "https://");

		if (host ? *host == '\0' : strchr(address, ':') || !strchr(address, '/'))
			return fail(
				error, -EINVAL,
				"\"%.200s\" is neither like https://host:7443 nor the path of a socket.",
				address);
	}
	return 0;
}

static int check_path(const char *text, Error *error)
{
	return text[0] == '/' ? 0 : fail(error, -EINVAL, "\"%.200s\" is not a full path.", text);
}

/* A bare port is refused. In Listen= it means every address, which would publish the web page. */
static int check_web(const char *text, Error *error)
{
	const char *colon = strrchr(text, ':');

	if (text_equal(text, WEB_OFF) ||
	    (colon && colon > text && text_to_count(colon + 1, 0, UINT16_MAX, &(uint64_t){ 0 })))
		return 0;
	return fail(error, -EINVAL, "\"%.200s\" is neither like " WEB_ADDRESS " nor " WEB_OFF ".",
		    text);
}

static int check_hosts(const char *list, Error *error)
{
	if (!strpbrk(list, ":/*"))
		return 0;
	return fail(error, -EINVAL, "write whole names without a port, as in cm.example.org.");
}

static int check_keep_records(const char *text, Error *error)
{
	uint64_t usec;

	int r = duration_parse(text, &usec, error);
	if (r >= 0 && usec < USEC_PER_DAY)
		return fail(error, -ERANGE, "it must be a day or more, or infinity.");
	return r;
}

static const struct {
	const char *section;
	const char *name;
	size_t offset; /* of a char * */
	const char *default_text;
	int (*check)(const char *text, Error *error);
} site_keys[] = {
	{ "Network", "Central", offsetof(Site, central), CENTRAL_SOCKET, site_check_addresses },
	{ "Network", "Certificates", offsetof(Site, certificates), CERTIFICATES_PATH, check_path },
	{ "Central", "Listen", offsetof(Site, listen), "", NULL },
	{ "Central", "Database", offsetof(Site, database), DATABASE_PATH, NULL },
	{ "Central", "Nodes", offsetof(Site, nodes), "", NULL },
	{ "Central", "Readers", offsetof(Site, readers), "", NULL },
	{ "Central", "Admins", offsetof(Site, admins), "", NULL },
	{ "Central", "Web", offsetof(Site, web), WEB_ADDRESS, check_web },
	{ "Central", "WebHosts", offsetof(Site, web_hosts), "", check_hosts },
	{ "Central", "KeepRecords", offsetof(Site, keep_records), "400d", check_keep_records },
};

typedef struct Loader {
	Site *site;
	const char *section;
	unsigned set_on_line[COUNT_OF(site_keys)];
} Loader;

static char **text_of(Site *site, size_t key)
{
	return (char **)((char *)site + site_keys[key].offset);
}

static int on_section(void *context, unsigned line, char *title, Error *error)
{
	Loader *loader = context;

	for (size_t i = 0; i < COUNT_OF(site_keys); i++)
		if (strcasecmp(title, site_keys[i].section) == 0) {
			loader->section = site_keys[i].section;
			return 0;
		}
	return fail(error, -EINVAL, "unknown section [%.200s]. Write [Network] or [Central].",
		    title);
}

static int on_assignment(void *context, unsigned line, const char *name, char *value, Error *error)
{
	Suggestion suggestion = { .typed = name };
	Loader *loader = context;
	size_t key = 0;

	while (key < COUNT_OF(site_keys) && strcasecmp(name, site_keys[key].name) != 0)
		suggestion_offer(&suggestion, site_keys[key++].name);
	if (key == COUNT_OF(site_keys)) {
		AUTO_FREE char *hint = suggestion_sentence(&suggestion);
		return fail(error, -EINVAL, "unknown key \"%.64s\".%s", name, hint);
	}

	const char *section = site_keys[key].section;
	if (!loader->section || !text_equal(loader->section, section))
		return fail(error, -EINVAL, "%s= belongs in [%s].", site_keys[key].name, section);
	if (loader->set_on_line[key] > 0)
		return fail(error, -EINVAL, "%s= is already set on line %u. Keep one of the two.",
			    site_keys[key].name, loader->set_on_line[key]);
	if (value[0] == '\0')
		return fail(error, -EINVAL, "%s= has no value. Give one or remove the line.",
			    site_keys[key].name);

	if (site_keys[key].check && site_keys[key].check(value, error) < 0)
		return fail(error, -EINVAL, "%s=: %s", site_keys[key].name, error->text);

	loader->set_on_line[key] = line;
	free(*text_of(loader->site, key));
	*text_of(loader->site, key) = string_copy(value);
	return 0;
}

int site_load(const char *path, Site **site, Error *error)
{
	static const IniHandlers handlers = { on_section, on_assignment };
	AUTO(site_free) Site *loaded = NEW(Site, 1);

	for (size_t key = 0; key < COUNT_OF(site_keys); key++)
		*text_of(loaded, key) = string_copy(site_keys[key].default_text);

	int r = inifile_read(path ? path : SITE_PATH, &handlers, &(Loader){ .site = loaded },
			     error);
	if (r < 0 && (path || r != -ENOENT))
		return r;

	duration_parse(loaded->keep_records, &loaded->keep_records_usec, error);
	*site = TAKE(loaded);
	return 0;
}

void site_free(Site *site)
{
	for (size_t key = 0; site && key < COUNT_OF(site_keys); key++)
		free(*text_of(site, key));
	free(site);
}
