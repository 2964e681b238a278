# The programs that the benchmarks need.

BENCH_PROGRAMS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))

$(BENCH_PROGRAMS): %: %.o $(ARCHIVE)
	$(LINK)

bench-programs: $(BENCH_PROGRAMS)

.PHONY: bench-programs
