/* What the fuzzers share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "policy/policy.h"

/* libFuzzer's interface, for which it has no header in C. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* A property. libFuzzer keeps the input that breaks it. */
#define REQUIRE(condition) ((condition) ? (void)0 : property_failed(__FILE__, __LINE__, #condition))
void property_failed(const char *file, int line, const char *condition) __attribute__((noreturn));

/* The input up to its first zero byte. The caller frees it. */
char *input_text(const uint8_t *data, size_t size);

/* The path of a file in memory that holds the bytes until the next call. */
const char *input_file(const void *data, size_t size);

/* Valid UTF-8 without control characters or line separators, judged without common/text.c. */
bool is_plain_text(const char *text);

/* Passes on the result of a call. A failure must come with one line of plain text. */
int explained(int result, const Error *error);

/* A small tree with each kind of quota and limit. */
Policy *example_policy(void);
