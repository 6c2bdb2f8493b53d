CREATE TABLE projects (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    slug TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'active',
    description TEXT,
    tags TEXT NOT NULL DEFAULT '[]',
    profile TEXT,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL
);

CREATE TABLE folders (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    parent TEXT,
    path TEXT NOT NULL,
    description TEXT,
    created_at TEXT NOT NULL,
    UNIQUE (project, path)
);
CREATE INDEX folders_by_parent ON folders (parent);

-- One row for each file on its way in. The uploads of a batch are one job; a single upload is its own batch.
CREATE TABLE uploads (
    id TEXT PRIMARY KEY,
    batch TEXT NOT NULL,
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    folder TEXT,
    path TEXT NOT NULL,
    mime TEXT NOT NULL,
    size INTEGER,
    hash TEXT,
    part_size INTEGER NOT NULL,
    ingest INTEGER NOT NULL,
    status TEXT NOT NULL DEFAULT 'open',
    file TEXT,
    version TEXT,
    created_at TEXT NOT NULL,
    expires_at TEXT NOT NULL
);
CREATE INDEX uploads_by_batch ON uploads (batch);
CREATE INDEX uploads_unfinished ON uploads (expires_at) WHERE status != 'completed';

CREATE TABLE parts (
    upload TEXT NOT NULL REFERENCES uploads ON DELETE CASCADE,
    number INTEGER NOT NULL,
    size INTEGER NOT NULL,
    hash TEXT NOT NULL,
    PRIMARY KEY (upload, number)
) WITHOUT ROWID;

-- Original bytes. `content` is the id of the upload that brought them, so completing it copies nothing.
CREATE TABLE chunks (content TEXT NOT NULL, part INTEGER NOT NULL, bytes BLOB NOT NULL);
CREATE INDEX chunks_in_order ON chunks (content, part);
CREATE TRIGGER upload_deleted AFTER DELETE ON uploads WHEN old.status != 'completed' BEGIN
    DELETE FROM chunks WHERE content = old.id;
END;

CREATE TABLE files (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    folder TEXT,
    path TEXT NOT NULL,
    name TEXT NOT NULL,
    title TEXT NOT NULL,
    description TEXT,
    kind TEXT NOT NULL,
    version TEXT NOT NULL,
    ingest INTEGER NOT NULL,
    status TEXT NOT NULL, -- queued, indexed, skipped or failed
    problem TEXT,
    problem_code TEXT,
    attempts INTEGER NOT NULL DEFAULT 0,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    UNIQUE (project, path)
);
CREATE INDEX files_by_folder ON files (folder);
CREATE INDEX files_by_name ON files (name);
CREATE INDEX files_by_status ON files (status, project);
CREATE INDEX files_by_time ON files (updated_at, id);

CREATE TABLE versions (
    id TEXT PRIMARY KEY,
    file TEXT NOT NULL REFERENCES files ON DELETE CASCADE,
    number INTEGER NOT NULL,
    content TEXT NOT NULL,
    size INTEGER NOT NULL,
    hash TEXT NOT NULL,
    mime TEXT NOT NULL,
    upload_path TEXT,
    created_at TEXT NOT NULL,
    UNIQUE (file, number)
);
CREATE TRIGGER version_deleted AFTER DELETE ON versions BEGIN
    DELETE FROM chunks WHERE content = old.content;
END;

CREATE VIEW current_files AS
SELECT files.*, number, content, size, hash, mime, upload_path FROM files JOIN versions ON versions.id = files.version;

-- What was extracted from a file's current version, and for a PDF the line that each page starts on.
CREATE TABLE texts (file TEXT PRIMARY KEY REFERENCES files ON DELETE CASCADE, pages TEXT NOT NULL, text TEXT NOT NULL);

CREATE TABLE pages (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    title TEXT NOT NULL,
    key TEXT NOT NULL, -- the title, folded
    page_type TEXT NOT NULL,
    summary TEXT NOT NULL,
    parent TEXT,
    aliases TEXT NOT NULL,
    previous_titles TEXT NOT NULL,
    archived INTEGER NOT NULL,
    file TEXT, -- the document that it was made from
    written INTEGER NOT NULL, -- it has sections that are not from that document
    revision INTEGER NOT NULL,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL
);
CREATE UNIQUE INDEX pages_by_title ON pages (key, project) WHERE NOT archived;
CREATE INDEX pages_by_project ON pages (project, written);
CREATE INDEX pages_by_parent ON pages (parent);
CREATE INDEX pages_by_file ON pages (file);

-- The slugs of each page's title, aliases and former titles.
CREATE TABLE names (
    page TEXT NOT NULL REFERENCES pages ON DELETE CASCADE,
    slug TEXT NOT NULL,
    PRIMARY KEY (page, slug)
) WITHOUT ROWID;
CREATE INDEX names_by_slug ON names (slug);

