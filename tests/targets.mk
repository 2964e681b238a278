# The targets for people who work on cgquota. check, test, bench, demo and lint install what they lack.

UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*/test_*.c))
TEST_HELPERS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/system/*.c tests/bench/node/*.c))
SANITIZE = -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
JOBS = -j$(shell nproc)

$(UNIT_TESTS): %: %.o $(BUILD)/tests/unit/support.o $(ARCHIVE)
	$(LINK) -lcmocka

$(filter $(BUILD)/tests/unit/central/%,$(UNIT_TESTS)): $(BUILD)/tests/unit/central/support.o

$(TEST_HELPERS): %: %.o $(ARCHIVE)
	$(LINK)

# Without the sanitizers, since it is also loaded into programs that lack them.
$(BUILD)/tests/central/date.so: tests/central/date.c
	@mkdir -p $(@D)
	$(CC) $(OUR_FLAGS) -O2 -shared -fPIC -o $@ $<

test-programs: $(UNIT_TESTS) $(TEST_HELPERS) $(BUILD)/tests/central/date.so

install-tests: test-programs
	install -D -t $(DESTDIR)$(BINDIR) $(TEST_HELPERS)
	for test in $(UNIT_TESTS:$(BUILD)/tests/unit/%=%); do \
		install -D $(BUILD)/tests/unit/$$test $(DESTDIR)$(LIBEXECDIR)/tests/$$test; \
	done

sanitized:
	@tests/packages/install build central web
	@$(MAKE) -s $(JOBS) BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' all test-programs

check: sanitized
	@tests/run $(BUILD) check

test: sanitized
	@tests/packages/install rig fuzz deb lintian
	@$(MAKE) -s $(JOBS) fuzzers
	@tests/run $(BUILD)

bench:
	@tests/packages/install build rig central
	@$(MAKE) -s $(JOBS) all bench-programs
	@tests/bench/run $(BUILD) $(BENCH)

demo:
	@tests/guest/run --condor tests/guest/demo

SHELL_FILES = $(shell grep -rlE '^(\#!.*sh$$|\# shellcheck shell=)' .ci tests condor units debian)
C_FILES = $(wildcard $(foreach top,$(FOLDERS) tests,$(top)/*.[ch] $(top)/*/*.[ch] $(top)/*/*/*.[ch]))
TIDY_TARGETS = $(addprefix tidy/,$(filter-out $(BPF_SOURCE),$(filter %.c,$(C_FILES))))

lint:
	@tests/packages/install build lint
	@clang-format --dry-run --Werror $(C_FILES)
	@shellcheck --external-sources $(SHELL_FILES)
	@tests/lint/includes $(filter-out tests/%,$(C_FILES))
	@tests/lint/cycles $(C_FILES)
	$(MAKE) -s $(JOBS) BUILD=$(BUILD)/strict WERROR=1 all test-programs bench-programs
	$(MAKE) -s $(JOBS) BUILD=$(BUILD)/strict WERROR=1 --keep-going --output-sync tidy

tidy: $(TIDY_TARGETS)
	clang-tidy --quiet $(BPF_SOURCE) -- $(BPF_FLAGS) -fno-caret-diagnostics

$(TIDY_TARGETS): tidy/%: $(SKELETON)
	clang-tidy --quiet $* -- $(OUR_FLAGS) -fno-caret-diagnostics

format:
	clang-format -i $(C_FILES)

.PHONY: test-programs install-tests sanitized check test bench demo lint tidy $(TIDY_TARGETS) format
