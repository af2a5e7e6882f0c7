"""Settlement classification: seven candidate models, an honest comparison and a soft vote."""