CREATE TABLE revisions (
    page TEXT NOT NULL REFERENCES pages ON DELETE CASCADE,
    number INTEGER NOT NULL,
    title TEXT NOT NULL,
    note TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at TEXT NOT NULL,
    sections TEXT NOT NULL,
    PRIMARY KEY (page, number)
);

-- Links hold the slug of a title, so they come alive when such a page appears.
CREATE TABLE links (
    page TEXT NOT NULL REFERENCES pages ON DELETE CASCADE,
    slug TEXT NOT NULL,
    relation TEXT NOT NULL,
    title TEXT NOT NULL,
    PRIMARY KEY (page, slug, relation)
) WITHOUT ROWID;
CREATE INDEX links_by_slug ON links (slug);

CREATE VIEW edges AS
SELECT DISTINCT source.id AS source, target.id AS target, source.project, relation
FROM links JOIN pages source ON source.id = links.page JOIN names USING (slug) JOIN pages target ON target.id = names.page
WHERE +target.project = source.project AND NOT source.archived AND NOT target.archived AND target.id != source.id;

CREATE TABLE cited (
    page TEXT NOT NULL REFERENCES pages ON DELETE CASCADE,
    source TEXT NOT NULL,
    PRIMARY KEY (page, source)
) WITHOUT ROWID;

CREATE TABLE proposals (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    kind TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'pending',
    page TEXT,
    title TEXT NOT NULL,
    summary TEXT NOT NULL,
    hash TEXT NOT NULL,
    changes_tables INTEGER NOT NULL,
    filed_by TEXT NOT NULL,
    created_at TEXT NOT NULL,
    payload TEXT NOT NULL,
    changes TEXT NOT NULL
);
CREATE INDEX proposals_by_status ON proposals (status, created_at);

CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    subject TEXT NOT NULL,
    client TEXT NOT NULL,
    session TEXT NOT NULL,
    project TEXT REFERENCES projects ON DELETE SET NULL,
    title TEXT,
    summary TEXT,
    full_text INTEGER NOT NULL DEFAULT 0,
    interactive INTEGER NOT NULL DEFAULT 0,
    activity TEXT NOT NULL DEFAULT '{}',
    message_count INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0,
    compounded INTEGER NOT NULL DEFAULT 0,
    compounded_at TEXT,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    UNIQUE (subject, client, session)
);

CREATE TABLE messages (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    position INTEGER NOT NULL,
    message TEXT NOT NULL,
    PRIMARY KEY (conversation, position)
);

-- What a search finds. Each passage belongs to one file, page or conversation, and `terms` has the same rowid.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    file TEXT REFERENCES files ON DELETE CASCADE,
    page TEXT REFERENCES pages ON DELETE CASCADE,
    conversation TEXT REFERENCES conversations ON DELETE CASCADE,
    section TEXT NOT NULL,
    heading TEXT NOT NULL,
    line INTEGER NOT NULL,
    pdf_page INTEGER,
    text TEXT NOT NULL
);
CREATE INDEX passages_by_file ON passages (file) WHERE file IS NOT NULL;
CREATE INDEX passages_by_page ON passages (page) WHERE page IS NOT NULL;
CREATE INDEX passages_by_conversation ON passages (conversation) WHERE conversation IS NOT NULL;

-- Text arrives here already segmented and stemmed, so the tokenizer only splits at spaces.
CREATE VIRTUAL TABLE terms USING fts5 (
    shelf, title, heading, body,
    content = '', contentless_delete = 1, tokenize = 'ascii'
);
CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN
    DELETE FROM terms WHERE rowid = old.id;
END;

-- The embedding model, if there is one: a single row, its tensors, and the vector of each piece of its vocabulary.
CREATE TABLE model (name TEXT NOT NULL, config TEXT NOT NULL);
CREATE TABLE model_tensors (name TEXT PRIMARY KEY, weights BLOB NOT NULL);
CREATE TABLE model_pieces (piece TEXT PRIMARY KEY, weights BLOB NOT NULL);

-- While there is a model, each passage of a file or page is in one of these two tables.
CREATE TABLE vectors (
    passage INTEGER PRIMARY KEY REFERENCES passages ON DELETE CASCADE,
    document TEXT NOT NULL,
    vector BLOB NOT NULL
);
CREATE TABLE unembedded (
    ticket INTEGER PRIMARY KEY AUTOINCREMENT,
    passage INTEGER NOT NULL UNIQUE REFERENCES passages ON DELETE CASCADE
);
CREATE TRIGGER passage_added AFTER INSERT ON passages WHEN new.conversation IS NULL BEGIN
    INSERT INTO unembedded (passage) SELECT new.id FROM model;
END;

CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    subject TEXT NOT NULL,
    scopes TEXT NOT NULL,
    projects TEXT NOT NULL,
    created_at TEXT NOT NULL,
    expires_at TEXT NOT NULL
);

-- The replies that an Idempotency-Key brings back.
CREATE TABLE replies (key TEXT PRIMARY KEY, request TEXT NOT NULL, expires_at TEXT NOT NULL, body TEXT NOT NULL);
CREATE INDEX replies_by_expiry ON replies (expires_at);
