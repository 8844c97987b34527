-- Made-up verdicts on the drawn survey of survey-1.sql.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE enrolled (
    level TEXT NOT NULL, detection TEXT NOT NULL, taxon TEXT NOT NULL, batch INTEGER NOT NULL,
    PRIMARY KEY (level, detection, taxon)
) WITHOUT ROWID;
INSERT INTO "enrolled" VALUES('species','1702c90c430737d7673a','Acropora palmata',0);
INSERT INTO "enrolled" VALUES('species','cc27682621e8f8397bf3','Porites lobata',0);
CREATE TABLE marks (
    reviewer TEXT NOT NULL, scene TEXT NOT NULL, name TEXT NOT NULL,
    x REAL NOT NULL, y REAL NOT NULL, taxon TEXT NOT NULL, removed INTEGER NOT NULL,
    time TEXT NOT NULL
);
INSERT INTO "marks" VALUES('Ana','88d3ac4cf681c2815abd','0',20.0,100.0,'Acropora cervicornis',0,'2027-01-04T15:59:52.810+00:00');
INSERT INTO "marks" VALUES('Ana','88d3ac4cf681c2815abd','1',21.0,100.0,'',0,'2027-01-04T15:59:52.811+00:00');
CREATE TABLE plans (
    level TEXT PRIMARY KEY, confidence REAL NOT NULL, sample INTEGER, photos INTEGER NOT NULL,
    seed INTEGER NOT NULL, stratified INTEGER NOT NULL
);
INSERT INTO "plans" VALUES('species',0.25,300,10,0,0);
CREATE TABLE searches (
    reviewer TEXT NOT NULL, scene TEXT NOT NULL, done INTEGER NOT NULL, time TEXT NOT NULL
);
INSERT INTO "searches" VALUES('Ana','88d3ac4cf681c2815abd',1,'2027-01-04T15:59:52.812+00:00');
CREATE TABLE verdicts (
    reviewer TEXT NOT NULL, level TEXT NOT NULL, detection TEXT NOT NULL, predicted TEXT NOT NULL,
    verdict TEXT, reason TEXT NOT NULL, taxon TEXT NOT NULL, note TEXT NOT NULL,
    blind INTEGER NOT NULL, time TEXT NOT NULL
);
INSERT INTO "verdicts" VALUES('Ana','species','1702c90c430737d7673a','Acropora palmata','correct','','','',1,'2027-01-04T15:59:52.801+00:00');
INSERT INTO "verdicts" VALUES('Ana','species','cc27682621e8f8397bf3','Porites lobata','incorrect','wrong taxon','Acropora cervicornis','',1,'2027-01-04T15:59:52.802+00:00');
COMMIT;
