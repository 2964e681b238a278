/* Whether a site's expressions let cgquota's holds through. */
#pragma once

#include "common/json.h"
#include "doctor/checkup.h"

/* `changed` has the names of the knobs that the site has set. */
void check_startd_expressions(Checkup *checkup, const json_t *changed);
void check_release_rules(Checkup *checkup);
