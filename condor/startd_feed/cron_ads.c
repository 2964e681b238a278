#include "condor/startd_feed/cron_ads.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/text.h"
#include "condor/classad.h"
#include "condor/lookup.h"
#include "protocol/record.h"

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
	char **last = MAP_ENSURE(&ads->published, tag, char *);

	if (*last && text_equal(*last, ad))
		return;
	free(*last);
	*last = string_copy(ad);
	printf("%s- %s update:%s\n", ad, tag, tell_collector ? "true" : "false");
}

void cron_ads_publish_node(CronAds *ads, bool agent_up, bool ready)
{
	AUTO_FREE char *ad =
		string_format("CgquotaFeedRun = %" PRIu64 "\n"
			      "CgquotaAgentUp = %s\n"
			      "CgquotaReady = %s\n",
			      ads->run, agent_up ? "true" : "false", ready ? "true" : "false");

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

/* The startd compares every slot with every ad that it has, at each poll and for each new ad. So a
 * slot gets an ad only for a hold. SlotName is a prefix, which is far cheaper for the startd than a
 * SlotMergeConstraint. The startd may keep an ad for longer than this program lives. So the tag
 * names the slot, and a new ad always replaces the old one. */
static void publish_for_slot(CronAds *ads, const char *slot, const char *attributes)
{
	AUTO_FREE char *name = classad_quote(slot);
	AUTO_FREE char *tag = string_format("of_%.*s", (int)strcspn(slot, "@:, "), slot);
	AUTO_FREE char *ad = string_format("SlotName = %s\n%s", name, attributes);

	publish(ads, tag, ad, false);
}

/* The drop-in applies a hold if CgquotaJobStart is not before the JobStart of the slot's job. A
 * date can step, so the value is JobStart itself. The hold then applies to the job with that id
 * until it is withdrawn. It also ends when this program restarts, since the new run could not
 * withdraw it. */
void cron_ads_publish_hold(CronAds *ads, const Record *job)
{
	AUTO_FREE char *job_id = classad_quote(job->scheduler_job);
	AUTO_FREE char *reason = classad_quote(job->reason);
	AUTO_FREE char *attributes = string_format(
		"CgquotaJobId = %s\n"
		"CgquotaJobStart = MY.CgquotaFeedRun == %" PRIu64 " ? MY.JobStart : undefined\n"
		"CgquotaHoldSubCode = %d\n"
		"CgquotaHoldReason = %s\n",
		job_id, ads->run, subcodes[job->end_reason], reason);

	*MAP_ENSURE(&ads->held, job->slot, bool) = true;
	publish_for_slot(ads, job->slot, attributes);
}

/* The startd never takes an attribute out of a slot's ad. */
void cron_ads_withdraw_other_holds(CronAds *ads)
{
	MAP_FOREACH (&ads->held, bool, republished) {
		if (*republished) {
			*republished = false;
			continue;
		}
		publish_for_slot(ads, map_key_of(republished),
				 "CgquotaJobId = undefined\n"
				 "CgquotaJobStart = undefined\n"
				 "CgquotaHoldSubCode = undefined\n"
				 "CgquotaHoldReason = undefined\n");
		map_remove(&ads->held, republished);
	}
}

/* There is one list for the whole node, as in "slot1_3/1798761600 slot1_7/1798761655". */
void cron_ads_publish_releases(CronAds *ads, const Release *releases, size_t count)
{
	TextStream stream;
	FILE *text = text_stream_open(&stream);

	for (size_t i = 0; i < count && ftell(text) < LINE_LENGTH_MAX; i++)
		fprintf(text, "%.*s/%" PRIu64 " ", (int)strcspn(releases[i].slot, "@"),
			releases[i].slot, releases[i].claimed);

	AUTO_FREE char *list = text_stream_close(&stream);
	AUTO_FREE char *quoted = classad_quote(list);
	AUTO_FREE char *ad = string_format("CgquotaReleases = %s\n", quoted);
	publish(ads, "releases", ad, false);
}
