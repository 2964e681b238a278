-- A dump of the database that cgquota 0.1.0 made of six jobs, one of them expired.
CREATE TABLE public.cgquota_format (
    version integer
);
CREATE TABLE public.charges (
    "group" text NOT NULL COLLATE pg_catalog."C",
    "user" text NOT NULL COLLATE pg_catalog."C",
    core_seconds double precision NOT NULL,
    as_of_usec bigint NOT NULL
);
CREATE TABLE public.days (
    kind text NOT NULL COLLATE pg_catalog."C",
    day bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    begun double precision NOT NULL,
    carried double precision NOT NULL,
    cpu_seconds double precision NOT NULL,
    allocated_core_seconds double precision NOT NULL,
    charged_core_seconds double precision NOT NULL
);
CREATE TABLE public.expired (
    node text NOT NULL COLLATE pg_catalog."C",
    boot text NOT NULL COLLATE pg_catalog."C",
    attempt bigint NOT NULL,
    ended_usec bigint NOT NULL
);
CREATE TABLE public.factors (
    "user" text NOT NULL COLLATE pg_catalog."C",
    factor double precision NOT NULL
);
CREATE TABLE public.feed (
    holder text NOT NULL COLLATE pg_catalog."C",
    trouble text NOT NULL COLLATE pg_catalog."C",
    seen_usec bigint NOT NULL,
    until_usec bigint NOT NULL
);
CREATE TABLE public.nodes (
    name text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL COLLATE pg_catalog."C",
    policy text NOT NULL COLLATE pg_catalog."C",
    trouble text NOT NULL COLLATE pg_catalog."C",
    cores bigint NOT NULL,
    jobs bigint NOT NULL,
    set_aside bigint NOT NULL,
    seen_usec bigint NOT NULL,
    stray_seconds bigint NOT NULL
);
CREATE TABLE public.records (
    node text NOT NULL COLLATE pg_catalog."C",
    boot text NOT NULL COLLATE pg_catalog."C",
    attempt bigint NOT NULL,
    id bigint NOT NULL,
    "user" text NOT NULL COLLATE pg_catalog."C",
    "group" text NOT NULL COLLATE pg_catalog."C",
    requested_group text NOT NULL COLLATE pg_catalog."C",
    slot text NOT NULL COLLATE pg_catalog."C",
    scheduler_job text NOT NULL COLLATE pg_catalog."C",
    nice bigint NOT NULL,
    cpus bigint NOT NULL,
    charge_factor double precision NOT NULL,
    max_runtime_usec bigint,
    state text NOT NULL COLLATE pg_catalog."C",
    end_reason text,
    observed text,
    reason text NOT NULL COLLATE pg_catalog."C",
    node_cores bigint NOT NULL,
    admitted_usec bigint NOT NULL,
    started_usec bigint NOT NULL,
    wall_usec bigint NOT NULL,
    suspended_usec bigint NOT NULL,
    cpu_usec bigint NOT NULL,
    user_usec bigint NOT NULL,
    system_usec bigint NOT NULL,
    throttled_usec bigint NOT NULL,
    peak_memory_bytes bigint NOT NULL,
    read_bytes bigint NOT NULL,
    written_bytes bigint NOT NULL,
    received_bytes bigint NOT NULL,
    sent_bytes bigint NOT NULL,
    processes bigint NOT NULL,
    ended_usec bigint NOT NULL,
    charged_core_seconds double precision NOT NULL
);
CREATE TABLE public.releases (
    host text NOT NULL COLLATE pg_catalog."C",
    slot text NOT NULL COLLATE pg_catalog."C",
    claimed bigint NOT NULL
);
CREATE TABLE public.set_aside (
    received_usec bigint NOT NULL,
    place bigint NOT NULL,
    sender text NOT NULL COLLATE pg_catalog."C",
    cause text NOT NULL COLLATE pg_catalog."C",
    record text NOT NULL COLLATE pg_catalog."C"
);
INSERT INTO public.cgquota_format VALUES (1);
INSERT INTO public.charges VALUES ('Atlas.Prod', 'alice', 28799.999999999967, 1798899025200198);
INSERT INTO public.charges VALUES ('Atlas.Prod', 'bob', 14400, 1798899025314722);
INSERT INTO public.days VALUES ('group', 18262, 'Atlas.Prod', 1, 0, 3600, 7200, 7200);
INSERT INTO public.days VALUES ('node', 18262, 'n1', 1, 0, 3600, 7200, 7200);
INSERT INTO public.days VALUES ('user', 18262, 'alice', 1, 0, 3600, 7200, 7200);
INSERT INTO public.days VALUES ('node', 20601, 'n1', 1, 0, 3600, 7200, 7200);
INSERT INTO public.days VALUES ('user', 20601, 'alice', 1, 0, 3600, 7200, 7200);
INSERT INTO public.days VALUES ('group', 20601, 'Atlas.Prod', 2, 0, 7200, 14400, 14400);
INSERT INTO public.days VALUES ('node', 20601, 'n2', 1, 0, 3600, 7200, 7200);
INSERT INTO public.days VALUES ('user', 20601, 'bob', 1, 0, 3600, 7200, 7200);
INSERT INTO public.expired VALUES ('n1', 'b', 1, 1577883600000000);
INSERT INTO public.factors VALUES ('bob', 0.5);
INSERT INTO public.nodes VALUES ('n1', '0.1.0', '', '', 8192, 2, 0, 1798899025200198, 0);
INSERT INTO public.records VALUES ('n1', 'b', 2, 2, 'alice', 'Atlas.Prod', '', '', '', 0, 2, 1, NULL, 'finished', 'exited', NULL, '', 8192, 0, 1780000000000000, 3600000000, 0, 3600000000, 3600000000, 0, 0, 1048576, 0, 0, 0, 0, 1, 1780003600000000, 7200);
INSERT INTO public.records VALUES ('n1', 'b', 3, 3, 'alice', 'Atlas.Prod', '', '', '', 0, 2, 1, NULL, 'running', NULL, NULL, '', 8192, 0, 1780000000000000, 3600000000, 0, 3600000000, 3600000000, 0, 0, 1048576, 0, 0, 0, 0, 1, 1780003600000000, 7200);
INSERT INTO public.records VALUES ('n1', 'b', 4, 4, 'alice', 'Atlas.Prod', '', '', '', 0, 2, 1, NULL, 'running', NULL, NULL, '', 8192, 0, 1780000000000000, 3600000000, 0, 3600000000, 3600000000, 0, 0, 1048576, 0, 0, 0, 0, 1, 1780003600000000, 7200);
INSERT INTO public.records VALUES ('n2', 'b', 1, 1, 'bob', 'Atlas.Prod', '', '', '', 0, 2, 1, NULL, 'suspended', NULL, NULL, '', 8192, 0, 1780000000000000, 3600000000, 0, 3600000000, 3600000000, 0, 0, 1048576, 0, 0, 0, 0, 1, 1780003600000000, 7200);
INSERT INTO public.records VALUES ('n2', 'b', 2, 2, 'bob', 'Atlas.Prod', '', '', '', 0, 2, 1, NULL, 'finished', 'lost', NULL, '', 8192, 0, 1780000000000000, 3600000000, 0, 3600000000, 3600000000, 0, 0, 1048576, 0, 0, 0, 0, 1, 1780003600000000, 7200);
ALTER TABLE ONLY public.charges
    ADD CONSTRAINT charges_pkey PRIMARY KEY ("group", "user");
ALTER TABLE ONLY public.days
    ADD CONSTRAINT days_pkey PRIMARY KEY (kind, day, name);
ALTER TABLE ONLY public.expired
    ADD CONSTRAINT expired_pkey PRIMARY KEY (node, boot);
ALTER TABLE ONLY public.factors
    ADD CONSTRAINT factors_pkey PRIMARY KEY ("user");
ALTER TABLE ONLY public.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (node, boot, attempt);
ALTER TABLE ONLY public.releases
    ADD CONSTRAINT releases_pkey PRIMARY KEY (host, slot);
CREATE INDEX expired_by_end ON public.expired USING btree (ended_usec);
CREATE INDEX finished_records ON public.records USING btree (ended_usec, started_usec) WHERE (state = 'finished'::text);
CREATE INDEX open_records ON public.records USING btree (node, boot) WHERE (state <> 'finished'::text);
CREATE INDEX records_by_start ON public.records USING btree (started_usec);
CREATE INDEX set_aside_by_time ON public.set_aside USING btree (received_usec);
