-- A file that a sync removed has the status `removed`, no folder, and a `path` that no other file can have. It keeps
-- its versions, and `updated_at` says when it went.
ALTER TABLE files ADD COLUMN removed_from TEXT;
CREATE INDEX files_removed ON files (project, removed_from) WHERE removed_from IS NOT NULL;

DROP VIEW current_files;
CREATE VIEW current_files AS
SELECT files.*, number, content, size, hash, mime, upload_path FROM files JOIN versions ON versions.id = files.version
WHERE removed_from IS NULL;
CREATE VIEW removed_files AS
SELECT files.id, project, removed_from AS path, name, title, description, kind, version, ingest, status, problem,
    problem_code, attempts, reader, files.created_at, updated_at, number, content, size, hash, mime, upload_path
FROM files JOIN versions ON versions.id = files.version WHERE removed_from IS NOT NULL;

-- The page is archived only because its file has no text for now, and comes back with it.
ALTER TABLE pages ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0;

CREATE INDEX cited_by_source ON cited (source);

-- Files that a card cited when they were deleted. One that comes again, to its path or with its bytes, gets its id back.
CREATE TABLE missed_files (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    path TEXT NOT NULL,
    hash TEXT NOT NULL
);
CREATE INDEX missed_by_path ON missed_files (project, path);
CREATE INDEX missed_by_hash ON missed_files (project, hash);

-- The ids of deleted conversations. A capture sends one again that is merely missing, as after a restore.
CREATE TABLE deleted_conversations (id TEXT PRIMARY KEY) WITHOUT ROWID;

-- What stands in code is no longer a link.
INSERT OR IGNORE INTO outdated SELECT id FROM pages WHERE written;

-- What a file says of its place among others, if it says anything, and what others may call it. Both go with its text.
CREATE TABLE standings (file TEXT PRIMARY KEY REFERENCES texts ON DELETE CASCADE, said TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE file_names (
    file TEXT NOT NULL REFERENCES texts ON DELETE CASCADE,
    name TEXT NOT NULL,
    PRIMARY KEY (file, name)
) WITHOUT ROWID;
CREATE INDEX files_called ON file_names (name);

-- Beside the model that embeds, there may be one that reranks and one that reads.
ALTER TABLE model ADD COLUMN task TEXT NOT NULL DEFAULT 'embed';
CREATE TABLE tensors (task TEXT NOT NULL, name TEXT NOT NULL, weights BLOB NOT NULL, PRIMARY KEY (task, name));
CREATE TABLE pieces (task TEXT NOT NULL, name TEXT NOT NULL, weights BLOB NOT NULL, PRIMARY KEY (task, name));
INSERT INTO tensors SELECT 'embed', * FROM model_tensors;
INSERT INTO pieces SELECT 'embed', * FROM model_pieces;
DROP TABLE model_tensors;
DROP TABLE model_pieces;
DROP TRIGGER passage_added;
CREATE TRIGGER passage_added AFTER INSERT ON passages WHEN new.conversation IS NULL BEGIN
    INSERT INTO unembedded (passage) SELECT new.id FROM model WHERE task = 'embed';
END;

-- The version of the file that the page cites, or '' if the source is no file. It is NULL where the page cites several
-- versions or was last saved in an earlier format, and then only the page itself can say whether it is stale.
ALTER TABLE cited ADD COLUMN version TEXT;

-- Each page of a list goes on in an index where the one before ended, with no sort.
CREATE INDEX pages_by_time ON pages (updated_at, id);
CREATE INDEX pages_by_age ON pages (created_at, id);
DROP INDEX files_by_folder;
CREATE INDEX files_by_folder ON files (folder, updated_at, id);
CREATE INDEX files_by_place ON files (folder, path);
CREATE INDEX files_in_trash ON files (updated_at, id) WHERE removed_from IS NOT NULL;
DROP INDEX folders_by_parent;
CREATE INDEX folders_by_parent ON folders (parent, path);
CREATE INDEX folders_by_path ON folders (path);
CREATE INDEX proposals_by_time ON proposals (created_at);
CREATE INDEX conversations_by_time ON conversations (subject, updated_at);

-- The pages that each pending proposal changes, and the sources that it cites. One of an earlier format has only '',
-- and may concern any.
CREATE TABLE concerns (
    id TEXT NOT NULL,
    proposal TEXT NOT NULL REFERENCES proposals ON DELETE CASCADE,
    PRIMARY KEY (id, proposal)
) WITHOUT ROWID;
CREATE INDEX concerns_by_proposal ON concerns (proposal);
INSERT INTO concerns SELECT '', id FROM proposals WHERE status = 'pending';
