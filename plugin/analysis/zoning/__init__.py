"""REDCAP: connected zones of similar features, found on the sparse neighbour graph."""
