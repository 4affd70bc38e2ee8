BEGIN TRANSACTION;
CREATE TABLE drops (number INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL);
INSERT INTO "drops" VALUES(1,'2027-01-04 16:34');
INSERT INTO "drops" VALUES(2,'2027-01-04 16:34');
CREATE TABLE files (id TEXT PRIMARY KEY, path TEXT NOT NULL, digest TEXT NOT NULL);
INSERT INTO "files" VALUES('c946cbb9e108141798f7','drops/0001/trial/0.jpg','090b080ca62d425c73d14acd1f298c8c');
INSERT INTO "files" VALUES('d5e4294976d81ee0dcb5','drops/0001/trial/1.jpg','139e8fc8472b5cd0c21e31c1db251966');
CREATE TABLE jobs (kind TEXT PRIMARY KEY, record TEXT NOT NULL);
INSERT INTO "jobs" VALUES('survey','{"call":{"kind":"survey","arguments":{"data":"job-tables/survey.csv","out":"survey","severity":false,"overwrite":true}},"inputs":"ec0c2b0fcacca831","asked":"2027-01-04T16:34:18.596259","state":"done","error":"","finished":{"time":"2027-01-04 16:34","inputs":"ec0c2b0fcacca831","call":{"kind":"survey","arguments":{"data":"job-tables/survey.csv","out":"survey","severity":false,"overwrite":true}},"outcome":{"figures":[{"value":"3","title":"distinct photos","detail":"not counted: 0 photos"},{"value":"3","title":"plots","detail":"2026-08-01 to 2026-08-03"},{"value":"100%","title":"diseased at the latest visits","detail":"95% interval: 44–100%"},{"value":"brown spot","title":"the commonest cause","detail":"in 1 of 3 diseased photos"}],"sentences":["A share of photos is incidence only if the leaves were picked at random."],"warnings":[],"table":{"title":"The latest visit to each plot","headings":["Plot","Date","Photos","Diseased (95% interval)","Undecided","Commonest cause"],"rows":[["A","2026-08-01","1","100% (21–100%)","0","rat damage"],["B","2026-08-02","1","100% (21–100%)","0","brown spot"],["North","2026-08-03","1","100% (21–100%)","0","tungro"]]},"charts":{"charts/map.svg":"Map of the plots"},"files":{"report.html":"Report","plots.csv":"Table of plots","photos.csv":"Table of photos","areas.csv":"Areas under the curves","plots.geojson":"Map (GeoJSON)"},"notes":["Read job-tables/survey.csv as survey''s photos.csv with 3 rows.","Each of these was counted as a disease: ''rat damage''."],"model":""}}}');
CREATE TABLE labels (file TEXT PRIMARY KEY, label TEXT NOT NULL);
INSERT INTO "labels" VALUES('c946cbb9e108141798f7','rat damage');
CREATE TABLE observations (
        key TEXT PRIMARY KEY, changed TEXT,
        source INTEGER NOT NULL, taken TEXT NOT NULL, plot TEXT NOT NULL, reporter TEXT NOT NULL,
        shows TEXT NOT NULL, needs_look INTEGER NOT NULL, waiting INTEGER NOT NULL, file TEXT,
        digest TEXT, given TEXT NOT NULL, label TEXT, answer TEXT, record TEXT NOT NULL
    );
