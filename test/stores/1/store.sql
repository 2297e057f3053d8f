PRAGMA user_version = 1;
CREATE TABLE runs (
     id TEXT PRIMARY KEY,
     kind TEXT NOT NULL,
     repo TEXT NOT NULL,
     clone TEXT NOT NULL,
     sha TEXT NOT NULL,
     started_at INTEGER NOT NULL,
     result TEXT
   );
INSERT INTO runs VALUES ('01a2d55ae3ab7293ad97b525899d26ae','check','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','1da77392e95b43800df9ac1809080170015a868b',1798875833260,'{"sha":"1da77392e95b43800df9ac1809080170015a868b","context":"Validate (local)","state":"failure","description":"Tests failed","finishedAt":"2027-01-02T07:43:53.350Z","durationMs":90,"checks":[{"name":"Tests","outcome":"failed","reason":"sh -c ! grep bug app.txt exited with 1","startedMs":0,"durationMs":5}]}');
INSERT INTO runs VALUES ('01a2d55ae442754d884cbde01395ae36','trial','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','dbc82176b9c1c02c013829d015b6894446e73ec4',1798875833412,'{"sha":"dbc82176b9c1c02c013829d015b6894446e73ec4","context":"Validate (local)","state":"success","description":"1 passed in 0.1s: Tests","finishedAt":"2027-01-02T07:43:53.516Z","durationMs":104,"checks":[{"name":"Tests","outcome":"passed","startedMs":0,"durationMs":5}]}');
INSERT INTO runs VALUES ('01a2d55ae50575f0b69996cefd02bb67','agent','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','1da77392e95b43800df9ac1809080170015a868b',1798875833607,'{}');
INSERT INTO runs VALUES ('01a2d55ae6a077dab5baa096673e42c7','check','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','3664e26808afca38b9be95d22932e4016c00d17e',1798875834017,'{"sha":"3664e26808afca38b9be95d22932e4016c00d17e","context":"Validate (local)","state":"failure","description":"Tests failed","finishedAt":"2027-01-02T07:43:54.126Z","durationMs":109,"checks":[{"name":"Tests","outcome":"failed","reason":"sh -c ! grep bug app.txt exited with 1","startedMs":0,"durationMs":6}]}');
INSERT INTO runs VALUES ('01a2d55ae7aa71d98d0e51b049dc44e6','agent','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','3664e26808afca38b9be95d22932e4016c00d17e',1798875834283,'{}');
INSERT INTO runs VALUES ('01a2d55ae90f7420913c3c3b7f60cda8','check','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','156b7ffc38f2f301b03e1f714f9f5cd638a2b4c9',1798875834640,'{"sha":"156b7ffc38f2f301b03e1f714f9f5cd638a2b4c9","context":"Validate (local)","state":"success","description":"1 passed (1 reused) in 0.1s: Tests","finishedAt":"2027-01-02T07:43:54.711Z","durationMs":70,"checks":[{"name":"Tests","outcome":"reused","savedMs":5,"startedMs":0,"durationMs":0}]}');
INSERT INTO runs VALUES ('01a2d55ae98a74d09d66626e8c825327','agent','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','156b7ffc38f2f301b03e1f714f9f5cd638a2b4c9',1798875834763,'{}');
INSERT INTO runs VALUES ('01a2d55aeaab76a39ba47e3252e0515d','review','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','87b911aaff203bb79d8ca03fbe6593803d1db9fb',1798875835051,'{"sha":"87b911aaff203bb79d8ca03fbe6593803d1db9fb","base":"main","mergeBase":"dbc82176b9c1c02c013829d015b6894446e73ec4","pr":4,"partial":false,"verdict":"changes_requested","judges":[{"name":"review","status":"judged","summary":"Fine","verdict":"approve"},{"name":"security","status":"judged","summary":"Bad","verdict":"changes_requested"},{"name":"maintenance","status":"judged","summary":"Fine","verdict":"approve"}],"findings":[{"id":"b7e4825a","path":"reviewed.txt","line":1,"severity":"major","title":"Wrong","scenario":"It fails.","fix":"Mend it.","anchor":{"text":"text","repeats":0},"judges":["security"],"verified":true,"code":{"firstLine":1,"lines":["text"]}}],"dropped":[],"unread":[],"agent":{"kind":"command","provider":"own login","model":"default","billed":"whatever your agent command uses"},"usage":{"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0,"costUsd":0}}');
INSERT INTO runs VALUES ('01a2d55aec4a7489a709420082a9e010','check','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','b8e717eec7b1e635e8b7383cba1b8bed8bd81068',1798875835466,'{"sha":"b8e717eec7b1e635e8b7383cba1b8bed8bd81068","context":"Validate (local)","state":"success","description":"1 passed (1 reused) in 0.1s: Tests","finishedAt":"2027-01-02T07:43:55.535Z","durationMs":68,"checks":[{"name":"Tests","outcome":"reused","savedMs":5,"startedMs":0,"durationMs":0}]}');
INSERT INTO runs VALUES ('01a2d55aee92724b9377bd94ba36fbe1','agent','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','dbc82176b9c1c02c013829d015b6894446e73ec4',1798875836050,'{}');
INSERT INTO runs VALUES ('01a2d55aef4b77ff8ba4c0ac9500dd55','agent','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','dbc82176b9c1c02c013829d015b6894446e73ec4',1798875836236,'{}');
INSERT INTO runs VALUES ('01a2d55aeff27759b1402c223cc2defa','agent','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','dbc82176b9c1c02c013829d015b6894446e73ec4',1798875836403,'{}');
INSERT INTO runs VALUES ('01a2d55af0637501be3d722be5af88a1','check','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','c87f2381f1a2aec815c1a4fe2e32d7e57e89ea25',1798875836515,'{"sha":"c87f2381f1a2aec815c1a4fe2e32d7e57e89ea25","context":"Validate (local)","state":"success","description":"1 passed (1 reused) in 0.1s: Tests","finishedAt":"2027-01-02T07:43:56.612Z","durationMs":97,"checks":[{"name":"Tests","outcome":"reused","savedMs":5,"startedMs":0,"durationMs":0}]}');
INSERT INTO runs VALUES ('01a2d55af25977f489a3269f124a11b2','agent','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','dbc82176b9c1c02c013829d015b6894446e73ec4',1798875837017,'{}');
INSERT INTO runs VALUES ('01a2d55af2cb770d823a14bec4b14db8','agent','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','dbc82176b9c1c02c013829d015b6894446e73ec4',1798875837132,'{}');
INSERT INTO runs VALUES ('01a2d55af32f7139b91399c791646c75','check','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','c8eabd4411d165d3336aae5bfae9bfb3bea035d6',1798875837232,'{"sha":"c8eabd4411d165d3336aae5bfae9bfb3bea035d6","context":"Validate (local)","state":"success","description":"1 passed (1 reused) in 0.1s: Tests","finishedAt":"2027-01-02T07:43:57.290Z","durationMs":58,"checks":[{"name":"Tests","outcome":"reused","savedMs":5,"startedMs":0,"durationMs":0}]}');
INSERT INTO runs VALUES ('01a2d55af5567404b5735230e6d10349','agent','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','dbc82176b9c1c02c013829d015b6894446e73ec4',1798875837782,'{}');
INSERT INTO runs VALUES ('01a2d55af62a75239e3c7b9e3764cc52','agent','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','dbc82176b9c1c02c013829d015b6894446e73ec4',1798875837994,'{}');
INSERT INTO runs VALUES ('01a2d55af6b6778e95fe9692606d61ce','agent','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','dbc82176b9c1c02c013829d015b6894446e73ec4',1798875838135,'{}');
INSERT INTO runs VALUES ('01a2d55af7577135beaacbad39c25ec3','check','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','49bd465c6b2cba8be01addad2a7dbd36d326c7d5',1798875838297,'{"sha":"49bd465c6b2cba8be01addad2a7dbd36d326c7d5","context":"Validate (local)","state":"success","description":"1 passed (1 reused) in 0.1s: Tests","finishedAt":"2027-01-02T07:43:58.367Z","durationMs":70,"checks":[{"name":"Tests","outcome":"reused","savedMs":5,"startedMs":0,"durationMs":0}]}');
INSERT INTO runs VALUES ('01a2d55afac7705e9dbdebafd285e40b','agent','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','dbc82176b9c1c02c013829d015b6894446e73ec4',1798875839176,'{}');
INSERT INTO runs VALUES ('01a2d55afb4671fabe5def551d7f0068','agent','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','dbc82176b9c1c02c013829d015b6894446e73ec4',1798875839303,'{}');
INSERT INTO runs VALUES ('01a2d55afbb370e09b75f2517bf8b3ed','check','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','e106994399dfdb397c5d4dfe06c93a32a6fde13f',1798875839411,'{"sha":"e106994399dfdb397c5d4dfe06c93a32a6fde13f","context":"Validate (local)","state":"success","description":"1 passed (1 reused) in 0.1s: Tests","finishedAt":"2027-01-02T07:43:59.484Z","durationMs":73,"checks":[{"name":"Tests","outcome":"reused","savedMs":5,"startedMs":0,"durationMs":0}]}');
CREATE INDEX runs_by_sha ON runs (sha);
CREATE INDEX runs_by_age ON runs (started_at);
CREATE INDEX runs_unfinished ON runs (id) WHERE result IS NULL;
CREATE TABLE statuses (
     version INTEGER PRIMARY KEY AUTOINCREMENT,
     sha TEXT NOT NULL,
     context TEXT NOT NULL COLLATE NOCASE,
     repo TEXT NOT NULL,
     clone TEXT NOT NULL,
     run TEXT NOT NULL,
     state TEXT NOT NULL,
     description TEXT NOT NULL,
     updated_at INTEGER NOT NULL,
     posted_to TEXT,
     failure TEXT,
     UNIQUE (sha, context, repo)
   );
