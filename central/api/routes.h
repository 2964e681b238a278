/* The HTTP API. docs/interfaces.md describes each request. */
#pragma once

#include "central/handler/call.h"

/* A route for readers is a GET. Any other is a POST of a JSON object, and may write. */
typedef struct Route {
	const char *path;
	Right right;
	Handler *handler;
} Route;

/* NULL if there is none. */
const Route *route_find(const char *path);

static inline bool route_writes(const Route *route)
{
	return route->right != RIGHT_READ;
}

/* The body of a POST, as the arguments of a call. */
int route_parse_body(const char *text, size_t length, json_t **arguments, Error *error);
