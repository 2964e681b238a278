/* A hash map from texts to values of one type. It keeps its entries in the order of insertion. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/cleanup.h"

/* A zeroed Map is empty. */
typedef struct Map {
	struct MapEntry *first;
} Map;

/* Returns the value under `key`, or NULL. A value stays where it is until it is removed. */
void *map_find(const Map *map, const char *key);

/* Returns the value under `key`, and first adds a zeroed value if there is none. */
void *map_ensure(Map *map, const char *key, size_t value_size) __attribute__((returns_nonnull));
#define MAP_ENSURE(map, key, Type) ((Type *)map_ensure((map), (key), sizeof(Type)))

/* For a map that serves as a set. Returns false if the key was already there. */
bool map_add_key(Map *map, const char *key);

/* Each of these takes a value that the map has returned. */
const char *map_key_of(const void *value);
void map_remove(Map *map, void *value);
void *map_next(const void *value);

void *map_first(const Map *map);
size_t map_count(const Map *map);
void map_clear(Map *map);

#define AUTO_MAP __attribute__((cleanup(map_clear)))

/* Declares `Type *value`, and points it at each value in turn. The body may remove that value. */
#define MAP_FOREACH(map, Type, value)                                                              \
	for (Type *value = map_first(map), *value##_next;                                          \
	     value && (value##_next = map_next(value), true); value = value##_next)