INSERT INTO statuses VALUES (2,'1da77392e95b43800df9ac1809080170015a868b','Validate (local)','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','01a2d55ae3ab7293ad97b525899d26ae','failure','Tests failed',1798875833351,'127.0.0.1:40821/acme/app',NULL);
INSERT INTO statuses VALUES (4,'3664e26808afca38b9be95d22932e4016c00d17e','Validate (local)','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','01a2d55ae6a077dab5baa096673e42c7','failure','Tests failed',1798875834126,'127.0.0.1:40821/acme/app',NULL);
INSERT INTO statuses VALUES (6,'156b7ffc38f2f301b03e1f714f9f5cd638a2b4c9','Validate (local)','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','01a2d55ae90f7420913c3c3b7f60cda8','success','1 passed (1 reused) in 0.1s: Tests',1798875834711,'127.0.0.1:40821/acme/app',NULL);
INSERT INTO statuses VALUES (8,'87b911aaff203bb79d8ca03fbe6593803d1db9fb','Review (local)','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','01a2d55aeaab76a39ba47e3252e0515d','failure','Changes Requested: 1 major',1798875835111,'127.0.0.1:40821/acme/app',NULL);
INSERT INTO statuses VALUES (10,'b8e717eec7b1e635e8b7383cba1b8bed8bd81068','Validate (local)','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','01a2d55aec4a7489a709420082a9e010','success','1 passed (1 reused) in 0.1s: Tests',1798875835536,'127.0.0.1:40821/acme/app',NULL);
INSERT INTO statuses VALUES (11,'c87f2381f1a2aec815c1a4fe2e32d7e57e89ea25','Validate (local)','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','01a2d55af0637501be3d722be5af88a1','success','1 passed (1 reused) in 0.1s: Tests',1798875836613,'127.0.0.1:40821/acme/app',NULL);
INSERT INTO statuses VALUES (12,'c8eabd4411d165d3336aae5bfae9bfb3bea035d6','Validate (local)','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','01a2d55af32f7139b91399c791646c75','success','1 passed (1 reused) in 0.1s: Tests',1798875837290,'127.0.0.1:40821/acme/app',NULL);
INSERT INTO statuses VALUES (13,'49bd465c6b2cba8be01addad2a7dbd36d326c7d5','Validate (local)','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','01a2d55af7577135beaacbad39c25ec3','success','1 passed (1 reused) in 0.1s: Tests',1798875838367,'127.0.0.1:40821/acme/app',NULL);
INSERT INTO statuses VALUES (14,'e106994399dfdb397c5d4dfe06c93a32a6fde13f','Validate (local)','127.0.0.1:40821/acme/app','/user/home/.local/state/drover/repos/app-2e52b548','01a2d55afbb370e09b75f2517bf8b3ed','success','1 passed (1 reused) in 0.1s: Tests',1798875839484,'127.0.0.1:40821/acme/app',NULL);
CREATE INDEX statuses_owed ON statuses (version) WHERE posted_to IS NULL;
CREATE TABLE passes (key TEXT PRIMARY KEY, duration_ms INTEGER, used_at INTEGER NOT NULL);
INSERT INTO passes VALUES ('b81f79c9fca6e808da7718c3b6ef56077d73a659d3185981dd1e7816e6f01012',5,1798875839480);
INSERT INTO passes VALUES ('3ef94e52aaf45c5d5ee0b9d99119f852fb15e2d3f9d15cc6621af7aaee737784',NULL,1798875834119);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO facts VALUES ('pruned-at','1798875833355');
INSERT INTO facts VALUES ('enabled-workflows','{"127.0.0.1:40821/acme/app":{"address":{"kind":"github","host":"127.0.0.1:40821","api":"http://127.0.0.1:40821/api/v3","owner":"acme","name":"app"},"clone":"/user/app","workflows":["self-reviewed","peer-reviewed"]}}');
CREATE TABLE memos (key TEXT PRIMARY KEY, value TEXT NOT NULL, used_at INTEGER NOT NULL);
INSERT INTO memos VALUES ('f2477c3884d5cee84544687ac8ad756b380363a5d04f467857bc9c4e2f745fc9','{"context":"Validate (local)","policy":{},"files":["drover.config.ts"],"producers":[]}',1798875833250);
INSERT INTO memos VALUES ('b91462e27cf61de962863c5530e1bf4b642f5f0021408b86454916ac42df7254','"01a2d55ae442754d884cbde01395ae36"',1798875833517);
INSERT INTO memos VALUES ('shown 127.0.0.1:40821/acme/app#1','"1da77392e95b43800df9ac1809080170015a868b"',1798875833715);
INSERT INTO memos VALUES ('shown 127.0.0.1:40821/acme/app#2','"3664e26808afca38b9be95d22932e4016c00d17e"',1798875834363);
INSERT INTO memos VALUES ('shown 127.0.0.1:40821/acme/app#3','"156b7ffc38f2f301b03e1f714f9f5cd638a2b4c9"',1798875834861);
INSERT INTO memos VALUES ('f4ced0d1c87a5f96bff7fbbbb2d7aff1084f2d27a1ce6ebc2303f142cc971332','{"summary":"Fine","findings":[],"policyKey":"f89b327edec2a3e28fefe96a916f54012a946a2da3d999734dbc8bccfea9af6f","digests":{"reviewed.txt":"19673f6c2b7ce1bb0535c91a9116c775"}}',1798875835110);
INSERT INTO memos VALUES ('2b2636cb008af4e1b91dae2669d1f9e59c6577636ae9c887a280ace70e209aba','"f4ced0d1c87a5f96bff7fbbbb2d7aff1084f2d27a1ce6ebc2303f142cc971332"',1798875835110);
INSERT INTO memos VALUES ('9ca523873e84ff3f4c27ff60c3b9ca2ca531d1e5e6ff8538519eeecf7885f57c','{"summary":"Bad","findings":[{"id":"b7e4825a","path":"reviewed.txt","line":1,"severity":"major","title":"Wrong","scenario":"It fails.","fix":"Mend it.","anchor":{"text":"text","repeats":0},"judges":["security"],"verified":true}],"policyKey":"f89b327edec2a3e28fefe96a916f54012a946a2da3d999734dbc8bccfea9af6f","digests":{"reviewed.txt":"19673f6c2b7ce1bb0535c91a9116c775"}}',1798875835110);
INSERT INTO memos VALUES ('c90058d9945f8e0ab16473409ba9ff5a6f4bde918634f6fd0d1bda470d8c6760','"9ca523873e84ff3f4c27ff60c3b9ca2ca531d1e5e6ff8538519eeecf7885f57c"',1798875835110);
INSERT INTO memos VALUES ('7a89d537c753d6d40acaf09c74c31c3e2896ad7f33a61acb9af884b00288aea0','{"summary":"Fine","findings":[],"policyKey":"f89b327edec2a3e28fefe96a916f54012a946a2da3d999734dbc8bccfea9af6f","digests":{"reviewed.txt":"19673f6c2b7ce1bb0535c91a9116c775"}}',1798875835110);
INSERT INTO memos VALUES ('34eda9ad0b171ac7ad5f539878ad87e44c45dbe2ef255601b0abc7425e44e40b','"7a89d537c753d6d40acaf09c74c31c3e2896ad7f33a61acb9af884b00288aea0"',1798875835110);
INSERT INTO memos VALUES ('shown 127.0.0.1:40821/acme/app#5','"b8e717eec7b1e635e8b7383cba1b8bed8bd81068"',1798875835589);
INSERT INTO memos VALUES ('shown 127.0.0.1:40821/acme/app#6','"c87f2381f1a2aec815c1a4fe2e32d7e57e89ea25"',1798875836870);
INSERT INTO memos VALUES ('shown 127.0.0.1:40821/acme/app#7','"c8eabd4411d165d3336aae5bfae9bfb3bea035d6"',1798875837524);
INSERT INTO memos VALUES ('shown 127.0.0.1:40821/acme/app#8','"49bd465c6b2cba8be01addad2a7dbd36d326c7d5"',1798875839039);
INSERT INTO memos VALUES ('shown 127.0.0.1:40821/acme/app#9','"e106994399dfdb397c5d4dfe06c93a32a6fde13f"',1798875839751);
CREATE TABLE dismissals (
     repo TEXT NOT NULL,
     id TEXT NOT NULL,
     finding TEXT NOT NULL,
     reason TEXT NOT NULL,
     PRIMARY KEY (repo, id)
   );
