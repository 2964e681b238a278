/* Stores the negotiator feed's orders to release claims, until their nodes fetch them. */
#pragma once

#include "central/sql/sql.h"
#include "protocol/wire.h"

/* The machine of a slot, which is what follows the last @ in the slot's name. */
const char *releases_host_of(const char *slot);

void releases_add(Sql *sql, const Release *release);
void releases_remove_all(Sql *sql);

/* Appends the orders for one machine to a JSON array, unless the feed's lease has ended. */
void releases_find(Sql *sql, const char *host, uint64_t now_usec, json_t *array);
