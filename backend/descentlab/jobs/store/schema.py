"""The tables. Each script raises the store's version by one: append, and never edit one."""

MIGRATIONS = [
    """
    CREATE TABLE jobs (
        id TEXT PRIMARY KEY,
        person TEXT NOT NULL,
        created REAL NOT NULL,
        visited REAL NOT NULL,
        version TEXT NOT NULL,
        kind TEXT NOT NULL,
        status TEXT NOT NULL,
        position INTEGER NOT NULL,
        length INTEGER NOT NULL,
        revision INTEGER NOT NULL,
        large INTEGER NOT NULL,
        scratch INTEGER NOT NULL,
        shared INTEGER NOT NULL,
        bytes INTEGER NOT NULL DEFAULT 0,
        pace REAL,
        dataset TEXT,
        name TEXT,
        error TEXT,
        notice TEXT,
        outline_json BLOB NOT NULL
    );
    CREATE INDEX jobs_by_age ON jobs (created);
    CREATE INDEX jobs_by_person ON jobs (person, scratch, created, bytes);
    CREATE INDEX jobs_shared ON jobs (shared, person);
    CREATE INDEX jobs_scratch ON jobs (person, visited) WHERE scratch;
    CREATE INDEX jobs_by_dataset ON jobs (dataset) WHERE dataset IS NOT NULL;

    -- What is too bulky for a job's row: its spec, summary and origin.
    CREATE TABLE documents (
        job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        name TEXT NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (job, name)
    );
    CREATE TABLE history (
        job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        last_epoch INTEGER NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (job, last_epoch)
    );
    CREATE TABLE checkpoints (
        job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        epoch INTEGER NOT NULL,
        part INTEGER NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (job, epoch, part)
    );
    CREATE TABLE cells (
        job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        cell INTEGER NOT NULL,
        arrival INTEGER NOT NULL,
        record BLOB NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (job, cell),
        UNIQUE (job, arrival)
    );
    CREATE TABLE uploads (
        id TEXT PRIMARY KEY,
        person TEXT NOT NULL,
        bytes INTEGER NOT NULL,
        shared INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE members (id TEXT PRIMARY KEY, token_hash TEXT NOT NULL UNIQUE);
    CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    """
    + "".join(
        # A job's `bytes` follows its blobs, so that a quota never has to scan them.
        f"""
        CREATE TRIGGER {table}_{event} AFTER {event} ON {table} BEGIN
            UPDATE jobs SET bytes = bytes {sign} {size.format(row)} WHERE id = {row}.job;
        END;
        """
        for table, size in [
            ("documents", "length({0}.data)"),
            ("history", "length({0}.data)"),
            ("checkpoints", "length({0}.data)"),
            ("cells", "(length({0}.data) + length({0}.record))"),
        ]
        for event, sign, row in [("insert", "+", "new"), ("delete", "-", "old")]
    ),
]