CREATE TABLE spend (
     at INTEGER NOT NULL,
     repo TEXT NOT NULL,
     subject TEXT NOT NULL,
     role TEXT NOT NULL,
     tokens INTEGER NOT NULL,
     cost_usd REAL NOT NULL
   );
INSERT INTO spend VALUES (1798875833644,'127.0.0.1:40821/acme/app','#1','fix',0,0.0);
INSERT INTO spend VALUES (1798875834306,'127.0.0.1:40821/acme/app','#2','fix',0,0.0);
INSERT INTO spend VALUES (1798875834792,'127.0.0.1:40821/acme/app','#3','comments',0,0.0);
INSERT INTO spend VALUES (1798875835090,'127.0.0.1:40821/acme/app','#4','security',0,0.0);
INSERT INTO spend VALUES (1798875835092,'127.0.0.1:40821/acme/app','#4','review',0,0.0);
INSERT INTO spend VALUES (1798875835096,'127.0.0.1:40821/acme/app','#4','maintenance',0,0.0);
INSERT INTO spend VALUES (1798875835110,'127.0.0.1:40821/acme/app','#4','verify',0,0.0);
INSERT INTO spend VALUES (1798875836083,'127.0.0.1:40821/acme/app','task:1','plan',0,0.0);
INSERT INTO spend VALUES (1798875836269,'127.0.0.1:40821/acme/app','task:2','plan',0,0.0);
INSERT INTO spend VALUES (1798875836439,'127.0.0.1:40821/acme/app','task:2','implement',0,0.0);
INSERT INTO spend VALUES (1798875837041,'127.0.0.1:40821/acme/app','task:3','plan',0,0.0);
INSERT INTO spend VALUES (1798875837158,'127.0.0.1:40821/acme/app','task:3','implement',0,0.0);
INSERT INTO spend VALUES (1798875837806,'127.0.0.1:40821/acme/app','task:4','plan',0,0.0);
INSERT INTO spend VALUES (1798875838023,'127.0.0.1:40821/acme/app','task:5','plan',0,0.0);
INSERT INTO spend VALUES (1798875838176,'127.0.0.1:40821/acme/app','task:5','implement',0,0.0);
INSERT INTO spend VALUES (1798875839199,'127.0.0.1:40821/acme/app','task:6','plan',0,0.0);
INSERT INTO spend VALUES (1798875839333,'127.0.0.1:40821/acme/app','task:6','implement',0,0.0);
CREATE INDEX spend_by_subject ON spend (repo, subject);
CREATE INDEX spend_by_time ON spend (at);
CREATE TABLE events (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     repo TEXT NOT NULL,
     subject TEXT NOT NULL,
     at INTEGER NOT NULL,
     event TEXT NOT NULL
   );
