"""What `Runner` does with the runs in its store: performs, serves, lists and follows them."""
