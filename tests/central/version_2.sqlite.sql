-- A dump of the database that cgquota 0.2.0 made of four jobs, one of them expired and one running.
PRAGMA application_id = 1667723619;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE records (  node TEXT NOT NULL, boot TEXT NOT NULL, attempt BIGINT NOT NULL, id BIGINT NOT NULL,  "user" TEXT NOT NULL, "group" TEXT NOT NULL, requested_group TEXT NOT NULL, slot TEXT NOT NULL,  scheduler_job TEXT NOT NULL, nice BIGINT NOT NULL, cpus BIGINT NOT NULL, charge_factor DOUBLE PRECISION NOT NULL,  max_runtime_usec BIGINT, state TEXT NOT NULL, end_reason TEXT, observed TEXT, reason TEXT NOT NULL,  node_cores BIGINT NOT NULL, admitted_usec BIGINT NOT NULL, started_usec BIGINT NOT NULL,  wall_usec BIGINT NOT NULL, suspended_usec BIGINT NOT NULL, cpu_usec BIGINT NOT NULL, user_usec BIGINT NOT NULL,  system_usec BIGINT NOT NULL, throttled_usec BIGINT NOT NULL, peak_memory_bytes BIGINT NOT NULL,  read_bytes BIGINT NOT NULL, written_bytes BIGINT NOT NULL, received_bytes BIGINT NOT NULL,  sent_bytes BIGINT NOT NULL, processes BIGINT NOT NULL,  ended_usec BIGINT NOT NULL, charged_core_seconds DOUBLE PRECISION NOT NULL,  PRIMARY KEY (node, boot, attempt)) WITHOUT ROWID;
INSERT INTO records VALUES('n1','b',2,2,'alice','Atlas.Prod','','','',0,2,1.0,NULL,'finished','exited',NULL,'',8192,0,1798000000000000,3600000000,0,3600000000,3600000000,0,0,1048576,0,0,0,0,1,1798003600000000,7200.0);
INSERT INTO records VALUES('n2','b',1,1,'bob','Atlas.Prod','','','',0,2,1.0,NULL,'finished','exited',NULL,'',8192,0,1798000000000000,3600000000,0,3600000000,3600000000,0,0,1048576,0,0,0,0,1,1798003600000000,7200.0);
CREATE TABLE days (  kind TEXT NOT NULL, day BIGINT NOT NULL, name TEXT NOT NULL, begun DOUBLE PRECISION NOT NULL, carried DOUBLE PRECISION NOT NULL,  cpu_seconds DOUBLE PRECISION NOT NULL, allocated_core_seconds DOUBLE PRECISION NOT NULL, charged_core_seconds DOUBLE PRECISION NOT NULL,  PRIMARY KEY (kind, day, name)) WITHOUT ROWID;
INSERT INTO days VALUES('group',18262,'Atlas.Prod',1.0,0.0,3600.0,7200.0,7200.0);
INSERT INTO days VALUES('group',20810,'Atlas.Prod',2.0,0.0,7200.0,14400.0,14400.0);
INSERT INTO days VALUES('node',18262,'n1',1.0,0.0,3600.0,7200.0,7200.0);
INSERT INTO days VALUES('node',20810,'n1',1.0,0.0,3600.0,7200.0,7200.0);
INSERT INTO days VALUES('node',20810,'n2',1.0,0.0,3600.0,7200.0,7200.0);
INSERT INTO days VALUES('user',18262,'alice',1.0,0.0,3600.0,7200.0,7200.0);
INSERT INTO days VALUES('user',20810,'alice',1.0,0.0,3600.0,7200.0,7200.0);
INSERT INTO days VALUES('user',20810,'bob',1.0,0.0,3600.0,7200.0,7200.0);
CREATE TABLE IF NOT EXISTS "expired_marks" (  node TEXT NOT NULL, boot TEXT NOT NULL, attempt BIGINT NOT NULL, ended_usec BIGINT NOT NULL,  PRIMARY KEY (node, boot)) WITHOUT ROWID;
INSERT INTO expired_marks VALUES('n1','b',1,1577883600000000);
CREATE TABLE IF NOT EXISTS "settled_charges" (  "group" TEXT NOT NULL, "user" TEXT NOT NULL, core_seconds DOUBLE PRECISION NOT NULL, as_of_usec BIGINT NOT NULL,  PRIMARY KEY ("group", "user")) WITHOUT ROWID;
INSERT INTO settled_charges VALUES('Atlas.Prod','alice',14399.999999999901775,1799072012496342);
INSERT INTO settled_charges VALUES('Atlas.Prod','bob',7200.0,1799072012762464);
CREATE TABLE factors ("user" TEXT NOT NULL PRIMARY KEY, factor DOUBLE PRECISION NOT NULL) WITHOUT ROWID;
INSERT INTO factors VALUES('bob',0.5);
CREATE TABLE nodes (  name TEXT NOT NULL PRIMARY KEY, version TEXT NOT NULL, policy TEXT NOT NULL, trouble TEXT NOT NULL,  cores BIGINT NOT NULL, jobs BIGINT NOT NULL, set_aside BIGINT NOT NULL, seen_usec BIGINT NOT NULL,  stray_seconds BIGINT NOT NULL) WITHOUT ROWID;
INSERT INTO nodes VALUES('n1','0.2.0','','',8192,1,0,1799072012496342,0);
CREATE TABLE set_aside (  received_usec BIGINT NOT NULL, place BIGINT NOT NULL, sender TEXT NOT NULL, cause TEXT NOT NULL,  record TEXT NOT NULL);
CREATE TABLE feed (  holder TEXT NOT NULL, trouble TEXT NOT NULL, seen_usec BIGINT NOT NULL, until_usec BIGINT NOT NULL);
CREATE TABLE releases (  host TEXT NOT NULL, slot TEXT NOT NULL, claimed BIGINT NOT NULL, PRIMARY KEY (host, slot));
CREATE TABLE unpacked(
  node TEXT,
  boot TEXT,
  attempt INT,
  id INT,
  user TEXT,
  "group" TEXT,
  requested_group TEXT,
  slot TEXT,
  scheduler_job TEXT,
  nice INT,
  cpus INT,
  charge_factor REAL,
  max_runtime_usec INT,
  state TEXT,
  end_reason TEXT,
  observed TEXT,
  reason TEXT,
  node_cores INT,
  admitted_usec INT,
  started_usec INT,
  wall_usec INT,
  suspended_usec INT,
  cpu_usec INT,
  user_usec INT,
  system_usec INT,
  throttled_usec INT,
  peak_memory_bytes INT,
  read_bytes INT,
  written_bytes INT,
  received_bytes INT,
  sent_bytes INT,
  processes INT,
  ended_usec INT,
  charged_core_seconds REAL
);
CREATE TABLE running (  node TEXT NOT NULL PRIMARY KEY, first_started_usec BIGINT NOT NULL, jobs TEXT NOT NULL);
INSERT INTO running VALUES('n1',1798000000000000,replace('00000008l24	"n1	"b	3	3	"alice	"Atlas.Prod	"	"	"	0	2	00000000`o3	oooooooooo?	0	0	0	"	002	0	00VCoEdH6	0@jTF3	0	0@jTF3	0@jTF3	0	0	0004	0	0	0	0	1	\n','\n',char(10)));
CREATE INDEX finished_records ON records (ended_usec, started_usec) WHERE state = 'finished';
CREATE INDEX expired_by_end ON "expired_marks" (ended_usec);
CREATE INDEX set_aside_by_time ON set_aside (received_usec);
CREATE INDEX unpacked_by_node ON unpacked (node);
CREATE INDEX records_by_length ON records (  (length(CAST(wall_usec / 3600000000 AS TEXT))), ended_usec, started_usec, wall_usec, cpus, cpu_usec,  charged_core_seconds, end_reason, "group", "user", node);
CREATE INDEX held_records ON records (ended_usec) WHERE (end_reason NOT IN ('exited', 'lost') OR observed IS NOT NULL);
CREATE INDEX records_by_start ON records (started_usec, ended_usec);
COMMIT;