INSERT INTO events VALUES (1,'127.0.0.1:40821/acme/app','#1',1798875833259,'{"type":"started","what":"validate","head":"1da77392e95b43800df9ac1809080170015a868b"}');
INSERT INTO events VALUES (2,'127.0.0.1:40821/acme/app','#1',1798875833544,'{"type":"triaged","head":"1da77392e95b43800df9ac1809080170015a868b","base":"dbc82176b9c1c02c013829d015b6894446e73ec4","triage":{"cause":"real","excerpt":"Tests failed: sh -c ! grep bug app.txt exited with 1\n$ sh -c ! grep bug app.txt\nbug","checkId":"01a2d55ae3ab7293ad97b525899d26ae:Tests","key":"local:Tests","name":"Tests","url":"","signature":{"id":"4d34a29c7045d551","title":"Tests: bug"}}}');
INSERT INTO events VALUES (3,'127.0.0.1:40821/acme/app','#1',1798875833603,'{"type":"attempted","head":"1da77392e95b43800df9ac1809080170015a868b","origin":"1da77392e95b43800df9ac1809080170015a868b","arm":"ci","keys":["local:Tests"],"problems":["local:Tests"]}');
INSERT INTO events VALUES (4,'127.0.0.1:40821/acme/app','#1',1798875833668,'{"type":"held","candidate":{"from":"1da77392e95b43800df9ac1809080170015a868b","to":"0d1b04c759bb0aae075f02f903042d2a8d0b8509","arm":"ci","keys":["local:Tests"],"summary":"Fix Tests\n\nMended it","answers":[],"cleanMerge":false},"objections":["drover.config.ts is protected."],"diff":"diff --git a/app.txt b/app.txt\nindex 93f371e..6840ba8 100644\n--- a/app.txt\n+++ b/app.txt\n@@ -1 +1 @@\n-bug\n+mended\n\\ No newline at end of file\ndiff --git a/drover.config.ts b/drover.config.ts\nindex fbb3c71..6840ba8 100644\n--- a/drover.config.ts\n+++ b/drover.config.ts\n@@ -1 +1 @@\n-export default {\"checks\":[{\"name\":\"Tests\",\"run\":[\"sh\",\"-c\",\"! grep bug app.txt\"],\"inputs\":[\"app.txt\"]}]};\n+mended\n\\ No newline at end of file"}');
INSERT INTO events VALUES (5,'127.0.0.1:40821/acme/app','#1',1798875833670,'{"type":"ended","attempt":3,"uncounted":false}');
INSERT INTO events VALUES (6,'127.0.0.1:40821/acme/app','#2',1798875834011,'{"type":"started","what":"validate","head":"3664e26808afca38b9be95d22932e4016c00d17e"}');
INSERT INTO events VALUES (7,'127.0.0.1:40821/acme/app','#2',1798875834222,'{"type":"triaged","head":"3664e26808afca38b9be95d22932e4016c00d17e","base":"dbc82176b9c1c02c013829d015b6894446e73ec4","triage":{"cause":"real","excerpt":"Tests failed: sh -c ! grep bug app.txt exited with 1\n$ sh -c ! grep bug app.txt\nbug","checkId":"01a2d55ae6a077dab5baa096673e42c7:Tests","key":"local:Tests","name":"Tests","url":"","signature":{"id":"4d34a29c7045d551","title":"Tests: bug"}}}');
INSERT INTO events VALUES (8,'127.0.0.1:40821/acme/app','#2',1798875834279,'{"type":"attempted","head":"3664e26808afca38b9be95d22932e4016c00d17e","origin":"3664e26808afca38b9be95d22932e4016c00d17e","arm":"ci","keys":["local:Tests"],"problems":["local:Tests"]}');
INSERT INTO events VALUES (9,'127.0.0.1:40821/acme/app','#2',1798875834317,'{"type":"failed","head":"3664e26808afca38b9be95d22932e4016c00d17e","keys":["local:Tests"],"reason":"the agent gave up: Too hard","feedback":"Too hard","gaveUp":true}');
INSERT INTO events VALUES (10,'127.0.0.1:40821/acme/app','#2',1798875834319,'{"type":"ended","attempt":8,"uncounted":false}');
INSERT INTO events VALUES (11,'127.0.0.1:40821/acme/app','#3',1798875834633,'{"type":"started","what":"validate","head":"156b7ffc38f2f301b03e1f714f9f5cd638a2b4c9"}');
INSERT INTO events VALUES (12,'127.0.0.1:40821/acme/app','#3',1798875834759,'{"type":"attempted","head":"156b7ffc38f2f301b03e1f714f9f5cd638a2b4c9","origin":"156b7ffc38f2f301b03e1f714f9f5cd638a2b4c9","arm":"comments","keys":["4d674dde4002cf47"],"problems":["4d674dde4002cf47"]}');
INSERT INTO events VALUES (13,'127.0.0.1:40821/acme/app','#3',1798875834817,'{"type":"answered","answers":[{"key":"4d674dde4002cf47","decision":"disagree","reply":"It is right"}]}');
INSERT INTO events VALUES (14,'127.0.0.1:40821/acme/app','#3',1798875834818,'{"type":"ended","attempt":12,"uncounted":false}');
INSERT INTO events VALUES (15,'127.0.0.1:40821/acme/app','#5',1798875835458,'{"type":"started","what":"validate","head":"b8e717eec7b1e635e8b7383cba1b8bed8bd81068"}');
INSERT INTO events VALUES (16,'127.0.0.1:40821/acme/app','#5',1798875835788,'{"type":"approved","sha":"b8e717eec7b1e635e8b7383cba1b8bed8bd81068","base":"main","method":"squash","removal":null}');
INSERT INTO events VALUES (17,'127.0.0.1:40821/acme/app','task:1',1798875836069,'{"type":"asked","role":"plan","run":"01a2d55aee92724b9377bd94ba36fbe1"}');
INSERT INTO events VALUES (18,'127.0.0.1:40821/acme/app','task:1',1798875836083,'{"type":"planned","plan":"# Plan","tokens":5000,"heard":0}');
INSERT INTO events VALUES (19,'127.0.0.1:40821/acme/app','task:2',1798875836252,'{"type":"asked","role":"plan","run":"01a2d55aef4b77ff8ba4c0ac9500dd55"}');
INSERT INTO events VALUES (20,'127.0.0.1:40821/acme/app','task:2',1798875836269,'{"type":"planned","plan":"# Plan","tokens":5000,"heard":0}');
INSERT INTO events VALUES (21,'127.0.0.1:40821/acme/app','task:2',1798875836345,'{"type":"moved","to":"ITERATING","by":"user"}');
INSERT INTO events VALUES (22,'127.0.0.1:40821/acme/app','task:2',1798875836426,'{"type":"asked","role":"implement","run":"01a2d55aeff27759b1402c223cc2defa"}');
INSERT INTO events VALUES (23,'127.0.0.1:40821/acme/app','task:2',1798875836471,'{"type":"drafted","sha":"c87f2381f1a2aec815c1a4fe2e32d7e57e89ea25","from":"dbc82176b9c1c02c013829d015b6894446e73ec4","summary":"Mended it","heard":0}');
INSERT INTO events VALUES (24,'127.0.0.1:40821/acme/app','task:2',1798875836614,'{"type":"passed","sha":"c87f2381f1a2aec815c1a4fe2e32d7e57e89ea25"}');
INSERT INTO events VALUES (25,'127.0.0.1:40821/acme/app','task:2',1798875836656,'{"type":"pushed","sha":"c87f2381f1a2aec815c1a4fe2e32d7e57e89ea25"}');
INSERT INTO events VALUES (26,'127.0.0.1:40821/acme/app','task:2',1798875836745,'{"type":"opened","number":6,"url":"http://127.0.0.1:40821/acme/app/pull/6"}');
INSERT INTO events VALUES (27,'127.0.0.1:40821/acme/app','task:3',1798875837030,'{"type":"asked","role":"plan","run":"01a2d55af25977f489a3269f124a11b2"}');
INSERT INTO events VALUES (28,'127.0.0.1:40821/acme/app','task:3',1798875837042,'{"type":"planned","plan":"# Plan","tokens":5000,"heard":0}');
INSERT INTO events VALUES (29,'127.0.0.1:40821/acme/app','task:3',1798875837095,'{"type":"moved","to":"ITERATING","by":"user"}');
INSERT INTO events VALUES (30,'127.0.0.1:40821/acme/app','task:3',1798875837146,'{"type":"asked","role":"implement","run":"01a2d55af2cb770d823a14bec4b14db8"}');
INSERT INTO events VALUES (31,'127.0.0.1:40821/acme/app','task:3',1798875837190,'{"type":"drafted","sha":"c8eabd4411d165d3336aae5bfae9bfb3bea035d6","from":"dbc82176b9c1c02c013829d015b6894446e73ec4","summary":"Mended it","heard":0}');
INSERT INTO events VALUES (32,'127.0.0.1:40821/acme/app','task:3',1798875837291,'{"type":"passed","sha":"c8eabd4411d165d3336aae5bfae9bfb3bea035d6"}');
INSERT INTO events VALUES (33,'127.0.0.1:40821/acme/app','task:3',1798875837321,'{"type":"pushed","sha":"c8eabd4411d165d3336aae5bfae9bfb3bea035d6"}');
INSERT INTO events VALUES (34,'127.0.0.1:40821/acme/app','task:3',1798875837402,'{"type":"opened","number":7,"url":"http://127.0.0.1:40821/acme/app/pull/7"}');
INSERT INTO events VALUES (35,'127.0.0.1:40821/acme/app','task:3',1798875837659,'{"type":"moved","to":"MERGING","by":"user","sha":"c8eabd4411d165d3336aae5bfae9bfb3bea035d6"}');
INSERT INTO events VALUES (36,'127.0.0.1:40821/acme/app','#7',1798875837659,'{"type":"approved","sha":"c8eabd4411d165d3336aae5bfae9bfb3bea035d6","base":"main","removal":null}');
INSERT INTO events VALUES (37,'127.0.0.1:40821/acme/app','task:3',1798875837659,'{"type":"detached"}');
INSERT INTO events VALUES (38,'127.0.0.1:40821/acme/app','task:4',1798875837794,'{"type":"asked","role":"plan","run":"01a2d55af5567404b5735230e6d10349"}');
INSERT INTO events VALUES (39,'127.0.0.1:40821/acme/app','task:4',1798875837806,'{"type":"planned","plan":"# Plan","tokens":5000,"heard":0}');
INSERT INTO events VALUES (40,'127.0.0.1:40821/acme/app','task:4',1798875837848,'{"type":"moved","to":"DROPPED","by":"user","why":"you dropped it"}');
INSERT INTO events VALUES (41,'127.0.0.1:40821/acme/app','task:5',1798875838009,'{"type":"asked","role":"plan","run":"01a2d55af62a75239e3c7b9e3764cc52"}');
INSERT INTO events VALUES (42,'127.0.0.1:40821/acme/app','task:5',1798875838023,'{"type":"planned","plan":"# Plan","tokens":5000,"heard":0}');
INSERT INTO events VALUES (43,'127.0.0.1:40821/acme/app','task:5',1798875838094,'{"type":"moved","to":"ITERATING","by":"user"}');
INSERT INTO events VALUES (44,'127.0.0.1:40821/acme/app','task:5',1798875838157,'{"type":"asked","role":"implement","run":"01a2d55af6b6778e95fe9692606d61ce"}');
INSERT INTO events VALUES (45,'127.0.0.1:40821/acme/app','task:5',1798875838225,'{"type":"drafted","sha":"49bd465c6b2cba8be01addad2a7dbd36d326c7d5","from":"dbc82176b9c1c02c013829d015b6894446e73ec4","summary":"Mended it","heard":0}');
INSERT INTO events VALUES (46,'127.0.0.1:40821/acme/app','task:5',1798875838370,'{"type":"passed","sha":"49bd465c6b2cba8be01addad2a7dbd36d326c7d5"}');
INSERT INTO events VALUES (47,'127.0.0.1:40821/acme/app','task:5',1798875838421,'{"type":"pushed","sha":"49bd465c6b2cba8be01addad2a7dbd36d326c7d5"}');
INSERT INTO events VALUES (48,'127.0.0.1:40821/acme/app','task:5',1798875838529,'{"type":"opened","number":8,"url":"http://127.0.0.1:40821/acme/app/pull/8"}');
INSERT INTO events VALUES (49,'127.0.0.1:40821/acme/app','task:5',1798875838993,'{"type":"moved","to":"REVIEW","by":"user","sha":"49bd465c6b2cba8be01addad2a7dbd36d326c7d5"}');
INSERT INTO events VALUES (50,'127.0.0.1:40821/acme/app','task:6',1798875839188,'{"type":"asked","role":"plan","run":"01a2d55afac7705e9dbdebafd285e40b"}');
INSERT INTO events VALUES (51,'127.0.0.1:40821/acme/app','task:6',1798875839199,'{"type":"planned","plan":"# Plan","tokens":5000,"heard":0}');
INSERT INTO events VALUES (52,'127.0.0.1:40821/acme/app','task:6',1798875839261,'{"type":"moved","to":"ITERATING","by":"user"}');
INSERT INTO events VALUES (53,'127.0.0.1:40821/acme/app','task:6',1798875839321,'{"type":"asked","role":"implement","run":"01a2d55afb4671fabe5def551d7f0068"}');
INSERT INTO events VALUES (54,'127.0.0.1:40821/acme/app','task:6',1798875839362,'{"type":"drafted","sha":"e106994399dfdb397c5d4dfe06c93a32a6fde13f","from":"dbc82176b9c1c02c013829d015b6894446e73ec4","summary":"Mended it","heard":0}');
INSERT INTO events VALUES (55,'127.0.0.1:40821/acme/app','task:6',1798875839486,'{"type":"passed","sha":"e106994399dfdb397c5d4dfe06c93a32a6fde13f"}');
INSERT INTO events VALUES (56,'127.0.0.1:40821/acme/app','task:6',1798875839520,'{"type":"pushed","sha":"e106994399dfdb397c5d4dfe06c93a32a6fde13f"}');
INSERT INTO events VALUES (57,'127.0.0.1:40821/acme/app','task:6',1798875839610,'{"type":"opened","number":9,"url":"http://127.0.0.1:40821/acme/app/pull/9"}');
INSERT INTO events VALUES (58,'127.0.0.1:40821/acme/app','task:6',1798875839919,'{"type":"moved","to":"MERGING","by":"user","sha":"e106994399dfdb397c5d4dfe06c93a32a6fde13f"}');
INSERT INTO events VALUES (59,'127.0.0.1:40821/acme/app','#9',1798875839919,'{"type":"approved","sha":"e106994399dfdb397c5d4dfe06c93a32a6fde13f","base":"main","removal":null}');
INSERT INTO events VALUES (60,'127.0.0.1:40821/acme/app','#9',1798875840001,'{"type":"readied"}');
INSERT INTO events VALUES (61,'127.0.0.1:40821/acme/app','#9',1798875840108,'{"type":"merging","sha":"e106994399dfdb397c5d4dfe06c93a32a6fde13f","queue":false,"removal":null}');
INSERT INTO events VALUES (62,'127.0.0.1:40821/acme/app','#9',1798875840149,'{"type":"merge-answered","sha":"e106994399dfdb397c5d4dfe06c93a32a6fde13f","outcome":"accepted","conditions":"e3f07036cff2119c220bb939aa3d1056ec0289cbc2a021fe29e0226e93f41287"}');
INSERT INTO events VALUES (63,'127.0.0.1:40821/acme/app','task:6',1798875840190,'{"type":"moved","to":"COMPLETE","by":"drover","why":"its pull request has merged"}');
CREATE INDEX events_by_subject ON events (repo, subject);
CREATE TABLE pulls (
     repo TEXT NOT NULL,
     number INTEGER NOT NULL,
     view TEXT NOT NULL,
     updated_at INTEGER NOT NULL,
     PRIMARY KEY (repo, number)
   );
