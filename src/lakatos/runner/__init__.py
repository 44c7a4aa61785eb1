"""The one loop that advances runs, on DBOS. It owns signals, concurrency, deadlines and progress."""
