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
	if (!ads->published)
		ads->published = allocated(json_object());
	if (text_equal(json_text_at(ads->published, tag), ad))
		return;
	json_object_set_new(ads->published, tag, json_string(ad));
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
 * SlotMergeConstraint. The startd keeps the ad longer than this program may live, so the tag is the
 * slot's: an older ad under another could override it. */
static void publish_for_slot(CronAds *ads, const char *slot, const char *attributes)
{
	AUTO_FREE char *name = classad_quote(slot);
	AUTO_FREE char *tag = string_format("of_%.*s", (int)strcspn(slot, "@:, "), slot);
	AUTO_FREE char *ad = string_format("SlotName = %s\n%s", name, attributes);

	publish(ads, tag, ad, false);
}

/* The drop-in takes a hold for the slot's job if CgquotaJobStart is not before its JobStart. A date
 * would not do here, as it can step. So the hold is for the job of that id until it is withdrawn,
 * or until another run of this program begins, which could not know to withdraw it. */
void cron_ads_publish_hold(CronAds *ads, const Hold *hold)
{
	AUTO_FREE char *job_id = classad_quote(hold->job_id);
	AUTO_FREE char *reason = classad_quote(hold->reason);
	AUTO_FREE char *attributes = string_format("CgquotaJobId = %s\n"
						   "CgquotaJobStart = MY.CgquotaFeedRun == %" PRIu64
						   " ? MY.JobStart : undefined\n"
						   "CgquotaHoldSubCode = %d\n"
						   "CgquotaHoldReason = %s\n",
						   job_id, ads->run, subcodes[hold->cause], reason);

	if (!ads->held)
		ads->held = allocated(json_object());
	json_object_set_new(ads->held, hold->slot, json_true());
	publish_for_slot(ads, hold->slot, attributes);
}

/* The startd never takes an attribute out of a slot's ad. */
void cron_ads_withdraw_other_holds(CronAds *ads)
{
	const json_t *again;
	const char *slot;
	void *next;

	json_object_foreach_safe (ads->held, next, slot, again) {
		if (json_is_true(again)) {
			json_object_set_new(ads->held, slot, json_false());
			continue;
		}
		publish_for_slot(ads, slot,
				 "CgquotaJobId = undefined\n"
				 "CgquotaJobStart = undefined\n"
				 "CgquotaHoldSubCode = undefined\n"
				 "CgquotaHoldReason = undefined\n");
		json_object_del(ads->held, slot);
	}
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
