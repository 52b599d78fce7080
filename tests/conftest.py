from hypothesis import HealthCheck, settings

# The same examples on every machine, and no verdict that depends on its speed.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
