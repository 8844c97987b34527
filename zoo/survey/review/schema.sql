-- A survey can be counted at another level later, so each level has a review of its own.
-- `sample` is NULL for every detection. `stratified` stays set once a sample has been judged.
CREATE TABLE plans (
    level TEXT PRIMARY KEY, confidence REAL NOT NULL, sample INTEGER, photos INTEGER NOT NULL,
    seed INTEGER NOT NULL, stratified INTEGER NOT NULL
);

-- What the sample was drawn from. Detections that came after a verdict are a later batch.
CREATE TABLE enrolled (
    level TEXT NOT NULL, detection TEXT NOT NULL, taxon TEXT NOT NULL, batch INTEGER NOT NULL,
    PRIMARY KEY (level, detection, taxon)
) WITHOUT ROWID;

-- The rest is only ever added to. The last row about a thing counts; an undo's `verdict` is NULL.

CREATE TABLE verdicts (
    reviewer TEXT NOT NULL, level TEXT NOT NULL, detection TEXT NOT NULL, predicted TEXT NOT NULL,
    verdict TEXT, reason TEXT NOT NULL, taxon TEXT NOT NULL, note TEXT NOT NULL,
    blind INTEGER NOT NULL, time TEXT NOT NULL
);

-- Missed colonies, in the pixels of the upright image.
CREATE TABLE marks (
    reviewer TEXT NOT NULL, scene TEXT NOT NULL, name TEXT NOT NULL,
    x REAL NOT NULL, y REAL NOT NULL, taxon TEXT NOT NULL, removed INTEGER NOT NULL,
    time TEXT NOT NULL
);

CREATE TABLE searches (
    reviewer TEXT NOT NULL, scene TEXT NOT NULL, done INTEGER NOT NULL, time TEXT NOT NULL
);
