#include "condor/negotiator_feed/rank_map.h"

#include <ctype.h>
#include <sys/stat.h>

#include "common/text.h"
#include "os/file.h"

/* Keys are matched by case, so the expression looks them up in lower case. */
static void write_rank(FILE *map, const char *name, const char *suffix, size_t rank)
{
	fputs("* ", map);
	for (; *name; name++)
		fputc(tolower((unsigned char)*name), map);
	fprintf(map, "%s %zu\n", suffix, rank);
}

int rank_map_write(const char *path, const Policy *policy, const size_t *places, time_t valid_until,
		   Error *error)
{
	struct stat old = { 0 };
	TextStream stream;

	FILE *map = text_stream_open(&stream);
	fprintf(map, "* :valid-until %jd\n", (intmax_t)valid_until);
	for (size_t i = 0; i < policy->group_count; i++) {
		write_rank(map, policy->groups[i]->name, "", places[i]);
		if (i > 0)
			write_rank(map, policy->groups[i]->name, "." NICE_NAME,
				   policy->group_count + places[i]);
	}
	AUTO_FREE char *text = text_stream_close(&stream);

	/* The negotiator reads the file again only if its time has changed, in whole seconds. */
	time_t now = time(NULL);
	stat(path, &old);
	return file_replace(path, text, old.st_mtime >= now ? old.st_mtime + 1 : now, error);
}
