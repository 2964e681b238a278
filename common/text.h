/* Compares, copies, cleans and parses text, which often comes from untrusted users. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Room for a user, group, node or slot name and its terminator. */
#define NAME_SIZE 256

#define WHITESPACE " \t\r\n"

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline const char *plural_s(size_t count)
{
	return count == 1 ? "" : "s";
}

/* Returns what follows `prefix` in `text`, or NULL if `text` starts otherwise. */
const char *text_after(const char *text, const char *prefix);
const char *text_after_any_case(const char *text, const char *prefix);

/* Collects what is written to a stream, as one text in memory. */
typedef struct TextStream {
	FILE *file;
	char *text;
	size_t length;
} TextStream;

FILE *text_stream_open(TextStream *stream) __attribute__((returns_nonnull));

/* Returns the text, which the caller frees. `length` stays valid. */
char *text_stream_close(TextStream *stream) __attribute__((returns_nonnull));

/* Cuts trailing white space in place and returns the first other character. */
char *text_strip(char *text);

/* Replaces control characters and broken UTF-8 with '?', in place. The result cannot start a new
 * log line or control a terminal, and JSON and D-Bus accept it. */
void text_make_printable(char *text);

/* The columns that the text takes on a terminal. */
size_t text_width(const char *text);

/* How many bytes from the start of the text fit in `width` columns. */
size_t text_fit(const char *text, size_t width);

/* Copies into a buffer of `size` bytes, cut to fit and made printable. */
void text_copy(char *buffer, size_t size, const char *text);
#define TEXT_COPY(array, text) text_copy((array), sizeof(array), (text))

/* Reads a plain decimal such as 12, 0.75 or .5 and returns what follows it, or NULL. */
const char *text_read_decimal(const char *text, double *value);

/* Reads a text that is a whole number from `least` to `most` and nothing else. */
bool text_to_count(const char *text, uint64_t least, uint64_t most, uint64_t *value);

/* Finds the word that a misspelt one most likely meant. Offer each candidate, then read `best`,
 * which stays NULL if none is close. */
typedef struct Suggestion {
	const char *typed;
	const char *best;
	size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *candidate);

/* " Did you mean X?", or "" without a close candidate. The caller frees it. */
char *suggestion_sentence(const Suggestion *suggestion);
