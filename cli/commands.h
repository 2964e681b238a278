/* The subcommands of cgquota. Each returns its exit status. */
#pragma once

#include "common/error.h"
#include "os/options.h"
#include "policy/policy.h"

/* `usage` comes with the name and the summary. The command adds the rest. */
typedef int CommandMain(Usage *usage, int argc, char **argv);

CommandMain backup_main, check_main, doctor_main, explain_main, export_main, export_apel_main,
	export_htcondor_main, nodes_main, import_main, quota_main, extend_main, flush_main,
	jobs_main, kill_main, pause_main, prio_main, reload_main, resume_main, run_main,
	simulate_main, status_main, strays_main, time_left_main, top_main, usage_main;

/* Prints the error if `result` is negative, and returns the exit status for it. */
int conclude(int result, const Error *error);

/* The value of --cores, or 0 for NULL. */
double parse_pool_size(const Usage *usage, const char *text);

/* Loads the policy for a pool of --cores, or else of PoolCores=. Without either the size is 0. */
int load_pool(const Usage *usage, const char *path, const char *cores, Policy **policy,
	      double *pool_cores, Error *error);

#define POLICY_OPTION(variable)                                                                    \
	{                                                                                          \
		"policy", "FILE", "read this policy (" POLICY_PATH ")", .text = (variable)         \
	}
#define JSON_OPTION(variable)                                                                      \
	{                                                                                          \
		"json", NULL, "print JSON", .flag = (variable)                                     \
	}
#define CSV_OPTION(variable)                                                                       \
	{                                                                                          \
		"csv", NULL, "print CSV", .flag = (variable)                                       \
	}
