/* The pool's groups and users, ranked from the stored charges. */
#pragma once

#include "central/store.h"
#include "policy/policy.h"

int standings_view(Store *store, const Policy *policy, Moment moment, json_t **view, Error *error);
