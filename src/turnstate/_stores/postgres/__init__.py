"""A store in a Postgres schema. Importing a module here imports psycopg."""
