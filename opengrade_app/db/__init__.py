"""PostgreSQL connections, shared columns and migrations."""
