-- What was found. These rows change only when their file does.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);

-- `stamp` is the size and times that the file had when it was last seen to have `digest`.
CREATE TABLE files (
    name TEXT PRIMARY KEY, stamp TEXT NOT NULL, digest TEXT NOT NULL, done INTEGER NOT NULL,
    date TEXT, depth_m REAL, latitude REAL, longitude REAL
);

-- The finished parts of a mosaic or a video that is not done yet.
CREATE TABLE parts (
    file TEXT NOT NULL REFERENCES files ON DELETE CASCADE, number INTEGER NOT NULL, content BLOB,
    PRIMARY KEY (file, number)
);

CREATE TABLE images (
    name TEXT PRIMARY KEY, file TEXT NOT NULL REFERENCES files ON DELETE CASCADE,
    kind TEXT NOT NULL, height INTEGER NOT NULL, width INTEGER NOT NULL,
    area_left INTEGER, area_top INTEGER, area_right INTEGER, area_bottom INTEGER,
    surveyed INTEGER NOT NULL, seconds REAL, capped REAL,
    pixel_width_cm REAL, pixel_height_cm REAL, crs TEXT, transform TEXT
);
CREATE INDEX images_by_file ON images (file, seconds);

CREATE TABLE detections (
    id TEXT PRIMARY KEY, image TEXT NOT NULL REFERENCES images ON DELETE CASCADE,
    label TEXT NOT NULL, confidence REAL NOT NULL,
    box_left INTEGER, box_top INTEGER, box_right INTEGER, box_bottom INTEGER,
    area_px INTEGER, own_px INTEGER, perimeter_px REAL, diameter_px REAL,
    centroid_x REAL, centroid_y REAL, cut INTEGER, mask BLOB NOT NULL
);
CREATE INDEX detections_by_image ON detections (image);

CREATE TABLE points (
    image TEXT NOT NULL REFERENCES images ON DELETE CASCADE, x INTEGER, y INTEGER, label TEXT
);
CREATE INDEX points_by_image ON points (image);

-- What the last run counted. Each run rebuilds these in one transaction.

CREATE TABLE places (
    image TEXT PRIMARY KEY REFERENCES images ON DELETE CASCADE,
    site TEXT NOT NULL, transect TEXT NOT NULL, date TEXT NOT NULL,
    depth_m REAL, latitude REAL, longitude REAL, pixel_cm2 REAL
);
CREATE INDEX places_by_visit ON places (site, date);

CREATE TABLE colonies (
    id TEXT PRIMARY KEY, image TEXT NOT NULL REFERENCES places ON DELETE CASCADE,
    taxon TEXT NOT NULL, area_cm2 REAL, perimeter_cm REAL, diameter_cm REAL,
    nearest_px REAL, nearest_cm REAL, nearest_taxon TEXT
);
CREATE INDEX colonies_by_image ON colonies (image);

-- A taxon that an image does not hold has no row. `amount` is in pixels or points.
CREATE TABLE cover (
    image TEXT NOT NULL REFERENCES places ON DELETE CASCADE, taxon TEXT NOT NULL,
    amount INTEGER NOT NULL, percent REAL NOT NULL, colonies INTEGER,
    PRIMARY KEY (image, taxon)
);
