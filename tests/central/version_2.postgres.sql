-- A dump of the database that cgquota 0.2.0 made of four jobs, one of them expired and one running.
CREATE TABLE public.cgquota_format (
    version integer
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
CREATE TABLE public.expired_marks (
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
CREATE TABLE public.running (
    node text NOT NULL COLLATE pg_catalog."C",
    first_started_usec bigint NOT NULL,
    jobs text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.running ALTER COLUMN jobs SET STORAGE EXTERNAL;
CREATE TABLE public.set_aside (
    received_usec bigint NOT NULL,
    place bigint NOT NULL,
    sender text NOT NULL COLLATE pg_catalog."C",
    cause text NOT NULL COLLATE pg_catalog."C",
    record text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.settled_charges (
    "group" text NOT NULL COLLATE pg_catalog."C",
    "user" text NOT NULL COLLATE pg_catalog."C",
    core_seconds double precision NOT NULL,
    as_of_usec bigint NOT NULL
);
CREATE TABLE public.unpacked (
    node text COLLATE pg_catalog."C",
    boot text COLLATE pg_catalog."C",
    attempt bigint,
    id bigint,
    "user" text COLLATE pg_catalog."C",
    "group" text COLLATE pg_catalog."C",
    requested_group text COLLATE pg_catalog."C",
    slot text COLLATE pg_catalog."C",
    scheduler_job text COLLATE pg_catalog."C",
    nice bigint,
    cpus bigint,
    charge_factor double precision,
    max_runtime_usec bigint,
    state text COLLATE pg_catalog."C",
    end_reason text,
    observed text,
    reason text COLLATE pg_catalog."C",
    node_cores bigint,
    admitted_usec bigint,
    started_usec bigint,
    wall_usec bigint,
    suspended_usec bigint,
    cpu_usec bigint,
    user_usec bigint,
    system_usec bigint,
    throttled_usec bigint,
    peak_memory_bytes bigint,
    read_bytes bigint,
    written_bytes bigint,
    received_bytes bigint,
    sent_bytes bigint,
    processes bigint,
    ended_usec bigint,
    charged_core_seconds double precision
);
INSERT INTO public.cgquota_format VALUES (1);
INSERT INTO public.cgquota_format VALUES (2);
INSERT INTO public.days VALUES ('group', 18262, 'Atlas.Prod', 1, 0, 3600, 7200, 7200);
INSERT INTO public.days VALUES ('node', 18262, 'n1', 1, 0, 3600, 7200, 7200);
INSERT INTO public.days VALUES ('user', 18262, 'alice', 1, 0, 3600, 7200, 7200);
INSERT INTO public.days VALUES ('node', 20810, 'n1', 1, 0, 3600, 7200, 7200);
INSERT INTO public.days VALUES ('user', 20810, 'alice', 1, 0, 3600, 7200, 7200);
INSERT INTO public.days VALUES ('group', 20810, 'Atlas.Prod', 2, 0, 7200, 14400, 14400);
INSERT INTO public.days VALUES ('node', 20810, 'n2', 1, 0, 3600, 7200, 7200);
INSERT INTO public.days VALUES ('user', 20810, 'bob', 1, 0, 3600, 7200, 7200);
INSERT INTO public.expired_marks VALUES ('n1', 'b', 1, 1577883600000000);
INSERT INTO public.factors VALUES ('bob', 0.5);
INSERT INTO public.nodes VALUES ('n1', '0.2.0', '', '', 8192, 1, 0, 1799072019204838, 0);
INSERT INTO public.records VALUES ('n1', 'b', 2, 2, 'alice', 'Atlas.Prod', '', '', '', 0, 2, 1, NULL, 'finished', 'exited', NULL, '', 8192, 0, 1798000000000000, 3600000000, 0, 3600000000, 3600000000, 0, 0, 1048576, 0, 0, 0, 0, 1, 1798003600000000, 7200);
INSERT INTO public.records VALUES ('n2', 'b', 1, 1, 'bob', 'Atlas.Prod', '', '', '', 0, 2, 1, NULL, 'finished', 'exited', NULL, '', 8192, 0, 1798000000000000, 3600000000, 0, 3600000000, 3600000000, 0, 0, 1048576, 0, 0, 0, 0, 1, 1798003600000000, 7200);
INSERT INTO public.running VALUES ('n1', 1798000000000000, '00000008l24	"n1	"b	3	3	"alice	"Atlas.Prod	"	"	"	0	2	00000000`o3	oooooooooo?	0	0	0	"	002	0	00VCoEdH6	0@jTF3	0	0@jTF3	0@jTF3	0	0	0004	0	0	0	0	1	
');
INSERT INTO public.settled_charges VALUES ('Atlas.Prod', 'alice', 14399.99999999993, 1799072019204838);
INSERT INTO public.settled_charges VALUES ('Atlas.Prod', 'bob', 7200, 1799072019417338);
ALTER TABLE ONLY public.settled_charges
    ADD CONSTRAINT charges_pkey PRIMARY KEY ("group", "user");
ALTER TABLE ONLY public.days
    ADD CONSTRAINT days_pkey PRIMARY KEY (kind, day, name);
ALTER TABLE ONLY public.expired_marks
    ADD CONSTRAINT expired_pkey PRIMARY KEY (node, boot);
ALTER TABLE ONLY public.factors
    ADD CONSTRAINT factors_pkey PRIMARY KEY ("user");
ALTER TABLE ONLY public.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (node, boot, attempt);
ALTER TABLE ONLY public.releases
    ADD CONSTRAINT releases_pkey PRIMARY KEY (host, slot);
ALTER TABLE ONLY public.running
    ADD CONSTRAINT running_pkey PRIMARY KEY (node);
CREATE INDEX expired_by_end ON public.expired_marks USING btree (ended_usec);
CREATE INDEX finished_records ON public.records USING btree (ended_usec, started_usec) WHERE (state = 'finished'::text);
CREATE INDEX held_records ON public.records USING btree (ended_usec) WHERE ((end_reason <> ALL (ARRAY['exited'::text, 'lost'::text])) OR (observed IS NOT NULL));
CREATE INDEX records_by_length ON public.records USING btree (length(((wall_usec / '3600000000'::bigint))::text), ended_usec, started_usec, wall_usec, cpus, cpu_usec, charged_core_seconds, end_reason, "group", "user", node);
CREATE INDEX records_by_start ON public.records USING btree (started_usec, ended_usec);
CREATE INDEX set_aside_by_time ON public.set_aside USING btree (received_usec);
CREATE INDEX unpacked_by_node ON public.unpacked USING btree (node);
