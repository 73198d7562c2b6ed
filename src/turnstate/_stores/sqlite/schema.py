"""The SQLite schema, as the steps that build it. A released step never changes."""

APPLICATION_ID = 0x7475726E  # "turn"

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        # An id is never used twice, so what a process remembers of an erased session cannot be
        # taken for the session that next has its name.
        """CREATE TABLE sessions (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            name TEXT NOT NULL UNIQUE,
            subject TEXT,
            parent INTEGER,
            forked_at INTEGER,
            head INTEGER NOT NULL DEFAULT 0,
            tip INTEGER NOT NULL DEFAULT 0,
            epoch INTEGER NOT NULL DEFAULT 0,
            created INTEGER NOT NULL,
            updated INTEGER NOT NULL,
            due INTEGER
        )""",
        "CREATE INDEX sessions_by_subject ON sessions (subject) WHERE subject IS NOT NULL",
        "CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL",
        """CREATE TABLE events (
            session INTEGER NOT NULL,
            seq INTEGER NOT NULL,
            kind TEXT NOT NULL,
            time INTEGER NOT NULL,
            target INTEGER,
            packed INTEGER NOT NULL,
            checksum INTEGER NOT NULL,
            payload TEXT NOT NULL,
            PRIMARY KEY (session, seq)
        )""",
        "CREATE INDEX events_by_target ON events (session, target) WHERE target IS NOT NULL",
        "CREATE TABLE blobs (hash TEXT PRIMARY KEY, data BLOB NOT NULL)",
        """CREATE TABLE blob_uses (
            session INTEGER NOT NULL,
            seq INTEGER NOT NULL,
            hash TEXT NOT NULL,
            PRIMARY KEY (session, seq, hash)
        ) WITHOUT ROWID""",
        "CREATE INDEX blob_uses_by_hash ON blob_uses (hash)",
        """CREATE TABLE write_keys (
            session INTEGER NOT NULL,
            name TEXT NOT NULL,
            intent TEXT NOT NULL,
            events TEXT NOT NULL,
            PRIMARY KEY (session, name)
        ) WITHOUT ROWID""",
        # The four search tables are a cache of the log.
        """CREATE TABLE search_marks (
            session INTEGER PRIMARY KEY,
            head INTEGER NOT NULL,
            tip INTEGER NOT NULL,
            epoch INTEGER NOT NULL,
            total INTEGER NOT NULL,
            scheme INTEGER NOT NULL
        )""",
        """CREATE TABLE search_entries (
            session INTEGER NOT NULL,
            place INTEGER NOT NULL,
            seq INTEGER NOT NULL,
            at INTEGER NOT NULL,
            sitting INTEGER NOT NULL,
            speaker TEXT NOT NULL,
            size INTEGER NOT NULL,
            cues INTEGER NOT NULL,
            mark INTEGER NOT NULL,
            PRIMARY KEY (session, place)
        ) WITHOUT ROWID""",
        "CREATE INDEX search_entries_by_seq ON search_entries (session, seq)",
        # Terms arrive ready made, and this tokenizer only splits them at the spaces.
        """CREATE VIRTUAL TABLE search_words
        USING fts5 (terms, tokenize = 'ascii', detail = none, columnsize = 0)""",
        """CREATE TABLE search_vectors (
            session INTEGER NOT NULL,
            place INTEGER NOT NULL,
            model TEXT NOT NULL,
            vector BLOB NOT NULL,
            PRIMARY KEY (session, place, model)
        )""",
        # A cache of what each session holds for its subject's other sessions.
        """CREATE TABLE shares (
            session INTEGER PRIMARY KEY,
            payload TEXT NOT NULL
        )""",
        # A cache of the folded state after an event.
        """CREATE TABLE snapshots (
            session INTEGER NOT NULL,
            seq INTEGER NOT NULL,
            payload BLOB NOT NULL,
            PRIMARY KEY (session, seq)
        )""",
        "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE vault (
            session INTEGER NOT NULL,
            placeholder TEXT NOT NULL,
            sealed BLOB,
            PRIMARY KEY (session, placeholder)
        )""",
        # A session's name is here only as a keyed hash.
        """CREATE TABLE erasures (
            name TEXT NOT NULL,
            time INTEGER NOT NULL,
            reason TEXT NOT NULL,
            events INTEGER NOT NULL
        )""",
        "CREATE INDEX erasures_by_name ON erasures (name)",
        # Has a row only inside a transaction that is erasing from that session.
        "CREATE TABLE erasing (session INTEGER PRIMARY KEY)",
        """CREATE TRIGGER events_are_never_updated BEFORE UPDATE ON events
        BEGIN SELECT RAISE(ABORT, 'turnstate events are append-only'); END""",
        # INSERT OR REPLACE would otherwise get past both of the other triggers.
        """CREATE TRIGGER events_are_never_replaced BEFORE INSERT ON events
        WHEN EXISTS (SELECT 1 FROM events WHERE session = NEW.session AND seq = NEW.seq)
        BEGIN SELECT RAISE(ABORT, 'turnstate events are append-only'); END""",
        """CREATE TRIGGER events_leave_only_by_erasure BEFORE DELETE ON events
        WHEN NOT EXISTS (SELECT 1 FROM erasing WHERE session = OLD.session)
        BEGIN SELECT RAISE(ABORT, 'turnstate events are append-only'); END""",
    ),
    (
        # Whose credentials a proxy's session belongs to, as a keyed hash.
        "CREATE TABLE callers (session INTEGER PRIMARY KEY, caller TEXT NOT NULL)",
        # Keyed hashes by which a proxy knows the session that a call continues.
        """CREATE TABLE clues (
            clue TEXT NOT NULL,
            taken INTEGER NOT NULL,
            session INTEGER NOT NULL,
            seq INTEGER NOT NULL,
            trail TEXT NOT NULL,
            PRIMARY KEY (clue, taken, session, seq)
        ) WITHOUT ROWID""",
        "CREATE INDEX clues_by_event ON clues (session, seq)",
        "CREATE INDEX descriptions ON events (session, seq) WHERE kind = 'description'",
        # The rest lets a turn find the few of a subject's sessions that it needs.
        "CREATE INDEX sessions_by_use ON sessions (subject, updated, id) WHERE subject IS NOT NULL",
        "CREATE INDEX vault_by_placeholder ON vault (placeholder, session) "
        "WHERE coalesce(length(sealed), 1) > 0",
        # Which sessions have a value for each shared item, such as a fact, and how new it is.
        """CREATE TABLE share_index (
            subject TEXT NOT NULL,
            item INTEGER NOT NULL,
            stamp INTEGER NOT NULL,
            session INTEGER NOT NULL,
            until INTEGER,
            PRIMARY KEY (subject, item, stamp, session)
        ) WITHOUT ROWID""",
        "CREATE INDEX share_index_by_session ON share_index (session)",
        # Item 0 stands for whatever a session from the first format may share.
        "INSERT INTO share_index SELECT subject, 0, 0, id, NULL FROM sessions "
        "LEFT JOIN shares ON session = id WHERE subject IS NOT NULL AND "
        "(payload IS NULL OR length(payload) > 2)",
        # A cache of how many messages a subject's search indexes hold: the sum of `counted`.
        """CREATE TABLE search_subjects (
            subject TEXT PRIMARY KEY,
            scheme INTEGER NOT NULL,
            total INTEGER NOT NULL
        )""",
        "ALTER TABLE sessions ADD COLUMN counted INTEGER NOT NULL DEFAULT 0",
        # 1 from a write until the next search of the subject.
        "ALTER TABLE sessions ADD COLUMN behind INTEGER NOT NULL DEFAULT 1",
        "CREATE INDEX sessions_behind ON sessions (subject, behind) "
        "WHERE subject IS NOT NULL AND behind = 1",
    ),
)
