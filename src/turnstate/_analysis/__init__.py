"""Work on whole conversations: reading transcripts, importing them, comparing strategies."""
