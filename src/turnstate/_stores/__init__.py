"""Where logs are kept. The SQL is written once; a database supplies its driver and schema."""
