/* Central's own certificate and key. */
#pragma once

#include <gnutls/gnutls.h>

#include "protocol/site.h"

/* cgquota-central-key.socket hands out the present key of the usual folder here. */
#define KEY_SOCKET "/run/cgquota-central-key.socket"

/* It is counted, since an open connection keeps the one that it began with. */
typedef struct Identity {
	gnutls_certificate_credentials_t credentials;
	unsigned references;
} Identity;

int identity_load(const Site *site, Identity **identity, Error *error);

/* For the files after a change. It refuses a certificate that is not valid at this time. */
int identity_load_renewed(const Site *site, Identity **identity, Error *error);

Identity *identity_ref(Identity *identity);
void identity_unref(Identity *identity);
DEFINE_AUTO(Identity, identity_unref);
