#include "condor/cron_ads.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/record.h"
#include "common/text.h"
#include "condor/classad.h"
#include "condor/lookup.h"

/* The startd cuts a cron job's lines at 64 KiB. */
#define LINE_LENGTH_MAX 60000

/* HoldReasonSubCode, beside HoldReasonCode 21. Admins' release rules depend on these numbers. */
static const int subcodes[END_REASON_COUNT] = {
	[END_RUNTIME_LIMIT] = 7101,
	[END_CPU_LIMIT] = 7102,
	[END_KILLED] = 7103,
	[END_REFUSED] = 7104,
};

/* Only changes are sent. */
static void publish(CronAds *ads, const char *tag, const char *ad, bool tell_collector)
{
	if (!ads->published)
		ads->published = allocated(json_object());
	if (text_equal(json_text_at(ads->published, tag), ad))
		return;
	json_object_set_new(ads->published, tag, json_string(ad));
	printf("%s- %s update:%s\n", ad, tag, tell_collector ? "true" : "false");
}

void cron_ads_publish_node(CronAds *ads, bool agent_up, bool ready)
{
	AUTO_FREE char *ad = string_format("CgquotaAgentUp = %s\nCgquotaReady = %s\n",
					   agent_up ? "true" : "false", ready ? "true" : "false");

	publish(ads, "node", ad, true);
}

/* Rules that are too long are left to the agent, which holds a non-member's job. */
void cron_ads_publish_access(CronAds *ads, const json_t *rules)
{
	/* In a match, TARGET means nothing inside a record, so it is read out here. */
	AUTO_FREE char *lookup = lookup_membership(
		rules, &(JobTerms){ "CgquotaAskedGroup", "CgquotaAskingUser", "UidDomain" });
	AUTO_FREE char *ad =
		string_format("CgquotaAskedGroup = TARGET.AccountingGroup\n"
			      "CgquotaAskingUser = TARGET.User\n"
			      "CgquotaAccess = %s\n",
			      strlen(lookup) <= LINE_LENGTH_MAX ? lookup : "undefined");
	publish(ads, "access", ad, true);
}

static int subcode_of(const char *cause)
{
	for (EndReason reason = END_EXITED; reason < END_REASON_COUNT; reason++)
		if (text_equal(end_reason_names[reason], cause))
			return subcodes[reason];
	return 0;
}

/* In whole seconds from when cgquota-starter ran, which was a little before the admission. */
static char *run_time_limit(const SlotNews *news)
{
	if (news->runtime_limit_usec == USEC_INFINITY)
		return string_copy("undefined");

	uint64_t lag_usec = usec_sub(news->admitted_usec, news->job_start * USEC_PER_SEC);
	return string_format("%" PRIu64, (news->runtime_limit_usec + lag_usec) / USEC_PER_SEC + 1);
}

/* SlotName is a prefix, which is far cheaper for the startd than a SlotMergeConstraint. The ad also
 * reaches the slot's later jobs, so it says whose it is. The startd keeps it longer than this
 * program may live, so the tag is the slot's: an older ad under another could override it. */
void cron_ads_publish_slot(CronAds *ads, const SlotNews *news)
{
	AUTO_FREE char *slot = classad_quote(news->slot);
	AUTO_FREE char *job_id = classad_quote(news->job_id);
	AUTO_FREE char *group = classad_quote(news->group);
	AUTO_FREE char *reason = classad_quote(news->reason);
	AUTO_FREE char *limit = run_time_limit(news);
	AUTO_FREE char *tag =
		string_format("of_%.*s", (int)strcspn(news->slot, "@:, "), news->slot);
	AUTO_FREE char *ad = string_format("SlotName = %s\n"
					   "CgquotaJobId = %s\n"
					   "CgquotaJobStart = %" PRIu64 "\n"
					   "CgquotaGroup = %s\n"
					   "CgquotaRunTimeLimit = %s\n"
					   "CgquotaHoldSubCode = %d\n"
					   "CgquotaHoldReason = %s\n",
					   slot, job_id, news->job_start, group, limit,
					   subcode_of(news->hold_cause), reason);

	publish(ads, tag, ad, false);
}

/* One list for the whole node, as in "slot1_3/1798761600 slot1_7/1798761655". */
void cron_ads_publish_releases(CronAds *ads, const Release *releases, size_t count)
{
	AUTO_FREE char *list = NULL;
	size_t size;

	FILE *text = allocated(open_memstream(&list, &size));
	for (size_t i = 0; i < count && ftell(text) < LINE_LENGTH_MAX; i++)
		fprintf(text, "%.*s/%" PRIu64 " ", (int)strcspn(releases[i].slot, "@"),
			releases[i].slot, releases[i].claimed);
	fclose(text);

	AUTO_FREE char *quoted = classad_quote(list);
	AUTO_FREE char *ad = string_format("CgquotaReleases = %s\n", quoted);
	publish(ads, "releases", ad, false);
}
