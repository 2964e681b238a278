/* The key of the table `releases`, which holds the feed's orders until their nodes fetch them. */
#pragma once

#include <string.h>

/* The machine of a slot, which is what follows the last @ in the slot's name. */
static inline const char *releases_host_of(const char *slot)
{
	const char *at = strrchr(slot, '@');

	return at ? at + 1 : slot;
}
