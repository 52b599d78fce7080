"""Stands in for a payment provider. Like a real one, it pays once for each idempotency key."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

LATENCY_SECONDS = 0.2


class Payments:
    def __init__(self, file: Path) -> None:
        self._file = file
        file.parent.mkdir(parents=True, exist_ok=True)
        self._execute(
            "CREATE TABLE IF NOT EXISTS payments"
            " (key TEXT PRIMARY KEY, refund TEXT, customer TEXT, cents INT, requests INT)"
        )

    def pay(self, key: str, refund_id: str, customer: str, cents: int) -> None:
        self._execute(
            "INSERT INTO payments VALUES (?, ?, ?, ?, 1)"
            " ON CONFLICT (key) DO UPDATE SET requests = requests + 1",
            (key, refund_id, customer, cents),
        )
        time.sleep(LATENCY_SECONDS)  # The money has moved, and the reply is still on its way.

    def count_for(self, customer: str) -> int:
        return len(self._execute("SELECT key FROM payments WHERE customer = ?", (customer,)))

    def _execute(self, statement: str, values: tuple = ()) -> list[tuple]:
        with closing(sqlite3.connect(self._file, timeout=30, isolation_level=None)) as database:
            return database.execute(statement, values).fetchall()
