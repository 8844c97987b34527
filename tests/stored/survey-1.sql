-- A survey of one drawn photo, as format 1 stores it.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE colonies (
    id TEXT PRIMARY KEY, image TEXT NOT NULL REFERENCES places ON DELETE CASCADE,
    taxon TEXT NOT NULL, area_cm2 REAL, perimeter_cm REAL, diameter_cm REAL,
    nearest_px REAL, nearest_cm REAL, nearest_taxon TEXT
);
INSERT INTO "colonies" VALUES('1702c90c430737d7673a','a.png','Acropora palmata',300.0,1.1648364203920557713e+02,2.80771644662753558927e+01,40.0,20.0,'Porites lobata');
INSERT INTO "colonies" VALUES('cc27682621e8f8397bf3','a.png','Porites lobata',100.0,3.85178828557457038073e+01,1.39350288425444031044e+01,40.0,20.0,'Acropora palmata');
CREATE TABLE cover (
    image TEXT NOT NULL REFERENCES places ON DELETE CASCADE, taxon TEXT NOT NULL,
    amount INTEGER NOT NULL, percent REAL NOT NULL, colonies INTEGER,
    PRIMARY KEY (image, taxon)
);
INSERT INTO "cover" VALUES('a.png','Acropora palmata',1200,7.32421875,1);
INSERT INTO "cover" VALUES('a.png','Porites lobata',400,2.44140625,1);
CREATE TABLE detections (
    id TEXT PRIMARY KEY, image TEXT NOT NULL REFERENCES images ON DELETE CASCADE,
    label TEXT NOT NULL, confidence REAL NOT NULL,
    box_left INTEGER, box_top INTEGER, box_right INTEGER, box_bottom INTEGER,
    area_px INTEGER, own_px INTEGER, perimeter_px REAL, diameter_px REAL,
    centroid_x REAL, centroid_y REAL, cut INTEGER, mask BLOB NOT NULL
);
INSERT INTO "detections" VALUES('1702c90c430737d7673a','a.png','Acropora palmata',9.01960784313725505434e-01,10,10,50,50,1200,1200,2.3296728407841115426e+02,5.61543289325507117854e+01,30.0,30.0,0,X'7801E3626060E002620D2006811BFFFFFF07D1838D0F722308884028B09B414C987B47E52101331A3E907080A5076AA58FC1961F60EE0100662F9BC8');
INSERT INTO "detections" VALUES('cc27682621e8f8397bf3','a.png','Porites lobata',7.84313725490196067546e-01,60,20,80,40,400,400,7.70357657114914076137e+01,2.78700576850888062088e+01,70.0,30.0,0,X'7801B361606010816220C5F0E6FFFFFF201A240602A37CFCE101005F034C2C');
CREATE TABLE files (
    name TEXT PRIMARY KEY, stamp TEXT NOT NULL, digest TEXT NOT NULL, done INTEGER NOT NULL,
    date TEXT, depth_m REAL, latitude REAL, longitude REAL
);
INSERT INTO "files" VALUES('a.png','237 1799078152926692002 1799078152926692002','a1bbb9f34433297556fd57174d641e799f18b24e9a327ee0d3377260af934cf6',1,NULL,NULL,NULL,NULL);
CREATE TABLE images (
    name TEXT PRIMARY KEY, file TEXT NOT NULL REFERENCES files ON DELETE CASCADE,
    kind TEXT NOT NULL, height INTEGER NOT NULL, width INTEGER NOT NULL,
    area_left INTEGER, area_top INTEGER, area_right INTEGER, area_bottom INTEGER,
    surveyed INTEGER NOT NULL, seconds REAL, capped REAL,
    pixel_width_cm REAL, pixel_height_cm REAL, crs TEXT, transform TEXT
);
INSERT INTO "images" VALUES('a.png','a.png','photo',128,128,0,0,128,128,16384,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('settings','{"model":{"name":"colours","architecture":"colours","sha256":"0000000000000000000000000000000000000000000000000000000000000000","detects":true,"classes":["Acropora palmata","Acropora cervicornis","Porites lobata"],"size":128,"level":"","limits":[]},"nms":0.7,"max_detections":300,"area":null,"upscale":1,"tile":null,"overlap":0.2,"every":1.0}');
INSERT INTO "meta" VALUES('root','card');
INSERT INTO "meta" VALUES('relative_root','../card');
INSERT INTO "meta" VALUES('counting','{"confidence":0.25,"level":"","taxa":{"Acropora palmata":"Acropora palmata","Acropora cervicornis":"Acropora cervicornis","Porites lobata":"Porites lobata"},"scientific":{},"format":"","predicted":true,"statuses":{},"quadrat":[64.0,64.0],"include_cut":false,"exports":[],"skipped":[],"notes":[]}');
CREATE TABLE parts (
    file TEXT NOT NULL REFERENCES files ON DELETE CASCADE, number INTEGER NOT NULL, content BLOB,
    PRIMARY KEY (file, number)
);
CREATE TABLE places (
    image TEXT PRIMARY KEY REFERENCES images ON DELETE CASCADE,
    site TEXT NOT NULL, transect TEXT NOT NULL, date TEXT NOT NULL,
    depth_m REAL, latitude REAL, longitude REAL, pixel_cm2 REAL
);
INSERT INTO "places" VALUES('a.png','','','',NULL,NULL,NULL,0.25);
CREATE TABLE points (
    image TEXT NOT NULL REFERENCES images ON DELETE CASCADE, x INTEGER, y INTEGER, label TEXT
);
CREATE INDEX images_by_file ON images (file, seconds);
CREATE INDEX detections_by_image ON detections (image);
CREATE INDEX points_by_image ON points (image);
CREATE INDEX places_by_visit ON places (site, date);
CREATE INDEX colonies_by_image ON colonies (image);
COMMIT;
