# The fuzzers. Each tests/fuzz/fuzz_NAME.c has its seeds in seeds/NAME and its words in NAME.dict.

FUZZ_SECONDS ?= 600
FUZZ_NAMES ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_BUILD = $(BUILD)/fuzz
# The depth of the stack depends on where it starts, and would keep a seeded run from repeating.
FUZZ_FLAGS = $(SANITIZE) -fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth
FUZZERS = $(FUZZ_NAMES:%=$(BUILD)/tests/fuzz/fuzz_%)

$(FUZZERS): %: %.o $(BUILD)/tests/fuzz/support.o $(ARCHIVE)
	$(LINK) -fsanitize=fuzzer

link-fuzzers: $(FUZZERS)

fuzzers:
	@tests/packages/install build fuzz
	@$(MAKE) -s BUILD=$(FUZZ_BUILD) CC=$(CLANG) CFLAGS='$(FUZZ_FLAGS)' link-fuzzers

fuzz: fuzzers
	@for name in $(FUZZ_NAMES); do \
		tests/fuzz/run $(FUZZ_BUILD)/tests/fuzz $$name $(FUZZ_BUILD)/corpus/$$name \
			-max_total_time=$(FUZZ_SECONDS) || exit; \
	done

.PHONY: link-fuzzers fuzzers fuzz
