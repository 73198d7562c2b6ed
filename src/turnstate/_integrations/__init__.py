"""Ways in from the clients and frameworks that applications already use."""
