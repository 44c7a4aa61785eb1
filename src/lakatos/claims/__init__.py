"""Claims as people meet them: their views, rulings on them, and offering them as premises."""
