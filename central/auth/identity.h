/* Loads central's own certificate and key. */
#pragma once

#include <gnutls/gnutls.h>

#include "protocol/site.h"

/* cgquota-central-key.socket serves the current key from the default folder on this socket. */
#define KEY_SOCKET "/run/cgquota-central-key.socket"

/* It has a reference count, because an open connection keeps the identity that it began with. */
typedef struct Identity {
	gnutls_certificate_credentials_t credentials;
	unsigned references;
} Identity;

int identity_load(const Site *site, Identity **identity, Error *error);

/* Use this after the files have changed. It refuses a certificate that is not valid now. */
int identity_load_renewed(const Site *site, Identity **identity, Error *error);

Identity *identity_ref(Identity *identity);
void identity_unref(Identity *identity);
DEFINE_AUTO(Identity, identity_unref);
