#include "common/map.h"

#include <stdint.h>
#include <string.h>

#include "common/hash.h"
#include "common/memory.h"

#define uthash_fatal(message) allocated(NULL)
#include <uthash.h>

/* The key's text follows the value, in the same allocation. */
typedef struct MapEntry {
	UT_hash_handle hh;
	max_align_t value[];
} MapEntry;

/* Users choose some keys, and must not be able to work out beforehand which keys collide. The seed
 * is an address that the kernel picks at random for each process. */
static unsigned hash_key(const char *key)
{
	uint64_t hash = hash_text(HASH_START ^ (uintptr_t)&hash_key, key);

	return (unsigned)(hash ^ hash >> 32);
}

static const MapEntry *entry_of(const void *value)
{
	return (const MapEntry *)((const char *)value - offsetof(MapEntry, value));
}

static void *value_of(MapEntry *entry)
{
	return entry ? entry->value : NULL;
}

void *map_find(const Map *map, const char *key)
{
	unsigned length = (unsigned)strlen(key), hash = hash_key(key);
	MapEntry *entry;

	HASH_FIND_BYHASHVALUE(hh, map->first, key, length, hash, entry);
	return value_of(entry);
}

void *map_ensure(Map *map, const char *key, size_t value_size)
{
	unsigned length = (unsigned)strlen(key), hash = hash_key(key);
	MapEntry *entry;

	HASH_FIND_BYHASHVALUE(hh, map->first, key, length, hash, entry);
	if (!entry) {
		entry = allocated(calloc(1, sizeof(*entry) + value_size + length + 1));
		const char *copy = memcpy((char *)entry->value + value_size, key, length + 1);

		HASH_ADD_KEYPTR_BYHASHVALUE(hh, map->first, copy, length, hash, entry);
	}
	return entry->value;
}

bool map_add_key(Map *map, const char *key)
{
	size_t count = map_count(map);

	map_ensure(map, key, 0);
	return map_count(map) > count;
}

const char *map_key_of(const void *value)
{
	return entry_of(value)->hh.key;
}

void map_remove(Map *map, void *value)
{
	MapEntry *entry = (MapEntry *)((char *)value - offsetof(MapEntry, value));

	HASH_DELETE(hh, map->first, entry);
	free(entry);
}

void *map_next(const void *value)
{
	return value_of(entry_of(value)->hh.next);
}

void *map_first(const Map *map)
{
	return value_of(map->first);
}

size_t map_count(const Map *map)
{
	return HASH_COUNT(map->first);
}

void map_clear(Map *map)
{
	MapEntry *entry = map->first;

	HASH_CLEAR(hh, map->first);
	while (entry) {
		MapEntry *next = entry->hh.next;

		free(entry);
		entry = next;
	}
}
