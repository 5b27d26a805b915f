"""Live scoring: logged interactions, and traces once they have settled."""
