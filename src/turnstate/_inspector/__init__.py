"""Pages that project a store's log. Nothing here writes to the store, or opens its vault."""
