/* Reads site.conf, which says where central is and how it runs. docs/central.md lists the keys. */
#pragma once

#include <stdint.h>

#include "common/cleanup.h"
#include "common/error.h"

#define SITE_PATH "/etc/cgquota/site.conf"
#define CERTIFICATES_PATH "/etc/cgquota/tls"
#define DATABASE_PATH "/var/lib/cgquota-central/central.db"
#define WEB_ADDRESS "127.0.0.1:7480"
#define WEB_OFF "no"

/* The files in the folder of certificates. The authority may be a folder itself. */
#define CERTIFICATE_FILE "certificate.pem"
#define KEY_FILE "key.pem"
#define AUTHORITY_FILE "authority"

/* What may separate the items of a list. */
#define LIST_SEPARATORS " \t,"

#define SITE_OPTION(variable)                                                                      \
	{                                                                                          \
		"config", "FILE", "the site's settings (" SITE_PATH ")", .text = (variable)        \
	}

/* A text that is not set is empty. */
typedef struct Site {
	char *central; /* a list of socket paths and https:// addresses */
	char *certificates;

	char *listen;
	char *database;
	char *nodes; /* these three are lists of patterns for the names in certificates */
	char *readers;
	char *admins;
	char *web; /* an address, or WEB_OFF */
	char *web_hosts;
	char *keep_records;
	uint64_t keep_records_usec;
} Site;

/* A NULL `path` stands for SITE_PATH, which need not exist. */
int site_load(const char *path, Site **site, Error *error);
void site_free(Site *site);
DEFINE_AUTO(Site, site_free);

/* Checks that the text is a valid value for Central=. */
int site_check_addresses(const char *list, Error *error);
