#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <sys/param.h>
#include <wchar.h>
#include <wctype.h>

#include "common/memory.h"

#define DIGITS "0123456789"
#define SUGGESTION_LENGTH_MAX 255

const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

const char *text_after_any_case(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncasecmp(text, prefix, length) == 0 ? text + length : NULL;
}

FILE *text_stream_open(TextStream *stream)
{
	stream->file = allocated(open_memstream(&stream->text, &stream->length));
	return stream->file;
}

char *text_stream_close(TextStream *stream)
{
	/* A memory stream fails only when memory runs out. */
	bool is_whole = !ferror(stream->file);

	return allocated(fclose(stream->file) == 0 && is_whole ? stream->text : NULL);
}

char *text_strip(char *text)
{
	size_t length = strlen(text);

	while (length > 0 && strchr(WHITESPACE, text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, WHITESPACE);
}

static locale_t utf8_locale;

static void open_utf8_locale(void)
{
	utf8_locale = allocated(newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL));
}

typedef struct Character {
	size_t length; /* in bytes */
	size_t width;  /* on a terminal */
	bool printable;
} Character;

/* Unicode's embeddings, overrides and isolates would reorder the text that follows a name. */
static bool sets_direction(wchar_t character)
{
	return (character >= 0x202a && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

/* A character that is not printable counts as one byte. */
static Character decode_character(const char *text)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	wchar_t character;

	pthread_once(&once, open_utf8_locale);
	locale_t previous = uselocale(utf8_locale);
	size_t length = mbrtowc(&character, text, strnlen(text, 4), &(mbstate_t){ 0 });
	bool printable = length <= 4 && iswprint((wint_t)character) && !sets_direction(character);
	int width = printable ? wcwidth(character) : 1;
	uselocale(previous);
	return (Character){ printable ? length : 1, (size_t)MAX(width, 0), printable };
}

static inline bool is_plain(char byte)
{
	return byte >= ' ' && byte <= '~';
}

static inline Character first_character(const char *text)
{
	return isascii(*text) ? (Character){ 1, 1, is_plain(*text) } : decode_character(text);
}

void text_make_printable(char *text)
{
	while (is_plain(*text))
		text++;

	while (*text) {
		Character character = first_character(text);
		if (!character.printable)
			*text = '?';
		text += character.length;
	}
}

size_t text_width(const char *text)
{
	size_t width = 0;

	while (*text) {
		Character character = first_character(text);
		width += character.width;
		text += character.length;
	}
	return width;
}

size_t text_fit(const char *text, size_t width)
{
	size_t length = 0;

	while (text[length]) {
		Character character = first_character(text + length);
		if (character.width > width)
			break;
		width -= character.width;
		length += character.length;
	}
	return length;
}

void text_copy(char *buffer, size_t size, const char *text)
{
	size_t length = strnlen(text, size - 1);

	memmove(buffer, text, length);
	buffer[length] = '\0';
	text_make_printable(buffer);
}

const char *text_read_decimal(const char *text, double *value)
{
	char *end;

	/* strtod alone would also take signs, exponents, hexadecimal, "inf" and "nan". */
	size_t length = strspn(text, DIGITS ".");
	*value = strtod(text, &end);
	return length > 0 && length < 32 && end == text + length ? end : NULL;
}

bool text_to_count(const char *text, uint64_t least, uint64_t most, uint64_t *value)
{
	if (text[0] == '\0' || text[strspn(text, DIGITS)] != '\0')
		return false;

	errno = 0;
	*value = strtoull(text, NULL, 10);
	return errno == 0 && *value >= least && *value <= most;
}

/* Levenshtein distance without regard to letter case, one row at a time. */
static size_t edit_distance(const char *from, const char *to, size_t to_length)
{
	size_t row[SUGGESTION_LENGTH_MAX + 1];

	for (size_t j = 0; j <= to_length; j++)
		row[j] = j;

	for (; *from; from++) {
		size_t diagonal = row[0]++;
		for (size_t j = 1; j <= to_length; j++) {
			bool same = strncasecmp(from, &to[j - 1], 1) == 0;
			size_t substituted = diagonal + (same ? 0 : 1);
			diagonal = row[j];
			row[j] = MIN(substituted, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[to_length];
}

void suggestion_offer(Suggestion *suggestion, const char *candidate)
{
	size_t typed_length = strnlen(suggestion->typed, SUGGESTION_LENGTH_MAX + 1);
	size_t length = strlen(candidate);
	size_t longer = MAX(typed_length, length);
	size_t allowed = suggestion->best ? suggestion->distance : MIN(longer / 2, 4) + 1;

	if (longer > SUGGESTION_LENGTH_MAX || longer - MIN(typed_length, length) >= allowed)
		return;

	size_t distance = edit_distance(suggestion->typed, candidate, length);
	if (distance < allowed) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}

char *suggestion_sentence(const Suggestion *suggestion)
{
	return suggestion->best ? string_format(" Did you mean %s?", suggestion->best)
				: string_copy("");
}
