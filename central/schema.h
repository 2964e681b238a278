/* Central's tables, the same in SQLite and in PostgreSQL. */
#pragma once

#include "common/database.h"

extern const Schema central_schema;
