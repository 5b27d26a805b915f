"""What model calls cost. Light enough for ingest: no database, and no list until first use."""