INSERT INTO "observations" VALUES('00000000000000','2026-08-03T04:00:00.000+00:00',2,'2026-08-03 10:00:00','North','','tungro',0,0,NULL,NULL,'tungro',NULL,NULL,'{"path":"drops/0002/tungro/2026-08-03-040000-00000000000000.jpg","label":"tungro","columns":{"plot":"North","check":"c0","photo":"image.jpg"},"collection":"phone","label_source":"confirmed","tie":"c0","origin":"/tmp/season/desk/drops/0002/phone.csv, line 2","id":"00000000000000","changed":"2026-08-03T04:00:00Z","export":[true,1785729600.0,1800000000.0,"/tmp/season/desk/drops/0002/phone.csv",[],[]],"exported_label":"tungro","plot":"North","day":"2026-08-03","clock":"10:00:00+06:00","position":[24.0,90.4],"check":"c0","place_in_check":"c0/1785729600/image.jpg/1","copy_of":"00000000000000","answer":["diagnosed","blast",null,"",null,"m",null]}');
INSERT INTO "observations" VALUES('963c6a5025712d6cd111592e34e5d24c',NULL,1,'2026-08-01','A','Amina','rat damage',0,0,'c946cbb9e108141798f7','090b080ca62d425c73d14acd1f298c8c','','rat damage','[["unsure", null, 0.593551, "", null, "riceleaf-lesion-2e9b4350", null], "No class fits: this is unlike the photos that the model learned from. Photograph one spot from closer, in shade and in focus."]','{"path":"drops/0001/trial/0.jpg","columns":{"photo":"0.jpg","note":"wet"},"collection":"trial","origin":"/tmp/season/desk/drops/0001/trial/book.csv, line 2","plot":"A","design":{"site":"trial"},"reporter":"Amina","day":"2026-08-01"}');
INSERT INTO "observations" VALUES('1f9846f9c20bff83132e06f3c9dc70ad',NULL,1,'2026-08-02','B','রফিক','brown_spot',0,0,'d5e4294976d81ee0dcb5','139e8fc8472b5cd0c21e31c1db251966','',NULL,'[["diagnosed", "brown_spot", 0.811566, "brown_spot", true, "riceleaf-lesion-2e9b4350", null], "It shows round or oval brown spots. The signs fit brown spot."]','{"path":"drops/0001/trial/1.jpg","columns":{"photo":"1.jpg"},"collection":"trial","origin":"/tmp/season/desk/drops/0001/trial/book.csv, line 3","plot":"B","design":{"site":"trial"},"reporter":"রফিক","day":"2026-08-02"}');
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('answering','["riceleaf-lesion-2e9b4350", ["bacterial_leaf_blight", "blast", "brown_spot", "healthy", "hispa", "leaf_scald", "leaf_smut", "narrow_brown_spot", "sheath_blight", "tungro"], true, false]');
CREATE TABLE sources (
        number INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL UNIQUE, state TEXT NOT NULL,
        record TEXT NOT NULL
    );
INSERT INTO "sources" VALUES(1,'drops/0001/trial','read','{"number":1,"path":"drops/0001/trial","name":"trial","kind":"folder","time":"2027-01-04 16:34","state":"read","choices":{"use":"","columns":{"plot":"Parcel"},"date_order":"dmy","utc_offset":null,"photos_in":null,"plot":"","reporter":""},"is_cut_off":false,"photos":2,"stop":"","lacks_photos":false,"notes":["Read trial/book.csv as a table with 2 rows. Columns: path = ''photo''; plot = ''Parcel''; reporter = ''observer''; date = ''date''. With no role: ''note''."],"faults":[],"tables":{"trial/book.csv":{"headings":["photo","Parcel","date","observer","note"],"first_rows":[["0.jpg","A","01/08/2026","Amina","wet"],["1.jpg","B","02/08/2026","রফিক",""]],"roles":{"plot":"Parcel","reporter":"observer","date":"date","path":"photo"}}},"headers":{"note":"note"}}');
INSERT INTO "sources" VALUES(2,'drops/0002/phone.csv','read','{"number":2,"path":"drops/0002/phone.csv","name":"phone.csv","kind":"table","time":"2027-01-04 16:34","state":"read","choices":{"use":"","columns":{},"date_order":null,"utc_offset":null,"photos_in":null,"plot":"","reporter":""},"is_cut_off":false,"photos":1,"stop":"","lacks_photos":false,"notes":["Read phone.csv as the app''s export with 2 rows."],"faults":[],"tables":{"phone.csv":{"headings":["plot","check","photo","verdict","label","confirmed","model","path","time","utc_offset","latitude","longitude","id","changed","deleted","copy_of"],"first_rows":[["North","c0","image.jpg","diagnosed","blast","tungro","m","tungro/2026-08-03-040000-00000000000000.jpg","2026-08-03T10:00:00","6","24.0","90.4","00000000000000","2026-08-03T04:00:00+00:00","",""],["","","","","","","","","","","","","00000000000001","2026-08-04T04:01:00+00:00","True",""]],"roles":{"plot":"plot","date":"time","utc_offset":"utc_offset","latitude":"latitude","longitude":"longitude","guess":"label","verdict":"verdict","model":"model","id":"id","changed":"changed","deleted":"deleted","check":"check","copy_of":"copy_of","label":"confirmed","path":"path"}}},"headers":{"check":"check","photo":"photo"}}');
CREATE TABLE versions (
        number INTEGER PRIMARY KEY AUTOINCREMENT, source INTEGER NOT NULL,
        id TEXT, digest TEXT, place TEXT, export TEXT, record TEXT NOT NULL
    );
