"""Parts that the tasks built on a neighbour graph share."""
