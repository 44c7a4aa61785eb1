"""Tables, migrations and the run folders that mirror them. Functions take the connection of their transaction."""
