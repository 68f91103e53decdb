"""The catalog's tables. A released migration never changes: append a new one."""

MIGRATIONS = (
    """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);

    CREATE TABLE documents (
        id TEXT PRIMARY KEY,
        source TEXT NOT NULL,
        live INTEGER NOT NULL,
        kind TEXT NOT NULL,
        title TEXT NOT NULL,
        url TEXT NOT NULL,
        parent TEXT,
        channel TEXT,
        audience TEXT,
        last_edited_time TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        indexed_at TEXT NOT NULL
    );
    CREATE INDEX documents_by_source ON documents (source, kind);
    CREATE INDEX documents_by_parent ON documents (parent);
    CREATE INDEX documents_by_kind ON documents (kind);

    -- The whole Document as JSON, apart so that filters read small rows.
    CREATE TABLE contents (
        document TEXT PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
        json TEXT NOT NULL
    );
    CREATE TABLE links (
        link TEXT NOT NULL,
        document TEXT NOT NULL REFERENCES documents ON DELETE CASCADE,
        PRIMARY KEY (document, link)
    ) WITHOUT ROWID;
    CREATE INDEX links_by_link ON links (link);
    CREATE TABLE authors (
        document TEXT NOT NULL REFERENCES documents ON DELETE CASCADE,
        id TEXT NOT NULL,
        name TEXT NOT NULL,
        PRIMARY KEY (document, id, name)
    ) WITHOUT ROWID;
    -- What a live source has seen deleted, so that an export cannot bring it back.
    CREATE TABLE tombstones (id TEXT PRIMARY KEY, source TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE members (
        audience TEXT NOT NULL,
        member TEXT NOT NULL,
        PRIMARY KEY (member, audience)
    ) WITHOUT ROWID;

    -- AUTOINCREMENT, because Chroma knows a chunk by this id and it must never be reused.
    CREATE TABLE chunks (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        document TEXT NOT NULL REFERENCES documents ON DELETE CASCADE,
        position INTEGER NOT NULL,
        hash TEXT NOT NULL,
        words INTEGER NOT NULL,
        grams INTEGER NOT NULL,
        header TEXT NOT NULL,
        anchors TEXT NOT NULL,
        text TEXT NOT NULL
    );
    CREATE INDEX chunks_by_document ON chunks (document, position);
    CREATE INDEX chunks_by_hash ON chunks (hash);
    CREATE TABLE vectors (
        hash TEXT NOT NULL,
        model TEXT NOT NULL,
        vector BLOB NOT NULL,
        PRIMARY KEY (hash, model)
    );
    -- Terms arrive analysed and separated by spaces; the rowid is the chunk's id.
    CREATE VIRTUAL TABLE keywords USING fts5 (words, grams, tokenize = 'ascii');
    CREATE VIRTUAL TABLE vocabulary USING fts5vocab (keywords, 'col');
    CREATE TABLE totals (
        documents INTEGER NOT NULL,
        chunks INTEGER NOT NULL,
        words INTEGER NOT NULL,
        grams INTEGER NOT NULL
    );
    INSERT INTO totals VALUES (0, 0, 0, 0);
    -- Chunks that Chroma has yet to take or drop.
    CREATE TABLE outbox (turn INTEGER PRIMARY KEY AUTOINCREMENT, chunk INTEGER NOT NULL);

    CREATE TRIGGER chunk_added AFTER INSERT ON chunks BEGIN
        UPDATE totals SET documents = documents + (new.position = 0), chunks = chunks + 1,
            words = words + new.words, grams = grams + new.grams;
    END;
    CREATE TRIGGER chunk_removed AFTER DELETE ON chunks BEGIN
        UPDATE totals SET documents = documents - (old.position = 0), chunks = chunks - 1,
            words = words - old.words, grams = grams - old.grams;
        DELETE FROM keywords WHERE rowid = old.id;
        INSERT INTO outbox (chunk) VALUES (old.id);
    END;

    CREATE TABLE cursors (
        source TEXT NOT NULL,
        key TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (source, key)
    );
    CREATE TABLE records (
        scope TEXT NOT NULL,
        key TEXT NOT NULL,
        source TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (scope, key)
    );
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        source TEXT NOT NULL,
        started TEXT NOT NULL,
        finished TEXT,
        outcome TEXT,
        counts TEXT
    );
    CREATE INDEX runs_by_source ON runs (source);
    CREATE TABLE problems (
        source TEXT NOT NULL,
        run INTEGER NOT NULL,
        subject TEXT NOT NULL,
        outcome TEXT NOT NULL,
        reason TEXT NOT NULL,
        title TEXT NOT NULL,
        url TEXT NOT NULL,
        count INTEGER NOT NULL
    );
    CREATE INDEX problems_by_subject ON problems (source, subject);
    """,
    # Separate totals for code and for prose.
    """
    ALTER TABLE chunks ADD code INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE totals ADD code INTEGER NOT NULL DEFAULT 0;
    INSERT INTO totals VALUES (0, 0, 0, 0, 1);
    DROP TRIGGER chunk_added;
    DROP TRIGGER chunk_removed;
    CREATE TRIGGER chunk_added AFTER INSERT ON chunks BEGIN
        UPDATE totals SET documents = documents + (new.position = 0), chunks = chunks + 1,
            words = words + new.words, grams = grams + new.grams WHERE code = new.code;
    END;
    CREATE TRIGGER chunk_removed AFTER DELETE ON chunks BEGIN
        UPDATE totals SET documents = documents - (old.position = 0), chunks = chunks - 1,
            words = words - old.words, grams = grams - old.grams WHERE code = old.code;
        DELETE FROM keywords WHERE rowid = old.id;
        INSERT INTO outbox (chunk) VALUES (old.id);
    END;
    """,
    # Access rules, and the ids that `forget` keeps out of the index.
    """
    -- A source, or with `root` a page and all below it, has a row for each of its readers: a user's
    -- id or an audience, or null while `name` fits nobody.
    CREATE TABLE rules (
        source TEXT NOT NULL,
        root TEXT NOT NULL,
        name TEXT NOT NULL,
        reader TEXT,
        private INTEGER NOT NULL,
        PRIMARY KEY (source, root, name)
    ) WITHOUT ROWID;
    -- Every Notion page above a document, and the document itself.
    CREATE TABLE ancestors (
        document TEXT NOT NULL REFERENCES documents ON DELETE CASCADE,
        ancestor TEXT NOT NULL,
        PRIMARY KEY (document, ancestor)
    ) WITHOUT ROWID;
    INSERT INTO ancestors WITH RECURSIVE line (document, ancestor) AS (
        SELECT id, id FROM documents WHERE id LIKE 'notion:%'
        UNION SELECT document, parent FROM line JOIN documents ON id = ancestor WHERE parent <> ''
    ) SELECT * FROM line;
    CREATE TABLE forgotten (id TEXT PRIMARY KEY) WITHOUT ROWID;
    """,
    # The words in Latin letters as they are spelt, and vectors in 16 bits.
    """
    CREATE VIRTUAL TABLE latin_words USING fts5 (
        words, content = '', detail = none, columnsize = 0
    );
    CREATE VIRTUAL TABLE latin_vocabulary USING fts5vocab (latin_words, 'row');
    INSERT INTO latin_words (rowid, words) SELECT id, only_latin(header || ' ' || text) FROM chunks;
    CREATE TRIGGER latin_words_added AFTER INSERT ON chunks BEGIN
        INSERT INTO latin_words (rowid, words)
        VALUES (new.id, only_latin(new.header || ' ' || new.text));
    END;
    CREATE TRIGGER latin_words_removed AFTER DELETE ON chunks BEGIN
        INSERT INTO latin_words (latin_words, rowid, words)
        VALUES ('delete', old.id, only_latin(old.header || ' ' || old.text));
    END;
    UPDATE vectors SET vector = halve_floats(vector);
    """,
)