INSERT INTO "versions" VALUES(3,2,'00000000000001',NULL,NULL,NULL,'{"path":"drops/0002/phone.csv/line 3","collection":"phone","origin":"/tmp/season/desk/drops/0002/phone.csv, line 3","id":"00000000000001","changed":"2026-08-04T04:01:00Z","deleted":true,"export":[true,1785729600.0,1800000000.0,"/tmp/season/desk/drops/0002/phone.csv",[],[]],"exported_label":"","plot":"(no plot)","copy_of":"00000000000001"}');
INSERT INTO "versions" VALUES(4,2,'00000000000000',NULL,'c0/1785729600/image.jpg/1',NULL,'{"path":"drops/0002/tungro/2026-08-03-040000-00000000000000.jpg","label":"tungro","columns":{"plot":"North","check":"c0","photo":"image.jpg"},"collection":"phone","label_source":"confirmed","tie":"c0","origin":"/tmp/season/desk/drops/0002/phone.csv, line 2","id":"00000000000000","changed":"2026-08-03T04:00:00Z","export":[true,1785729600.0,1800000000.0,"/tmp/season/desk/drops/0002/phone.csv",[],[]],"exported_label":"tungro","plot":"North","day":"2026-08-03","clock":"10:00:00+06:00","position":[24.0,90.4],"check":"c0","place_in_check":"c0/1785729600/image.jpg/1","copy_of":"00000000000000","answer":["diagnosed","blast",null,"",null,"m",null]}');
INSERT INTO "versions" VALUES(5,1,'963c6a5025712d6cd111592e34e5d24c','090b080ca62d425c73d14acd1f298c8c',NULL,NULL,'{"path":"drops/0001/trial/0.jpg","columns":{"photo":"0.jpg","note":"wet"},"collection":"trial","origin":"/tmp/season/desk/drops/0001/trial/book.csv, line 2","plot":"A","design":{"site":"trial"},"reporter":"Amina","day":"2026-08-01"}');
INSERT INTO "versions" VALUES(6,1,'1f9846f9c20bff83132e06f3c9dc70ad','139e8fc8472b5cd0c21e31c1db251966',NULL,NULL,'{"path":"drops/0001/trial/1.jpg","columns":{"photo":"1.jpg"},"collection":"trial","origin":"/tmp/season/desk/drops/0001/trial/book.csv, line 3","plot":"B","design":{"site":"trial"},"reporter":"রফিক","day":"2026-08-02"}');
CREATE INDEX sources_by_state ON sources (state);
CREATE INDEX files_by_digest ON files (digest);
CREATE INDEX versions_by_source ON versions (source);
CREATE INDEX versions_by_id ON versions (id) WHERE id IS NOT NULL;
CREATE INDEX versions_by_digest ON versions (digest) WHERE digest IS NOT NULL;
CREATE INDEX versions_by_place ON versions (place) WHERE place IS NOT NULL;
CREATE INDEX versions_by_export ON versions (export) WHERE export IS NOT NULL;
CREATE INDEX newest ON observations (source DESC, taken DESC);
CREATE INDEX by_day ON observations (taken);
CREATE INDEX by_plot ON observations (plot, source DESC, taken DESC);
CREATE INDEX by_reporter ON observations (reporter, source DESC, taken DESC);
CREATE INDEX by_class ON observations (shows, source DESC, taken DESC);
CREATE INDEX by_file ON observations (file);
CREATE INDEX by_digest ON observations (digest);
CREATE INDEX to_look_at ON observations (source DESC, taken DESC) WHERE needs_look;
CREATE INDEX to_answer ON observations (source DESC, taken DESC) WHERE waiting;
CREATE INDEX by_given ON observations (given, file) WHERE given != '' AND label IS NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('drops',2);
INSERT INTO "sqlite_sequence" VALUES('sources',2);
INSERT INTO "sqlite_sequence" VALUES('versions',6);
COMMIT;
PRAGMA user_version = 1;