INSERT INTO pulls VALUES ('127.0.0.1:40821/acme/app',1,'{"repo":"127.0.0.1:40821/acme/app","address":{"kind":"github","host":"127.0.0.1:40821","api":"http://127.0.0.1:40821/api/v3","owner":"acme","name":"app"},"number":1,"url":"http://127.0.0.1:40821/acme/app/pull/1","title":"Merge held","draft":false,"branch":"held","sha":"1da77392e95b43800df9ac1809080170015a868b","baseSha":"dbc82176b9c1c02c013829d015b6894446e73ec4","headSince":1798875833251,"lookedAt":1798875833713,"state":"needs-you","reason":"A repair is held: drover.config.ts is protected.","needs":[{"key":"change:0d1b04c759bb0aae075f02f903042d2a8d0b8509","kind":"change","title":"A repair is held: drover.config.ts is protected.","detail":"Fix Tests\n\nMended it\n\ndiff --git a/app.txt b/app.txt\nindex 93f371e..6840ba8 100644\n--- a/app.txt\n+++ b/app.txt\n@@ -1 +1 @@\n-bug\n+mended\n\\ No newline at end of file\ndiff --git a/drover.config.ts b/drover.config.ts\nindex fbb3c71..6840ba8 100644\n--- a/drover.config.ts\n+++ b/drover.config.ts\n@@ -1 +1 @@\n-export default {\"checks\":[{\"name\":\"Tests\",\"run\":[\"sh\",\"-c\",\"! grep bug app.txt\"],\"inputs\":[\"app.txt\"]}]};\n+mended\n\\ No newline at end of file","commit":"0d1b04c759bb0aae075f02f903042d2a8d0b8509"}],"lastEvent":5,"checks":"failed","hostedChecks":[{"name":"Validate (local)","state":"failed","url":""}],"review":null,"conflicting":false,"approvedBy":[],"merging":false,"clone":"/user/app","choices":{}}',1798875833713);
INSERT INTO pulls VALUES ('127.0.0.1:40821/acme/app',2,'{"repo":"127.0.0.1:40821/acme/app","address":{"kind":"github","host":"127.0.0.1:40821","api":"http://127.0.0.1:40821/api/v3","owner":"acme","name":"app"},"number":2,"url":"http://127.0.0.1:40821/acme/app/pull/2","title":"Merge limited","draft":false,"branch":"limited","sha":"3664e26808afca38b9be95d22932e4016c00d17e","baseSha":"dbc82176b9c1c02c013829d015b6894446e73ec4","headSince":1798875834000,"lookedAt":1798875834362,"state":"needs-you","reason":"Tests: the agent gave up: Too hard","needs":[{"key":"cap:local:Tests","kind":"cap","title":"Tests: the agent gave up: Too hard","detail":"Too hard"}],"lastEvent":10,"checks":"failed","hostedChecks":[{"name":"Validate (local)","state":"failed","url":""}],"review":null,"conflicting":false,"approvedBy":[],"merging":false,"clone":"/user/app","choices":{}}',1798875834362);
INSERT INTO pulls VALUES ('127.0.0.1:40821/acme/app',3,'{"repo":"127.0.0.1:40821/acme/app","address":{"kind":"github","host":"127.0.0.1:40821","api":"http://127.0.0.1:40821/api/v3","owner":"acme","name":"app"},"number":3,"url":"http://127.0.0.1:40821/acme/app/pull/3","title":"Merge reply","draft":false,"branch":"reply","sha":"156b7ffc38f2f301b03e1f714f9f5cd638a2b4c9","baseSha":"dbc82176b9c1c02c013829d015b6894446e73ec4","headSince":1798875834609,"lookedAt":1798875834861,"state":"needs-you","reason":"The agent disagrees with colleague''s comment on reply.txt","needs":[{"key":"reply:4d674dde4002cf47","kind":"reply","title":"The agent disagrees with colleague''s comment on reply.txt","detail":"colleague: Change it","draft":"It is right","url":"http://127.0.0.1:40821/acme/app/pull/3#discussion_r4294967308"}],"lastEvent":14,"checks":"passed","hostedChecks":[{"name":"Validate (local)","state":"passed","url":""}],"review":null,"conflicting":false,"approvedBy":[],"merging":false,"clone":"/user/app","choices":{}}',1798875834861);
INSERT INTO pulls VALUES ('127.0.0.1:40821/acme/app',5,'{"repo":"127.0.0.1:40821/acme/app","address":{"kind":"github","host":"127.0.0.1:40821","api":"http://127.0.0.1:40821/api/v3","owner":"acme","name":"app"},"number":5,"url":"http://127.0.0.1:40821/acme/app/pull/5","title":"Merge approved","draft":false,"branch":"approved","sha":"b8e717eec7b1e635e8b7383cba1b8bed8bd81068","baseSha":"dbc82176b9c1c02c013829d015b6894446e73ec4","headSince":1798875835448,"lookedAt":1798875835841,"state":"working","reason":"merge it, by the squash method","needs":[],"lastEvent":16,"checks":"passed","hostedChecks":[{"name":"Validate (local)","state":"passed","url":""}],"review":null,"conflicting":false,"approvedBy":[],"merging":true,"clone":"/user/app","choices":{}}',1798875835841);
INSERT INTO pulls VALUES ('127.0.0.1:40821/acme/app',6,'{"repo":"127.0.0.1:40821/acme/app","address":{"kind":"github","host":"127.0.0.1:40821","api":"http://127.0.0.1:40821/api/v3","owner":"acme","name":"app"},"number":6,"url":"http://127.0.0.1:40821/acme/app/pull/6","title":"ITERATING","draft":true,"branch":"drover/2-iterating-eb6d","sha":"c87f2381f1a2aec815c1a4fe2e32d7e57e89ea25","baseSha":"dbc82176b9c1c02c013829d015b6894446e73ec4","headSince":1798875836821,"lookedAt":1798875836869,"state":"green","reason":"it is green","needs":[],"lastEvent":0,"checks":"passed","hostedChecks":[{"name":"Validate (local)","state":"passed","url":""}],"review":null,"conflicting":false,"approvedBy":[],"merging":false,"clone":"/user/app","choices":{}}',1798875836869);
INSERT INTO pulls VALUES ('127.0.0.1:40821/acme/app',7,'{"repo":"127.0.0.1:40821/acme/app","address":{"kind":"github","host":"127.0.0.1:40821","api":"http://127.0.0.1:40821/api/v3","owner":"acme","name":"app"},"number":7,"url":"http://127.0.0.1:40821/acme/app/pull/7","title":"MERGING","draft":true,"branch":"drover/3-merging-4f69","sha":"c8eabd4411d165d3336aae5bfae9bfb3bea035d6","baseSha":"dbc82176b9c1c02c013829d015b6894446e73ec4","headSince":1798875837479,"lookedAt":1798875837654,"state":"green","reason":"it is green","needs":[],"lastEvent":0,"checks":"passed","hostedChecks":[{"name":"Validate (local)","state":"passed","url":""}],"review":null,"conflicting":false,"approvedBy":[],"merging":false,"clone":"/user/app","choices":{}}',1798875837654);
INSERT INTO pulls VALUES ('127.0.0.1:40821/acme/app',8,'{"repo":"127.0.0.1:40821/acme/app","address":{"kind":"github","host":"127.0.0.1:40821","api":"http://127.0.0.1:40821/api/v3","owner":"acme","name":"app"},"number":8,"url":"http://127.0.0.1:40821/acme/app/pull/8","title":"REVIEW","draft":false,"branch":"drover/5-review-5a8e","sha":"49bd465c6b2cba8be01addad2a7dbd36d326c7d5","baseSha":"dbc82176b9c1c02c013829d015b6894446e73ec4","headSince":1798875838661,"lookedAt":1798875839038,"state":"green","reason":"it is green","needs":[],"lastEvent":0,"checks":"passed","hostedChecks":[{"name":"Validate (local)","state":"passed","url":""}],"review":null,"conflicting":false,"approvedBy":[],"merging":false,"clone":"/user/app","choices":{}}',1798875839038);
INSERT INTO pulls VALUES ('127.0.0.1:40821/acme/app',9,'{"repo":"127.0.0.1:40821/acme/app","address":{"kind":"github","host":"127.0.0.1:40821","api":"http://127.0.0.1:40821/api/v3","owner":"acme","name":"app"},"number":9,"url":"http://127.0.0.1:40821/acme/app/pull/9","title":"COMPLETE","draft":false,"branch":"drover/6-complete-6329","sha":"e106994399dfdb397c5d4dfe06c93a32a6fde13f","baseSha":"dbc82176b9c1c02c013829d015b6894446e73ec4","headSince":1798875840189,"lookedAt":1798875840189,"state":"merged","reason":"it is merged","needs":[],"lastEvent":0,"checks":"passed","hostedChecks":[{"name":"Validate (local)","state":"passed","url":""}],"review":null,"conflicting":false,"clone":"/user/app","choices":{}}',1798875840189);
CREATE TABLE tasks (id INTEGER PRIMARY KEY AUTOINCREMENT, task TEXT NOT NULL);
INSERT INTO tasks VALUES (1,'{"repo":"127.0.0.1:40821/acme/app","address":{"kind":"github","host":"127.0.0.1:40821","api":"http://127.0.0.1:40821/api/v3","owner":"acme","name":"app"},"headRepo":{"owner":"acme","name":"app"},"clone":"/user/app","workflow":"self-reviewed","request":"PLANNING","slug":"planning-c3e5","base":"main"}');
INSERT INTO tasks VALUES (2,'{"repo":"127.0.0.1:40821/acme/app","address":{"kind":"github","host":"127.0.0.1:40821","api":"http://127.0.0.1:40821/api/v3","owner":"acme","name":"app"},"headRepo":{"owner":"acme","name":"app"},"clone":"/user/app","workflow":"self-reviewed","request":"ITERATING","slug":"iterating-eb6d","base":"main"}');
INSERT INTO tasks VALUES (3,'{"repo":"127.0.0.1:40821/acme/app","address":{"kind":"github","host":"127.0.0.1:40821","api":"http://127.0.0.1:40821/api/v3","owner":"acme","name":"app"},"headRepo":{"owner":"acme","name":"app"},"clone":"/user/app","workflow":"self-reviewed","request":"MERGING","slug":"merging-4f69","base":"main"}');
INSERT INTO tasks VALUES (4,'{"repo":"127.0.0.1:40821/acme/app","address":{"kind":"github","host":"127.0.0.1:40821","api":"http://127.0.0.1:40821/api/v3","owner":"acme","name":"app"},"headRepo":{"owner":"acme","name":"app"},"clone":"/user/app","workflow":"self-reviewed","request":"DROPPED","slug":"dropped-6a22","base":"main"}');
INSERT INTO tasks VALUES (5,'{"repo":"127.0.0.1:40821/acme/app","address":{"kind":"github","host":"127.0.0.1:40821","api":"http://127.0.0.1:40821/api/v3","owner":"acme","name":"app"},"headRepo":{"owner":"acme","name":"app"},"clone":"/user/app","workflow":"peer-reviewed","request":"REVIEW","slug":"review-5a8e","base":"main"}');
INSERT INTO tasks VALUES (6,'{"repo":"127.0.0.1:40821/acme/app","address":{"kind":"github","host":"127.0.0.1:40821","api":"http://127.0.0.1:40821/api/v3","owner":"acme","name":"app"},"headRepo":{"owner":"acme","name":"app"},"clone":"/user/app","workflow":"self-reviewed","request":"COMPLETE","slug":"complete-6329","base":"main"}');
CREATE TABLE flakes (
     repo TEXT NOT NULL,
     signature TEXT NOT NULL,
     occurrence TEXT NOT NULL,
     title TEXT NOT NULL,
     check_name TEXT NOT NULL,
     at INTEGER NOT NULL,
     PRIMARY KEY (repo, signature, occurrence)
   );
CREATE TABLE outbox (
     key TEXT PRIMARY KEY,
     service TEXT NOT NULL,
     payload TEXT,
     queued_at INTEGER NOT NULL,
     tried_at INTEGER,
     refusals INTEGER NOT NULL DEFAULT 0,
     due_at INTEGER NOT NULL DEFAULT 0
   );
