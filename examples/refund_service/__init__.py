"""A web service that takes refunds, has a person review each, and pays it once."""
