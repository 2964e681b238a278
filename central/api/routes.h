/* The table of the API's paths and handlers. docs/interfaces.md describes each request. */
#pragma once

#include "central/handler/call.h"

/* A route with RIGHT_READ is a GET. Every other route is a POST of a JSON object, and may write. */
typedef struct Route {
	const char *path;
	Right right;
	Handler *handler; /* NULL for reports, which go through central/ingest/queue.h */
} Route;

/* Returns NULL for an unknown path. */
const Route *route_find(const char *path);

static inline bool route_writes(const Route *route)
{
	return route->right != RIGHT_READ;
}
