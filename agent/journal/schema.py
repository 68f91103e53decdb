"""The journal's tables. A released migration never changes: append a new one."""

MIGRATIONS = (
    """
    CREATE TABLE questions (
        id TEXT PRIMARY KEY,
        asked_at TEXT NOT NULL,
        origin TEXT NOT NULL,
        user TEXT,
        channel TEXT,
        thread TEXT,
        question TEXT NOT NULL,
        status TEXT NOT NULL,
        -- The answer's JSON, and the spans' JSON.
        answer TEXT NOT NULL,
        spans TEXT NOT NULL
    );
    CREATE INDEX questions_by_time ON questions (asked_at);
    -- Every document that a question's tools showed.
    CREATE TABLE shown (
        question TEXT NOT NULL REFERENCES questions ON DELETE CASCADE,
        document TEXT NOT NULL,
        cited INTEGER NOT NULL,
        PRIMARY KEY (question, document)
    ) WITHOUT ROWID;
    CREATE INDEX shown_by_document ON shown (document);
    -- The messages in which an answer was delivered.
    CREATE TABLE deliveries (
        message TEXT PRIMARY KEY,
        question TEXT NOT NULL REFERENCES questions ON DELETE CASCADE
    ) WITHOUT ROWID;
    CREATE INDEX deliveries_by_question ON deliveries (question);
    CREATE TABLE feedback (
        question TEXT NOT NULL REFERENCES questions ON DELETE CASCADE,
        user TEXT NOT NULL,
        good INTEGER NOT NULL,
        reason TEXT NOT NULL,
        PRIMARY KEY (question, user)
    );
    -- `place` is who can read the thread. A turn that was handed in has no question.
    CREATE TABLE turns (
        id INTEGER PRIMARY KEY,
        thread TEXT NOT NULL,
        place TEXT NOT NULL,
        said_at TEXT NOT NULL,
        role TEXT NOT NULL,
        content TEXT NOT NULL,
        question TEXT REFERENCES questions ON DELETE CASCADE
    );
    CREATE INDEX turns_by_thread ON turns (thread, place);
    CREATE INDEX turns_by_question ON turns (question);
    CREATE INDEX turns_by_time ON turns (said_at);
    CREATE TABLE spending (day TEXT PRIMARY KEY, tokens INTEGER NOT NULL) WITHOUT ROWID;
    -- What a front door has taken up, so that it is handled once though delivered twice.
    CREATE TABLE claims (key TEXT PRIMARY KEY, claimed_at TEXT NOT NULL) WITHOUT ROWID;
    CREATE INDEX claims_by_time ON claims (claimed_at);
    """,
    # What answers rest on, their corrections, and questions that were handed to an expert.
    """
    -- `sentences` is a JSON list. `reviewed` is the fingerprint of the document's version that
    -- they were last compared with, or empty if the document was gone.
    CREATE TABLE reliances (
        question TEXT NOT NULL REFERENCES questions ON DELETE CASCADE,
        document TEXT NOT NULL,
        url TEXT NOT NULL,
        sentences TEXT NOT NULL,
        digests TEXT NOT NULL,
        reviewed TEXT,
        PRIMARY KEY (question, document)
    );
    -- `now` is empty if nothing has taken the place of `was`.
    CREATE TABLE corrections (
        question TEXT NOT NULL REFERENCES questions ON DELETE CASCADE,
        document TEXT NOT NULL,
        url TEXT NOT NULL,
        was TEXT NOT NULL,
        now TEXT NOT NULL,
        PRIMARY KEY (question, document)
    );
    CREATE TABLE handoffs (
        id TEXT PRIMARY KEY,
        question TEXT NOT NULL REFERENCES questions ON DELETE CASCADE,
        asker TEXT NOT NULL,
        expert TEXT NOT NULL,
        text TEXT NOT NULL,
        sent_at TEXT NOT NULL,
        -- The id of the channel or person whose readers alone may get a verified answer from it.
        conversation TEXT,
        is_private INTEGER NOT NULL,
        state TEXT NOT NULL,
        reply TEXT NOT NULL,
        -- The id of the request in the expert's direct messages.
        message TEXT,
        UNIQUE (question, expert)
    );
    CREATE INDEX handoffs_by_message ON handoffs (message);
    """,
)
