VERSION = 0.3.0

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
SBINDIR ?= $(PREFIX)/sbin
LIBEXECDIR ?= $(PREFIX)/libexec/cgquota
DATADIR ?= $(PREFIX)/share/cgquota
UNITDIR ?= $(PREFIX)/lib/systemd/system
SYSUSERSDIR ?= $(PREFIX)/lib/sysusers.d
# The bus reads no folder under /usr/local.
DBUSDIR ?= $(if $(filter /usr,$(PREFIX)),/usr/share,/etc)/dbus-1/system.d
# Where HTCondor's bin/ and sbin/ are.
CONDOR_PREFIX ?= /usr

BUILD ?= build
CLANG ?= clang
BPFTOOL ?= $(firstword $(wildcard /usr/sbin/bpftool) bpftool)
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
LDFLAGS ?= -Wl,-z,relro,-z,now

# Callbacks have the parameters that their library gives them, used or not.
WARNINGS = -Wall -Wextra -Wno-unused-parameter -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla \
	-Wcast-qual -Wwrite-strings -Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
SETTINGS = VERSION BINDIR SBINDIR LIBEXECDIR DATADIR CONDOR_PREFIX
OUR_FLAGS = -std=gnu11 -D_GNU_SOURCE -iquote . -isystem $(BUILD)/bpf $(WARNINGS) \
	$(foreach name,$(SETTINGS),-D$(name)='"$($(name))"')
BPF_FLAGS = -target bpf -mcpu=v3 -O2 -g -iquote . -idirafter /usr/include/$(shell cc -dumpmachine) \
	-Wall $(if $(WERROR),-Werror)
# Each program keeps only the libraries that it calls.
LDLIBS = -Wl,--as-needed -lsystemd -ljansson -linih -lsqlite3 -lmicrohttpd -lgnutls -lpq -lcgroup -lbpf \
	-lcsv -lz -lm

FOLDERS = $(filter-out build debian docs tests units,$(patsubst %/,%,$(wildcard */)))
BPF_SOURCE = bpf/jobs.bpf.c
SOURCES = $(filter-out $(BPF_SOURCE),$(wildcard $(FOLDERS:=/*.c) $(FOLDERS:=/*/*.c)))
# Everything but each program's main.c. A program takes from it only what it calls.
ARCHIVE = $(BUILD)/libcgquota.a
SKELETON = $(BUILD)/bpf/jobs.skel.h

DAEMONS = $(addprefix $(BUILD)/,cgquotad cgquota-central)
HELPERS = $(addprefix $(BUILD)/,cgquota-keeper cgquota-starter cgquota-startd-feed \
	cgquota-negotiator-feed cgquota-exporter cgquota-withdraw cgquota-doctor)
PROGRAMS = $(BUILD)/cgquota $(DAEMONS) $(HELPERS)
TEMPLATED = $(patsubst %.in,$(BUILD)/%,$(wildcard units/*.in))

all: $(PROGRAMS) $(TEMPLATED)

$(BUILD)/cgquota: $(BUILD)/cli/main.o
$(BUILD)/cgquota-central: $(BUILD)/central/main.o
$(BUILD)/cgquotad: $(BUILD)/agent/main.o
$(BUILD)/cgquota-keeper: $(BUILD)/keeper/main.o
$(BUILD)/cgquota-exporter: $(BUILD)/exporter/main.o
$(BUILD)/cgquota-withdraw: $(BUILD)/withdraw/main.o
$(BUILD)/cgquota-doctor: $(BUILD)/doctor/main.o
$(BUILD)/cgquota-starter: $(BUILD)/condor/starter/main.o
$(BUILD)/cgquota-startd-feed: $(BUILD)/condor/startd_feed/main.o
$(BUILD)/cgquota-negotiator-feed: $(BUILD)/condor/negotiator_feed/main.o

LINK = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(ARCHIVE) $(LDLIBS)

$(PROGRAMS): $(ARCHIVE)
	$(LINK)

# `q` keeps files that have the same name in two folders.
$(ARCHIVE): $(patsubst %.c,$(BUILD)/%.o,$(filter-out %/main.c,$(SOURCES)))
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) $(OUR_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/bpf/programs.o: $(SKELETON)
$(BUILD)/central/web/files.o: $(wildcard central/web/page/*)

$(SKELETON): $(BPF_SOURCE) bpf/shared.h $(BUILD)/flags
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -c -o $(@D)/debug.bpf.o $<
	$(BPFTOOL) gen object $(@D)/jobs.bpf.o $(@D)/debug.bpf.o
	$(BPFTOOL) gen skeleton $(@D)/jobs.bpf.o name jobs_bpf >$@

$(BUILD)/units/%: units/%.in $(BUILD)/flags
	@mkdir -p $(@D)
	sed $(foreach name,$(SETTINGS),-e 's|@$(name)@|$($(name))|g') $< >$@

# Paths are compiled in, so `make install PREFIX=...` after a plain `make` must build again.
$(BUILD)/flags: export FLAGS = $(CC) $(OUR_FLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)
$(BUILD)/flags: FORCE
	@mkdir -p $(@D)
	@echo "$$FLAGS" | cmp -s - $@ || echo "$$FLAGS" >$@

install: all
	install -D -t $(DESTDIR)$(BINDIR) $(BUILD)/cgquota
	install -D -t $(DESTDIR)$(SBINDIR) $(DAEMONS)
	install -D -t $(DESTDIR)$(LIBEXECDIR) $(HELPERS)
	install condor/starter/await-hold $(DESTDIR)$(LIBEXECDIR)/cgquota-await-hold
	install -D -m 644 -t $(DESTDIR)$(UNITDIR) $(filter %.service,$(TEMPLATED))
	install -D -m 644 -t $(DESTDIR)$(UNITDIR) $(wildcard units/*.socket units/*.service)
	install -D -m 644 -t $(DESTDIR)$(DATADIR) units/alerts-node.yml
	install -D -m 644 -t $(DESTDIR)$(DATADIR) $(BUILD)/units/99-cgquota.conf \
		units/99-cgquota-negotiator.conf units/alerts-central.yml
	install -D -m 644 -t $(DESTDIR)$(DBUSDIR) units/org.cgquota.Agent1.conf
	install -D -m 644 units/sysusers.conf $(DESTDIR)$(SYSUSERSDIR)/cgquota.conf
	install -d $(DESTDIR)/etc/cgquota/policy.conf.d
	for name in policy.conf site.conf; do \
		test -e $(DESTDIR)/etc/cgquota/$$name || install -m 644 units/$$name $(DESTDIR)/etc/cgquota; \
	done

include docs/targets.mk
include debian/targets.mk
include tests/targets.mk
include tests/fuzz/targets.mk
include tests/bench/programs.mk

clean:
	rm -rf $(BUILD)

.PHONY: all install clean FORCE
.DELETE_ON_ERROR:

-include $(wildcard $(patsubst %.c,$(BUILD)/%.d,$(SOURCES) tests/*/*.c tests/*/*/*.c))
