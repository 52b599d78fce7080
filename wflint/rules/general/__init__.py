"""Rules that hold for every framework whose front end gives the facts."""
