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
    # Limits that fail closed, erasures that survive a kill, and coverage without reading contents.
    """
    -- `link` is the root as the settings write it. `listed` is 0 once they lack the limit.
    ALTER TABLE rules ADD link TEXT NOT NULL DEFAULT '';
    ALTER TABLE rules ADD listed INTEGER NOT NULL DEFAULT 1;
    UPDATE rules SET link = 'https://www.notion.so/' || substr(root, 8) WHERE root <> '';
    CREATE INDEX ancestors_by_ancestor ON ancestors (ancestor);
    -- Every id and link that a source has ever given, and the document that last held it.
    CREATE TABLE holdings (
        link TEXT NOT NULL,
        source TEXT NOT NULL,
        document TEXT NOT NULL,
        PRIMARY KEY (link, source)
    ) WITHOUT ROWID;
    INSERT OR IGNORE INTO holdings
        SELECT id, source, id FROM documents WHERE kind <> 'person'
        UNION ALL SELECT link, source, id FROM links JOIN documents ON id = document
            WHERE kind <> 'person'
        UNION ALL SELECT id, source, id FROM tombstones
        UNION ALL SELECT
            printf('%s:%d.%06d', scope, ts / 1000000, ts % 1000000), export, ''
        FROM (
            SELECT scope, json_extract(value, '$.ts') AS ts,
                json_extract(value, '$.export') AS export
            FROM records WHERE scope LIKE 'slack:%' AND key LIKE 'm/%'
        ) WHERE export <> '';
    -- Pairs of sources that have given the same thing, in both orders.
    CREATE TABLE overlaps (
        source TEXT NOT NULL,
        other TEXT NOT NULL,
        PRIMARY KEY (source, other)
    ) WITHOUT ROWID;
    INSERT OR IGNORE INTO overlaps SELECT one.source, another.source
        FROM holdings AS one JOIN holdings AS another USING (link)
        WHERE one.source <> another.source;
    -- The Notion pages that each export has, or names as a folder.
    CREATE TABLE exported_pages (
        source TEXT NOT NULL,
        page TEXT NOT NULL,
        PRIMARY KEY (source, page)
    ) WITHOUT ROWID;
    INSERT OR IGNORE INTO exported_pages
        SELECT source, ancestor FROM ancestors JOIN documents ON id = document WHERE NOT live;
    -- A Slack channel's members move from its record to one of their own.
    INSERT INTO records SELECT 'slack:members', key, source, json_object(
        'members', json_extract(value, '$.members'),
        'is_private', json_extract(value, '$.private') IS 1,
        'listed_at', (json_extract(value, '$.live') IS 1) * strftime('%s'),
        'exported', json((
            SELECT json_group_object(cursors.source, json_extract(channel.value, '$.members'))
            FROM cursors WHERE cursors.key = 'channel:' || channel.key AND cursors.source IN
                (SELECT source FROM cursors WHERE key = 'export')
        ))
    ) FROM records AS channel
    WHERE scope = 'slack:channels' AND json_extract(value, '$.members') IS NOT NULL;

    ALTER TABLE forgotten ADD subpages INTEGER NOT NULL DEFAULT 0;
    -- Each `forget` or `remove` that has yet to erase the last copies. `ids` is a JSON list,
    -- and null once the settings and the journal are done.
    CREATE TABLE erasures (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        source TEXT,
        ids TEXT,
        count INTEGER NOT NULL
    );
    -- Sunbae's own answers in Slack quote documents, so their text is not kept.
    UPDATE records SET value = json_remove(value, '$.text', '$.blocks', '$.attachments')
    WHERE scope LIKE 'slack:%' AND key LIKE 'm/%' AND (
        coalesce(json_extract(value, '$.user'), json_extract(value, '$.bot_id')) IN (
            SELECT key FROM records WHERE scope = 'slack:own' OR (scope = 'slack:users'
                AND json_extract(value, '$.is_bot') AND value LIKE '%"Sunbae"%')
        ) OR (json_extract(value, '$.bot_id') <> '' AND json_extract(value, '$.name') LIKE 'Sunbae')
    );

    -- The channel, database, top page or folder that a document counts under, and its days.
    ALTER TABLE documents ADD part TEXT NOT NULL DEFAULT '';
    ALTER TABLE documents ADD chunk_count INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE documents ADD first_day TEXT;
    ALTER TABLE documents ADD last_day TEXT;
    UPDATE documents SET
        part = CASE
            WHEN kind = 'person' THEN '(people)'
            WHEN kind = 'database' THEN title
            WHEN kind = 'row' THEN coalesce(json_extract(json, '$.path[#-1]'), title)
            WHEN id LIKE 'file:%' THEN coalesce(json_extract(json, '$.path[0]') || '/', './')
            ELSE coalesce(json_extract(json, '$.path[0]'), title) END,
        chunk_count = (SELECT count(*) FROM chunks WHERE chunks.document = documents.id),
        first_day = CASE WHEN json_extract(json, '$.edit_time_known') IS NULL THEN
            substr(coalesce(json_extract(json, '$.created_time'), last_edited_time), 1, 10) END,
        last_day = CASE WHEN json_extract(json, '$.edit_time_known') IS NULL THEN
            substr(last_edited_time, 1, 10) END
    FROM contents WHERE contents.document = documents.id;
    CREATE INDEX documents_by_part
        ON documents (source, part, chunk_count, first_day, last_day, audience, live, id);
    """,
    # The files that wait for OCR, and what OCR has read.
    """
    -- The id of the file whose pictures the problem is about, while they wait for OCR.
    ALTER TABLE problems ADD scan TEXT;
    -- `texts` is a JSON object, by picture. `hash` is that of the file's bytes. A file in which no
    -- text was found has no document.
    CREATE TABLE ocr_texts (
        hash TEXT NOT NULL,
        document TEXT UNIQUE REFERENCES documents ON DELETE CASCADE,
        texts TEXT NOT NULL
    );
    CREATE INDEX ocr_texts_by_hash ON ocr_texts (hash);
    """,
    # Marks and verified answers. People typed them, so they outlive the documents that they name.
    """
    -- `target` is a pin's question, or the id of a superseded document's successor.
    -- `is_private` says that the question was asked in a private conversation.
    CREATE TABLE marks (
        document TEXT NOT NULL,
        mark TEXT NOT NULL,
        target TEXT NOT NULL,
        url TEXT NOT NULL,
        target_url TEXT NOT NULL,
        marked_by TEXT NOT NULL,
        marked_at TEXT NOT NULL,
        is_private INTEGER NOT NULL,
        PRIMARY KEY (document, mark, target)
    ) WITHOUT ROWID;
    -- `id` is that of the answer's document, which exists only while the answer is current.
    -- `conversation` is the id of the channel that it came from, or of a direct message's person.
    -- `wordings` has other wordings of the question, one on a line.
    CREATE TABLE verified_answers (
        id TEXT PRIMARY KEY,
        question TEXT NOT NULL,
        answer TEXT NOT NULL,
        owner_name TEXT NOT NULL,
        owner_id TEXT NOT NULL,
        verified_at TEXT NOT NULL,
        conversation TEXT,
        is_private INTEGER NOT NULL,
        wordings TEXT NOT NULL
    );
    -- `digests` names the supporting sentences. They all stood in the version with `fingerprint`.
    CREATE TABLE verified_sources (
        answer TEXT NOT NULL REFERENCES verified_answers ON DELETE CASCADE,
        position INTEGER NOT NULL,
        document TEXT NOT NULL,
        url TEXT NOT NULL,
        digests TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        PRIMARY KEY (answer, position)
    ) WITHOUT ROWID;
    -- A cache, by the hash of a question or a sentence.
    CREATE TABLE sentence_vectors (
        hash TEXT NOT NULL,
        model TEXT NOT NULL,
        vector BLOB NOT NULL,
        PRIMARY KEY (hash, model)
    );
    -- When the document first entered the index. Null if that was before this format.
    ALTER TABLE documents ADD added_at TEXT;
    """,
)
